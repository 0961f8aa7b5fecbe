// The direct solver for cubes that fit in shared memory: one block of n^2 threads per patch.
#pragma once

#include "GPU_Solver/block/shapes.cuh"
#include "GPU_Solver/direct/direct_block.cuh"
#include "GPU_Solver/direct/direct_output.cuh"

namespace poisson_gravity::gpu {

template <class Real, class Shape>
struct DirectStorage {
    static constexpr int n = Shape::unknowns;
    static constexpr int threads = n * n;
    static constexpr int blocks =
        tuning::resident_blocks(threads, tuning::direct_registers<Real>(n));

    using Faces = BoundaryFaces<Real, Shape, threads>;

    Faces faces;
    union {
        typename Faces::Staging staging;
        alignas(16) Real cube[TransposeLayout<Real, n>::size];
    };
};

// Patch is BatchPatch, or another class that reads and writes one patch in the same way.
template <class Real, class Shape, class Patch>
PG_DEVICE void solve_direct(Patch& patch) {
    using Storage = DirectStorage<Real, Shape>;
    constexpr int n = Storage::n;
    Storage& storage = shared_storage<Storage>();
    const int i = thread_index() % n;
    const int j = thread_index() / n;

    Real line[n];
    PG_UNROLL
    for (int k = 0; k < n; ++k) line[k] = patch.source(i, j, k);
    patch.load_coarse([&](int index, Real value) { storage.staging.coarse[index] = value; });
    storage.faces.interpolate(storage.staging, patch.settings().interpolation);
    storage.faces.subtract_from(line, i, j);

    const PatchGeometry geometry = patch.geometry();
    const int skip = skipped_layers(geometry);
    const TransposeView<Real, n> cube{storage.cube};
    const DirectBlock<Real, n, detail::Grid::patch> block(cube, thread_index(), true);
    block.solve(line, patch.tables().factors, skip, [&](int k, Real value) {
        patch.store(i - skip, j - skip, k - skip, value);
        if (patch.needs_slopes()) cube(i, j, k) = value;
    });
    finish_direct(patch, storage.faces, cube);
}

inline constexpr int any_gra_ghost = -1;

template <class Real, class Shape, int GraGhost, class Storage = DirectStorage<Real, Shape>>
__global__ __launch_bounds__(Storage::threads,
                             Storage::blocks) void direct_shared(const Work<Real> work) {
    const int gra_ghost = GraGhost == any_gra_ghost ? work.geometry.gra_ghost : GraGhost;
    BatchPatch<Real, Storage::threads> patch(work, Shape::with_gra_ghost(gra_ghost), blockIdx.x);
    solve_direct<Real, Shape>(patch);
}

template <class Real>
std::optional<Launch> direct_shared_launch(PatchGeometry geometry) {
    return for_shape(geometry, [geometry]<class Shape>(Shape) {
        using Storage = DirectStorage<Real, Shape>;
        auto kernel = direct_shared<Real, Shape, any_gra_ghost>;
        // The usual outputs get their addresses at compile time.
        if constexpr (Shape::with_gra_ghost(0).pot_ghost == 5) {
            if (geometry.gra_ghost == 1) kernel = direct_shared<Real, Shape, 1>;
            if (geometry.gra_ghost == 2) kernel = direct_shared<Real, Shape, 2>;
        }
        return Launch{address_of(kernel), Storage::threads, sizeof(Storage)};
    });
}

}  // namespace poisson_gravity::gpu
