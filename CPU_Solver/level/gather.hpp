// Gathering and halo filling in the order that suits a CPU: few lookups, and loops that vectorise.
// It is compiled for each instruction set.
#pragma once

#include <array>
#include <type_traits>

#include "detail/passes/halos.hpp"
#include "detail/passes/refined.hpp"

namespace poisson_gravity::cpu {

template <int count, class Real, class Change>
PG_INLINE void copy_rows(const Real* from, detail::Tiling tiling, detail::CubeView<Real> cube,
                         const detail::Cell& first, const Change& change) {
    for (int z = 0; z < detail::run_cells; ++z)
        for (int y = 0; y < detail::run_cells; ++y) {
            const Real* __restrict in = from + tiling.offset(0, y, z);
            Real* __restrict out = &cube(first[0], first[1] + y, first[2] + z);
#pragma omp simd
            for (int x = 0; x < count; ++x) out[x] = change(in[x]);
        }
}

// Fills a piece's share of its patch's cube, from bars of run_cells^2 rows. Each lies in one patch,
// and starts at first_cell(i, j, k) of the piece's own cube.
template <int own, int ghost, class Real, class Find, class Change>
PG_INLINE void gather_share(Real* values, detail::Tiling tiling, std::size_t piece,
                            const Find& first_cell, const Change change) {
    static_assert(ghost == detail::run_cells);
    const detail::CubeView<Real> cube(values, own * tiling.pieces_along() + 2 * ghost);
    const auto share = [&](int axis) { return tiling.share(piece, axis, ghost, own); };
    const auto start = [&](int axis) { return ghost + own * tiling.position(piece, axis); };
    for (int k = share(2).first; k < share(2).end; k += detail::run_cells)
        for (int j = share(1).first; j < share(1).end; j += detail::run_cells) {
            const auto copy = [&]<int count>(std::integral_constant<int, count>, int i) {
                copy_rows<count>(first_cell(ghost + i, ghost + j, ghost + k), tiling, cube,
                                 {start(0) + i, start(1) + j, start(2) + k}, change);
            };
            if (share(0).holds(-ghost)) copy(std::integral_constant<int, ghost>{}, -ghost);
            copy(std::integral_constant<int, own>{}, 0);
            if (share(0).holds(own)) copy(std::integral_constant<int, ghost>{}, own);
        }
}

// Flattened, like the halos below, so that no part of it is shared with the code for a lesser CPU.
template <int vector_bytes, class Real>
[[gnu::flatten]] void gather_patch(const detail::RefinedLevel<Real>& level, std::size_t patch,
                                   Real* density, Real* coarse_potential) {
    const detail::Tiling tiling = level.tiling();
    for (std::size_t piece = tiling.pieces(patch); piece < tiling.pieces(patch + 1); ++piece) {
        const detail::Neighbours& around = level.neighbours[piece];
        gather_share<detail::patch_side, detail::density_ghost>(
            density, tiling, piece,
            [&](int i, int j, int k) { return level.density[around.find_density(i, j, k)]; },
            level.contrast());
        gather_share<detail::octant_side, detail::coarse_ghost>(
            coarse_potential, tiling, piece,
            [&](int i, int j, int k) {
                return level.coarse_potential[around.potential.find(i, j, k)];
            },
            [](Real value) { return value; });
    }
}

// Refines the slowest axis of [octant_side + 2][count] values and makes it the fastest, giving
// [count][patch_side].
template <int count, class Real>
void refine_axis(const Real* from, Real* to, Real limiter) {
    for (int parent = 0; parent < detail::octant_side; ++parent) {
        const Real* lower = from + parent * count;
        std::array<std::array<Real, count>, 2> children;
#pragma omp simd
        for (int at = 0; at < count; ++at) {
            const Real centre = lower[count + at];
            const Real step =
                detail::limited_step(lower[at], centre, lower[2 * count + at], limiter);
            children[0][at] = centre - step;
            children[1][at] = centre + step;
        }
        for (int at = 0; at < count; ++at)
            for (int child = 0; child < 2; ++child)
                to[at * detail::patch_side + 2 * parent + child] = children[child][at];
    }
}

// All parts of one halo at once, so that neighbouring cells share their passes along x and y.
template <int vector_bytes, class Real>
[[gnu::flatten]] void interpolate_halo(const detail::InterpolateHalos<Real>& pass,
                                       std::size_t item) {
    constexpr int fine = detail::patch_side;
    constexpr int coarse = detail::octant_side + 2;
    const detail::InnerHalo& halo = pass.halos[item];
    std::array<Real, cubed(fine)> first;
    std::array<Real, cubed(fine)> second;
    for (int i = 0, at = 0; i < coarse; ++i)
        for (int j = 0; j < coarse; ++j)
            for (int k = 0; k < coarse; ++k)
                first[at++] = pass.coarse_value(halo, i - 1, j - 1, k - 1);
    refine_axis<coarse * coarse>(first.data(), second.data(), pass.limiter);
    refine_axis<coarse * fine>(second.data(), first.data(), pass.limiter);
    refine_axis<fine * fine>(first.data(), second.data(), pass.limiter);
    // The axes have come round to x slowest again.
    constexpr int half = detail::octant_side;
    const detail::CubeView<Real> found(second.data(), fine);
    const detail::CubeView<Real> filled(pass.cells_of(halo), pass.tiling.side());
    for (int octant = 0; octant < detail::octants; ++octant) {
        const auto [x, y, z] = detail::cell_of<2>(octant);
        if (!halo.share.holds(x * half, y * half, z * half)) continue;
        for (int k = z * half; k < (z + 1) * half; ++k)
            for (int j = y * half; j < (y + 1) * half; ++j)
                for (int i = x * half; i < (x + 1) * half; ++i) filled(i, j, k) = found(k, j, i);
    }
}

}  // namespace poisson_gravity::cpu
