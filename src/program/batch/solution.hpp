// A solution as a batch's plan sees it.
#pragma once

#include <cstdint>

#include "problems/batch_data.hpp"
#include "program/measure/solution.hpp"

namespace poisson_gravity::app {

inline SolutionShape solution_shape(const BatchSettings& settings, std::size_t patches) {
    return {.patches = patches,
            .potential = patches * settings.geometry.output_size(),
            .fluid = patches * settings.fluid_size()};
}

// Solves the first patches of `data` into `solution`, where the caller puts the fluid first.
template <class Real>
Batch<Real> attach(const BatchData<Real>& data, Solution<Real>& solution) {
    Batch<Real> batch = data.inputs();
    batch.patches = solution.patches();
    batch.potential = solution.potential.data();
    batch.fluid = solution.fluid.data();
    batch.iterations = solution.iterations.data();
    batch.status = solution.status.data();
    return batch;
}

// The bytes of one patch.
struct PatchBytes {
    PatchBytes(const BatchSettings& settings, std::size_t value_bytes)
        : fluid(settings.fluid_size() * value_bytes),
          input((settings.geometry.density_size() + settings.geometry.coarse_size()) * value_bytes +
                fluid),
          solution(settings.geometry.output_size() * value_bytes + fluid + sizeof(std::int32_t) +
                   sizeof(PatchStatus)) {}

    std::size_t changed() const { return solution - fluid / fluid_components; }  // not the density
    std::size_t in_place() const { return input + solution - fluid; }

    std::size_t fluid;
    std::size_t input;
    std::size_t solution;
};

}  // namespace poisson_gravity::app
