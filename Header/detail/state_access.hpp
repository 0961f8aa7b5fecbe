// The inside of a FieldState.
#pragma once

#include <array>

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::detail {

// What is taken out of the density where no face fixes the potential.
struct MeanDensity {
    double mean;
    // What the source's mean still comes to on each level, through round-off or their scale
    // factors.
    std::array<double, max_levels> rest;
};

// Its values are a MeanDensity, and then the LastSolves of the field.
struct StateAccess {
    static constexpr std::size_t mean_values = sizeof(MeanDensity) / sizeof(double);
    static constexpr std::size_t all_values = mean_values + max_levels;

    static Array<double>& values(FieldState& state) { return state.values_; }
    static std::optional<int>& gpu(FieldState& state) { return state.gpu_; }
    static std::uint64_t& plan(FieldState& state) { return state.plan_; }
    static Array<double>& detail(FieldState& state) { return state.detail_; }
    static std::uint32_t& cover(FieldState& state) { return state.cover_; }
    static KeptMargins& margins(FieldState& state) { return state.margins_; }

    static bool is_filled(const FieldState* state) {
        return state != nullptr && state->plan_ != 0 && state->values_.size() > 0;
    }
    static MeanDensity* mean(FieldState& state) {
        return reinterpret_cast<MeanDensity*>(state.values_.data());
    }
    static double* last_solves(FieldState& state) { return state.values_.data() + mean_values; }
};

}  // namespace poisson_gravity::detail
