// All parts of a halo at once, so that neighbouring cells share their passes along x and y. It is
// compiled for each instruction set.
#pragma once

#include <cstring>

#include "CPU_Solver/level/known_tiling.hpp"
#include "detail/passes/halos.hpp"

namespace poisson_gravity::cpu {

// From [octant_side + 2][count] values to [patch_side][count].
template <int count, class Real>
PG_INLINE void refine_axis(const Real* __restrict from, Real* __restrict to, Real limiter) {
    for (int parent = 0; parent < detail::octant_side; ++parent, from += count, to += 2 * count)
#pragma omp simd
        for (int at = 0; at < count; ++at) {
            const Real centre = from[count + at];
            const Real step = detail::limited_step(from[at], centre, from[2 * count + at], limiter);
            to[at] = centre - step;
            to[count + at] = centre + step;
        }
}

template <int vector_bytes, class Real>
[[gnu::flatten]] void interpolate_halo(const detail::InterpolateHalos<Real>& pass,
                                       std::size_t item) {
    constexpr int fine = detail::patch_side;
    constexpr int half = detail::octant_side;
    constexpr int coarse = half + 2;
    constexpr int rows = coarse * coarse;
    const detail::InnerHalo& halo = pass.halos[item];
    alignas(vector_bytes) Real first[cubed(fine)];
    alignas(vector_bytes) Real second[cubed(fine)];

    // For its own pass, x is the slowest axis.
    with_known_tiling(pass.tiling, [&]<detail::Tiling tiling>() {
        const auto known = tiling.imposed_on(pass);
        for (int row = 0; row < rows; ++row) {
            const auto cell = [&](int i) -> const Real& {
                return known.coarse_value(halo, i, row % coarse - 1, row / coarse - 1);
            };
            first[row] = cell(-1);
            for (int i = 0; i < half; ++i) first[(1 + i) * rows + row] = (&cell(0))[i];
            first[(1 + half) * rows + row] = cell(half);
        }
    });
    refine_axis<rows>(first, second, pass.limiter);
    for (int row = 0; row < rows; ++row)
        for (int i = 0; i < fine; ++i) first[row * fine + i] = second[i * rows + row];
    for (int k = 0; k < coarse; ++k)
        refine_axis<fine>(first + k * coarse * fine, second + k * fine * fine, pass.limiter);
    refine_axis<fine * fine>(second, first, pass.limiter);

    for (int octant = 0; octant < detail::octants; ++octant) {
        const auto [x, y, z] = detail::cell_of<2>(octant);
        if (!halo.share.holds(x * half, y * half, z * half)) continue;
        Real* filled = pass.cells_of(halo);
        for (int k = z * half; k < (z + 1) * half; ++k)
            for (int j = y * half; j < (y + 1) * half; ++j)
                std::memcpy(filled + pass.tiling.offset(x * half, j, k),
                            first + detail::cell_index(x * half, j, k), half * sizeof(Real));
    }
}

}  // namespace poisson_gravity::cpu
