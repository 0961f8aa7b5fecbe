// SOR with the potential in registers: one block per patch.
#pragma once

#include "GPU_Solver/block/shapes.cuh"
#include "GPU_Solver/patch/solve_cube.cuh"
#include "GPU_Solver/relaxation/iterations.cuh"
#include "GPU_Solver/relaxation/register_tile.cuh"

namespace poisson_gravity::gpu {

template <class Real, int n>
using SorTile = RegisterTile<Real, n, tuning::sor_tile_depth<Real>(n)>;

template <class Real, class Shape, class Tile = SorTile<Real, Shape::unknowns>>
__global__ __launch_bounds__(Tile::threads,
                             Tile::blocks) void sor_registers(const Work<Real> work) {
    BatchPatch<Real, Tile::threads> patch(work, Shape::with_gra_ghost(work.geometry.gra_ghost),
                                          blockIdx.x);
    auto& storage = shared_storage<typename Tile::Storage>();
    const typename Tile::View phi{storage.exchange};
    interpolate_solve_cube(patch, phi);
    Tile tile(storage, patch);
    store_solve_cube(patch, phi, iterate_sor(tile, patch));
}

template <class Real>
std::optional<Launch> sor_registers_launch(PatchGeometry geometry) {
    return for_shape(geometry, []<class Shape>(Shape) -> std::optional<Launch> {
        using Tile = SorTile<Real, Shape::unknowns>;
        if constexpr (Tile::fits)
            return Launch{address_of(sor_registers<Real, Shape>), Tile::threads,
                          sizeof(typename Tile::Storage)};
        else
            return std::nullopt;
    });
}

}  // namespace poisson_gravity::gpu
