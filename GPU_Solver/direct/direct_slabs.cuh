// The direct solver for a cube too large for shared memory. The cube waits in the block's scratch
// and passes through shared memory a slab of planes at a time.
#pragma once

#include "GPU_Solver/block/shapes.cuh"
#include "GPU_Solver/direct/direct_block.cuh"
#include "GPU_Solver/direct/direct_output.cuh"

namespace poisson_gravity::gpu {

template <class Real, class Shape, int Planes = tuning::slab_planes>
struct SlabStorage {
    static constexpr int n = Shape::unknowns;
    static constexpr int threads = n * Planes;
    using Faces = BoundaryFaces<Real, Shape, threads>;

    Faces faces;
    union {
        typename Faces::Staging staging;
        alignas(16) Real slab[TransposeLayout<Real, n>::plane * Planes];
    };
};

// Patch is as for solve_direct. `scratch` is the block's own, with room for the unknowns.
template <class Real, class Shape, class Patch>
PG_DEVICE void solve_in_slabs(Patch& patch, Real* scratch) {
    constexpr int n = Shape::unknowns;
    using Block = DirectBlock<Real, n, detail::Grid::patch>;
    auto& storage = shared_storage<SlabStorage<Real, Shape>>();
    const detail::CubeView<Real> cube(scratch, n);
    const int skip = skipped_layers(patch.geometry());
    const int i = thread_index() % n;
    // The last slab may reach past the cube.
    const auto inside = [](int plane) { return n % tuning::slab_planes == 0 || plane < n; };
    const auto pass = [](auto on_line) {
#pragma unroll 1
        for (int first = 0; first < n; first += tuning::slab_planes) {
            Real line[n];
            on_line(line, first + thread_index() / n);
        }
        __syncthreads();
    };

    patch.load_coarse([&](int index, Real value) { storage.staging.coarse[index] = value; });
    storage.faces.interpolate(storage.staging, patch.settings().interpolation);
    pass([&](auto& line, int j) {
        if (!inside(j)) return;
        Block::load(line, [&](int k) { return patch.source(i, j, k); });
        storage.faces.subtract_from(line, i, j);
        Block::to_modes(line, [&](int k, Real value) { cube(i, j, k) = value; });
    });
    pass([&](auto& line, int k) {
        const Block block({storage.slab}, thread_index(), inside(k));
        const detail::Strided<Real> along_y{&cube(i, 0, inside(k) ? k : 0), n};
        if (inside(k)) Block::load(line, [&](int j) { return along_y[j]; });
        block.solve_plane(line, patch.tables().factors, k, skip,
                          [&](int j, Real value) { along_y[j] = value; });
    });
    pass([&](auto& line, int j) {
        if (inside(j)) store_column<Block>(patch, cube, line, i, j);
    });
    finish_direct(patch, storage.faces, cube);
}

template <class Real, class Shape, int Threads = SlabStorage<Real, Shape>::threads>
__global__ __launch_bounds__(Threads,
                             2 / tuning::words<Real>) void direct_slabs(const Work<Real> work) {
    Real* scratch = work.scratch + std::size_t(blockIdx.x) * cubed(Shape::unknowns);
    for (std::size_t index = blockIdx.x; index < work.batch.patches; index += gridDim.x) {
        BatchPatch<Real, Threads> patch(work, Shape::with_gra_ghost(work.geometry.gra_ghost),
                                        index);
        solve_in_slabs<Real, Shape>(patch, scratch);
    }
}

template <class Real>
std::optional<Launch> direct_slabs_launch(PatchGeometry geometry) {
    return for_shape<32, 32>(geometry, []<class Shape>(Shape) {
        using Storage = SlabStorage<Real, Shape>;
        return Launch{address_of(direct_slabs<Real, Shape>), Storage::threads, sizeof(Storage),
                      cubed(Shape::unknowns)};
    });
}

}  // namespace poisson_gravity::gpu
