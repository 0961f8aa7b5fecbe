// Whether the force is as good as the mesh allows. A central difference misses a sixth of the
// potential's third difference, so each block holds what is left of the cycles' error against that.
// A level has settled once its blocks have on average; no one of them, and so no peak, decides.
#pragma once

#include "detail/passes/composite/tallies.hpp"

namespace poisson_gravity::detail {

// In the force times h, along three lines of the 4^3 leaves that start with this cell.
PG_INLINE double truncation_error(const double* first, const Vector3& shortness) {
    double largest = 0;
    PG_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
        const auto at = [&](int cell) {
            const auto [i, j, k] = oriented(axis, cell, 1, 1);
            return first[cell_index(i, j, k)];
        };
        largest =
            larger(largest, shortness[axis] * std::fabs((at(3) - at(0)) - 3 * (at(2) - at(1))));
    }
    return largest / 6;
}

// A block's vote is 2 (error / truncation - 1), so a level has settled once its votes add up to at
// most 0. They are integers, whose sum does not depend on the order, and small enough for it to
// fit.
inline constexpr std::int32_t worst_vote = 30;

PG_INLINE std::int32_t vote_of(const CycleMaxima& block, double truncation,
                               double error_per_change) {
    const auto [x, y, z] = block.component_change;
    // A cycle leaves about a tenth of this: the first for a smooth error, the second for a rough
    // one.
    const double error = larger(error_per_change * larger(x, larger(y, z)), 2.0 * block.residual);
    const double vote = error == 0 ? -2 : std::ceil(2 * (error / truncation - 1));
    return std::int32_t(std::fmin(vote, double{worst_vote}));
}

}  // namespace poisson_gravity::detail
