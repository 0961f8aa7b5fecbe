// The direct solver for a cube that fits in the shared memory of two blocks, which form a cluster.
// A block transforms half of the columns along z, and solves the planes of half of the modes.
#pragma once

#include "GPU_Solver/direct/direct_slabs.cuh"

namespace poisson_gravity::gpu {

template <class Real, class Shape>
using HalfStorage = SlabStorage<Real, Shape, Shape::unknowns / 2>;

template <class Real, class Shape, int Threads>
PG_DEVICE void solve_in_halves(BatchPatch<Real, Threads, 2>& patch) {
    constexpr int n = Shape::unknowns;
    constexpr int half = n / 2;
    using Block = DirectBlock<Real, n, detail::Grid::patch>;
    auto& storage = shared_storage<HalfStorage<Real, Shape>>();
    const TransposeView<Real, n> slab{storage.slab};
    const auto cube = [&](int i, int j, int k) -> Real& {
        return (&in_block(k / half, slab(i, j, 0)))[k % half * TransposeLayout<Real, n>::plane];
    };
    const int skip = patch.geometry().pot_ghost - 1 - patch.geometry().gra_ghost;
    const int i = thread_index() % n;
    const int plane = thread_index() / n;
    const int j = block_rank<2>() * half + plane;  // also the plane's mode along z

    Real line[n];
    patch.template load_coarse<1, false>(
        [&](int index, Real value) { storage.staging.coarse[index] = value; });
    Block::load(line, [&](int k) { return patch.source(i, j, k); });
    storage.faces.interpolate(storage.staging, patch.settings().interpolation);
    // The other block must be done with its staging, which shares the slab's memory.
    meet_cluster([&] { storage.faces.subtract_from(line, i, j); });
    Block::to_modes(line, [&](int k, Real value) { cube(i, j, k) = value; });
    sync_cluster();

    // No other block is resident to hide the next one's loads.
    patch.prefetch_inputs(multiprocessors() / 2);
    Block::load(line, [&](int y) { return slab(i, y, plane); });
    const Block block(slab, thread_index(), true);
    block.solve_plane(line, patch.tables().factors, j, skip,
                      [&](int y, Real value) { slab(i, y, plane) = value; });
    sync_cluster();

    patch.prefetch_fluid();  // no sooner, as that of all clusters would crowd the L2 cache
    store_column<Block>(patch, cube, line, i, j);
    finish_direct<2>(patch, storage.faces, cube);
}

template <class Real, class Shape, int Threads = HalfStorage<Real, Shape>::threads>
__global__ __launch_bounds__(Threads, 1) void direct_halves(const Work<Real> work) {
    if constexpr (has_clusters) {
        BatchPatch<Real, Threads, 2> patch(work, Shape::with_gra_ghost(work.geometry.gra_ghost),
                                           blockIdx.x / 2);
        solve_in_halves<Real, Shape>(patch);
    }
}

// Doubles would need four blocks or more, which are no faster than slabs: 42 ps a cell against 39.
template <class Real>
std::optional<Launch> direct_halves_launch(PatchGeometry geometry) {
    return for_shape<32, 32>(geometry, []<class Shape>(Shape) -> std::optional<Launch> {
        using Storage = HalfStorage<Real, Shape>;
        if constexpr (sizeof(Real) == sizeof(float))
            return Launch{.function = address_of(direct_halves<Real, Shape>),
                          .threads = Storage::threads,
                          .shared_bytes = sizeof(Storage),
                          .cluster_blocks = 2};
        else
            return std::nullopt;
    });
}

}  // namespace poisson_gravity::gpu
