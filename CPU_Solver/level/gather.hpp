// Gathering in the order that suits a CPU: few lookups, and whole rows. It is compiled for each
// instruction set.
#pragma once

#include <cstring>

#include "detail/passes/refined.hpp"

namespace poisson_gravity::cpu {

// Calls use.operator()<tiling>(), where every stride is a constant.
template <class Use>
PG_INLINE void with_known_tiling(detail::Tiling tiling, const Use& use) {
    if (tiling.bits == 0) return use.template operator()<detail::Tiling{0}>();
    if (tiling.bits == 1) return use.template operator()<detail::Tiling{1}>();
    use.template operator()<detail::Tiling{2}>();
}

// Fills a block's share of its patch's cube, by bars of run_cells^2 rows. A bar crosses three
// patches, and first_cell(i, j, k) finds it in each, as the block's own cube counts.
template <detail::Tiling tiling, int own, int ghost, class Real, class Find>
PG_INLINE void gather_share(Real* values, std::size_t block, const Find& first_cell) {
    constexpr int run = detail::run_cells;
    constexpr int side = own * tiling.blocks_along() + 2 * ghost;
    static_assert(ghost == run);
    const auto share = [&](int axis) { return tiling.share(block, axis, ghost, own); };
    const auto start = [&](int axis) { return ghost + own * tiling.position(block, axis); };
    for (int k = share(2).first; k < share(2).end; k += run)
        for (int j = share(1).first; j < share(1).end; j += run) {
            const Real* below = first_cell(0, ghost + j, ghost + k);
            const Real* middle = first_cell(ghost, ghost + j, ghost + k);
            const Real* above = first_cell(ghost + own, ghost + j, ghost + k);
            Real* bar = &detail::CubeView(values, side)(start(0), start(1) + j, start(2) + k);
            PG_UNROLL
            for (int row = 0; row < run * run; ++row) {
                const int from = tiling.offset(0, row % run, row / run);
                Real* to = bar + side * (row % run + side * (row / run));
                if (share(0).holds(-ghost))
                    std::memcpy(to - ghost, below + from, ghost * sizeof(Real));
                std::memcpy(to, middle + from, own * sizeof(Real));
                if (share(0).holds(own)) std::memcpy(to + own, above + from, ghost * sizeof(Real));
            }
        }
}

// Flattened, so that no part of it is shared with the code for a lesser CPU.
template <int vector_bytes, class Real>
[[gnu::flatten]] void gather_patch(const detail::RefinedLevel<Real>& level, std::size_t patch,
                                   Real* density, Real* coarse_potential) {
    with_known_tiling(level.tiling(), [&]<detail::Tiling tiling>() {
        const auto fine = tiling.imposed_on(level.density);
        const auto coarse = tiling.imposed_on(level.coarse_potential);
        for (std::size_t block = 0; block < tiling.blocks(1); ++block) {
            const detail::Neighbours& around = level.neighbours[tiling.blocks(patch) + block];
            gather_share<tiling, detail::block_side, detail::density_ghost>(
                density, block,
                [&](int i, int j, int k) { return fine[around.find_density(i, j, k)]; });
            gather_share<tiling, detail::octant_side, detail::coarse_ghost>(
                coarse_potential, block,
                [&](int i, int j, int k) { return coarse[around.potential.find(i, j, k)]; });
        }
    });
    const detail::Contrast<Real> contrast = level.contrast();
    const std::size_t cells = level.tiling().geometry().density_size();
#pragma omp simd
    for (std::size_t cell = 0; cell < cells; ++cell) density[cell] = contrast(density[cell]);
}

}  // namespace poisson_gravity::cpu
