// The first and last step of the kernels whose blocks each hold one band of a patch's solve cube.
// `band` is a view of it, whose row 0 is the one before the block's own.
#pragma once

#include "GPU_Solver/block/cluster.cuh"
#include "GPU_Solver/patch/solve_cube.cuh"

namespace poisson_gravity::gpu {

// Fills the band and the row on either side. Ends with a barrier.
template <class Bands, class Real, int Threads, class View>
PG_DEVICE void interpolate_band(BatchPatch<Real, Threads, Bands::count>& patch, const View& band) {
    const PatchGeometry geometry = patch.geometry();
    const int rank = block_rank<Bands::count>();
    const int first_row = 2 * Bands::first(rank);
    const detail::CellRange rows{first_row, first_row + 2 * Bands::size(rank) + 2};
    patch.prefetch_inputs(0);
    patch.template load_coarse<Bands::count>([](int, Real) {});

    // A band has fewer columns than threads, so several share the climb.
    const int width = geometry.coarse_side() - 2;
    const int first_parent = detail::coarse_cells(geometry, rows.first).parent;
    const int parents = Bands::rows + 1 + geometry.pot_ghost % 2;
    const int climbers = Threads / (width * parents);
    const int height = (width + climbers - 1) / climbers;
    const int b = first_parent + thread_index() / width % parents;
    const int lowest = thread_index() / (width * parents) * height;
    if (b <= width && lowest < width)
        interpolate_column(patch, band, rows, 1 + thread_index() % width, b,
                           {1 + lowest, 1 + lowest + min(height, width - lowest)});
    __syncthreads();
}

template <class Bands, class Real, int Threads, class View>
PG_DEVICE void store_band(BatchPatch<Real, Threads, Bands::count>& patch, const View& band,
                          Outcome outcome) {
    const PatchGeometry geometry = patch.geometry();
    const int rank = block_rank<Bands::count>();
    // The block's columns of the concentric cube that leaves out `margin` layers.
    const auto for_each_own_column = [&](int margin, auto visit) {
        const int side = geometry.solve_side() - 2 * margin;
        for (int index = thread_index(); index < side * (2 * Bands::rows + 2); index += Threads) {
            const int j = 2 * Bands::first(rank) + index / side - margin;
            if (0 <= j && j < side && Bands::owner(j + margin) == rank) visit(index % side, j);
        }
    };
    const auto in_band = [&](int owner, int i, int j, int k) -> Real& {
        return band(i, j - 2 * Bands::first(owner), k);
    };

    const int margin = geometry.pot_ghost - geometry.gra_ghost;
    for_each_own_column(margin, [&](int i, int j) {
        for (int k = 0; k < geometry.output_side(); ++k)
            patch.store(i, j, k, in_band(rank, i + margin, j + margin, k + margin));
    });
    if (patch.needs_slopes()) {
        sync_cluster();
        const auto phi = [&](int i, int j, int k) {
            return in_block(Bands::owner(j), in_band(Bands::owner(j), i, j, k));
        };
        for_each_own_column(geometry.pot_ghost, [&](int i, int j) {
#pragma unroll 1
            for (int k = 0; k < geometry.cells; ++k)
                patch.use_slopes_at(detail::shifted(phi, geometry.pot_ghost), i, j, k);
        });
    }
    patch.report(outcome);
}

}  // namespace poisson_gravity::gpu
