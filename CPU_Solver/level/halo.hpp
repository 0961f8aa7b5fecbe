// All parts of a halo at once, so that neighbouring cells share their passes along x and y. It is
// compiled for each instruction set.
#pragma once

#include <array>
#include <cstring>

#include "detail/numerics/cube_view.hpp"
#include "detail/passes/halos.hpp"

namespace poisson_gravity::cpu {

// From [octant_side + 2][count] values to [block_side][count].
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

// The coarse cells under a halo and one layer around them, as [x][z][y]. Each of the 27 boxes that
// they form lies in one patch.
template <class Real>
PG_INLINE void load_coarse_cells(const detail::InterpolateHalos<Real>& pass,
                                 const detail::InnerHalo& halo, Real* to) {
    constexpr int half = detail::octant_side;
    const detail::CubeView<Real> cube(to, half + 2);
    constexpr std::array<detail::CellRange, 3> runs{{{-1, 0}, {0, half}, {half, half + 1}}};
    for (const auto [first_k, end_k] : runs)
        for (const auto [first_j, end_j] : runs) {
            const Real* below = &pass.coarse_value(halo, -1, first_j, first_k);
            const Real* under = &pass.coarse_value(halo, 0, first_j, first_k);
            const Real* above = &pass.coarse_value(halo, half, first_j, first_k);
            for (int k = first_k; k < end_k; ++k)
                for (int j = first_j; j < end_j; ++j) {
                    const int row = pass.tiling.offset(0, j - first_j, k - first_k);
                    cube(1 + j, 1 + k, 0) = below[row];
                    for (int i = 0; i < half; ++i) cube(1 + j, 1 + k, 1 + i) = under[row + i];
                    cube(1 + j, 1 + k, 1 + half) = above[row];
                }
        }
}

template <int vector_bytes, class Real>
[[gnu::flatten]] void interpolate_halo(const detail::InterpolateHalos<Real>& pass,
                                       std::size_t item) {
    constexpr int fine = detail::block_side;
    constexpr int half = detail::octant_side;
    constexpr int coarse = half + 2;
    constexpr int rows = coarse * coarse;
    const detail::InnerHalo& halo = pass.halos[item];
    alignas(vector_bytes) Real first[cubed(fine)];
    alignas(vector_bytes) Real second[cubed(fine)];

    load_coarse_cells(pass, halo, first);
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
