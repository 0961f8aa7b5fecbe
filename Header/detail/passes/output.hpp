#pragma once

#include <cstdint>

#include "detail/mesh/reach.hpp"
#include "detail/mesh/tiling.hpp"
#include "detail/numerics/health.hpp"
#include "detail/numerics/kick.hpp"

namespace poisson_gravity::detail {

// One level's part of the caller's output arrays, by the caller's patches. All but the potential
// may be null.
template <class Real>
struct LevelOutput {
    Real* potential;
    Real* acceleration;
    std::int32_t* iterations;
    PatchStatus* status;
    Tiling tiling;
    Gradient gradient;
    Real acceleration_per_slope;

    // The output of the patches from `first` on.
    PG_INLINE LevelOutput from(std::size_t first) const {
        LevelOutput rest = *this;
        rest.potential += tiling.index(BoxCell{first, 0, 0, 0});
        if (acceleration != nullptr) rest.acceleration += tiling.index({first, 0, 0, 0}, 0, 3);
        if (iterations != nullptr) rest.iterations += first;
        if (status != nullptr) rest.status += first;
        return rest;
    }

    PG_INLINE void store_potential(const BoxCell& at, Real value, HealthCheck<Real>& health) const {
        health.watch(value);
        potential[tiling.index(at)] = value;
    }

    // `in_view` is the same cell, as `phi` counts.
    template <class View>
    PG_INLINE void store_acceleration(const BoxCell& at, const View& phi, const Cell& in_view,
                                      HealthCheck<Real>& health) const {
        const auto slopes =
            potential_slopes<Real>(phi, in_view[0], in_view[1], in_view[2], gradient);
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const Real value = acceleration_per_slope * slopes[axis];
            health.watch(value);
            acceleration[tiling.index(at, axis, 3)] = value;
        }
    }

    // The outcome of a solve that does not iterate.
    PG_INLINE void report_exact(std::size_t patch, bool failed) const {
        if (iterations != nullptr) iterations[patch] = 0;
        if (status != nullptr)
            status[patch] = failed ? PatchStatus::not_finite : PatchStatus::converged;
    }

    // Overrides a status that an earlier pass has stored.
    PG_INLINE void report(std::size_t patch, const HealthCheck<Real>& health) const {
        if (status != nullptr && health.failed()) status[patch] = PatchStatus::not_finite;
    }
};

}  // namespace poisson_gravity::detail
