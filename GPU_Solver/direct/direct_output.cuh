// How a direct kernel writes its results.
#pragma once

#include <array>

#include "GPU_Solver/patch/batch_patch.cuh"
#include "GPU_Solver/patch/boundary_faces.cuh"

namespace poisson_gravity::gpu {

// Of the unknowns, on each side of the output; -1 if that has the boundary layer.
PG_DEVICE int skipped_layers(const PatchGeometry& geometry) {
    return geometry.pot_ghost - 1 - geometry.gra_ghost;
}

// One cell of the solve cube, straight from the coarse potential.
template <class Patch>
PG_DEVICE auto interpolate_cell(const Patch& patch, int i, int j, int k) {
    const auto rule = patch.settings().interpolation;
    const auto cells = [&](int fine) { return detail::coarse_cells(patch.geometry(), fine); };
    const auto layer = [&](int z) {
        return detail::interpolate_in_plane(
            rule, [&](int x, int y) { return patch.coarse(x, y, z); }, cells(i), cells(j));
    };
    return rule(layer(cells(k).near), layer(cells(k).parent), layer(cells(k).far));
}

// The twelve edges of the solve cube: no stencil reads them, but an output may include them.
template <int Threads, int Blocks, class Patch>
PG_DEVICE void store_edges(Patch& patch) {
    const int n = patch.geometry().density_side();
    // The edges along x own the corners.
    for_each_index<Threads, Blocks>(4 * (3 * n + 2), [&](int index) {
        const int u = index % 2 * (n + 1);
        const int v = index / 2 % 2 * (n + 1);
        const int along = index / 4;
        const auto [i, j, k] = along < n + 2       ? std::array{along, u, v}
                               : along < 2 * n + 2 ? std::array{u, along - n - 1, v}
                                                   : std::array{u, v, along - 2 * n - 1};
        patch.store(i, j, k, interpolate_cell(patch, i, j, k));
    });
}

// Turns the modes in one column of `cube` into the potential, if the output includes that column.
template <class Block, class Patch, class View>
PG_DEVICE void store_column(Patch& patch, const View& cube, typename Block::Line& line, int i,
                            int j) {
    const int skip = skipped_layers(patch.geometry());
    if (!Block::is_kept(i, skip) || !Block::is_kept(j, skip)) return;
    Block::load(line, [&](int k) { return cube(i, j, k); });
    Block::from_modes(line, skip, [&](int k, auto value) {
        patch.store(i - skip, j - skip, k - skip, value);
        if (patch.needs_slopes()) cube(i, j, k) = value;
    });
}

// If the output includes the boundary layer.
template <int Blocks, class Real, class Shape, int Threads, class Patch>
PG_DEVICE void store_boundary(Patch& patch, const BoundaryFaces<Real, Shape, Threads>& faces) {
    constexpr int n = Shape::unknowns;
    constexpr int ghosts = Shape::with_gra_ghost(0).pot_ghost;
    if constexpr (ghosts <= 2) {
        if (patch.geometry().gra_ghost != ghosts) return;
        for_each_index<Threads, Blocks>(n * n, [&](int index) {
            faces.for_each_face(index % n, index / n, [&](int x, int y, int z, Real value) {
                patch.store(x + 1, y + 1, z + 1, value);
            });
        });
        store_edges<Threads, Blocks>(patch);
    }
}

// The last step of a direct solve: the boundary layer, the slopes and the status. If the patch
// needs slopes, the threads have just written the kept unknowns to `cube`.
template <class Real, class Shape, int Threads, class Patch, class View>
PG_DEVICE void finish_direct(Patch& patch, const BoundaryFaces<Real, Shape, Threads>& faces,
                             const View& cube) {
    constexpr int ghosts = Shape::with_gra_ghost(0).pot_ghost;
    store_boundary<1>(patch, faces);
    if (patch.needs_slopes()) {
        __syncthreads();
        const auto phi = [&](int x, int y, int z) {
            return ghosts <= 2 ? faces.extend(cube, x, y, z) : cube(x, y, z);
        };
        patch.use_slopes(detail::shifted(phi, ghosts - 1));
    }
    patch.report({});
}

}  // namespace poisson_gravity::gpu
