// The first and last step of the kernels that hold a patch's whole solve cube.
#pragma once

#include "GPU_Solver/patch/batch_patch.cuh"
#include "detail/numerics/interpolation.hpp"

namespace poisson_gravity::gpu {

// The fine values in some `layers` of the coarse column (a, b), as far as they lie in the `rows`
// that `phi` holds. Climbing the column, each coarse cell costs 9 loads for 8 fine values.
template <class Patch, class View>
PG_DEVICE void interpolate_column(const Patch& patch, const View& phi, detail::CellRange rows,
                                  int a, int b, detail::CellRange layers) {
    const PatchGeometry geometry = patch.geometry();
    const auto rule = patch.settings().interpolation;
    const detail::CellRange cube{0, geometry.solve_side()};
    const int i = detail::lower_child(geometry, a);
    const int j = detail::lower_child(geometry, b);
    const auto layer = [&](int z) {
        return detail::four_children(
            rule, [&](int x, int y) { return patch.coarse(x, y, z); }, a, b);
    };
    auto below = layer(layers.first - 1);
    auto parent = layer(layers.first);
#pragma unroll 2
    for (int z = layers.first; z < layers.end; ++z) {
        const auto above = layer(z + 1);
        const int k = detail::lower_child(geometry, z);
        PG_UNROLL
        for (int child = 0; child < 4; ++child) {
            const int x = i + child % 2;
            if (!cube.holds(x) || !rows.holds(j + child / 2)) continue;
            const int y = j + child / 2 - rows.first;
            if (cube.holds(k)) phi(x, y, k) = rule(below[child], parent[child], above[child]);
            if (cube.holds(k + 1))
                phi(x, y, k + 1) = rule(above[child], parent[child], below[child]);
        }
        below = parent;
        parent = above;
    }
}

// Fills `phi` with the boundary and the initial guess. Ends with a barrier.
template <class Real, int Threads, class View>
PG_DEVICE void interpolate_solve_cube(BatchPatch<Real, Threads>& patch, const View& phi) {
    const int width = patch.geometry().coarse_side() - 2;
    patch.load_coarse([](int, Real) {});
    for_each_column<Threads>(width, [&](int a, int b) {
        interpolate_column(patch, phi, {0, patch.geometry().solve_side()}, a + 1, b + 1,
                           {1, 1 + width});
    });
    __syncthreads();
}

template <class Real, int Threads, class View>
PG_DEVICE void store_solve_cube(BatchPatch<Real, Threads>& patch, const View& phi,
                                Outcome outcome) {
    const PatchGeometry geometry = patch.geometry();
    const auto output = detail::shifted(phi, geometry.pot_ghost - geometry.gra_ghost);
    for_each_column<Threads>(geometry.output_side(), [&](int i, int j) {
        for (int k = 0; k < geometry.output_side(); ++k) patch.store(i, j, k, output(i, j, k));
    });
    if (patch.needs_slopes()) patch.use_slopes(detail::shifted(phi, geometry.pot_ghost));
    patch.report(outcome);
}

}  // namespace poisson_gravity::gpu
