// Multigrid on chip: the patch in registers, the bottom level in shared memory.
#pragma once

#include "GPU_Solver/block/shapes.cuh"
#include "GPU_Solver/direct/direct_block.cuh"
#include "GPU_Solver/patch/solve_cube.cuh"
#include "GPU_Solver/relaxation/multigrid_tile.cuh"
#include "GPU_Solver/relaxation/register_tile.cuh"

namespace poisson_gravity::gpu {

template <class Real, int m>
class BlockBottom : public TransposeView<Real, m> {
public:
    static constexpr int least_threads = m * m;

    struct Storage {
        alignas(16) Real values[TransposeLayout<Real, m>::size];
    };

    PG_DEVICE BlockBottom(Storage& storage, const Real* factors)
        : TransposeView<Real, m>{storage.values}, factors_(factors) {}

    PG_DEVICE void solve() const {
        const int thread = unhoisted(thread_index());
        const bool working = thread < m * m;
        const auto column = [&](int k) -> Real& { return (*this)(thread % m, thread / m, k); };
        Real line[m];
        PG_UNROLL
        for (int k = 0; k < m; ++k) line[k] = working ? column(k) : 0;
        const DirectBlock<Real, m, detail::Grid::bottom> block(*this, thread, working);
        block.solve(line, factors_, 0, [&](int k, Real error) { column(k) = error; });
    }

private:
    const Real* factors_;
};

template <class Real, int n>
using MultigridBlock =
    MultigridTile<Real, RegisterTile<Real, n, tuning::tile_depth>, BlockBottom<Real, n / 2>>;

template <class Real, class Tile>
inline constexpr int multigrid_blocks = tuning::resident_blocks(
    Tile::threads, Tile::registers + tuning::multigrid_extra_registers<Real>);

template <class Real, class Shape, class Tile = MultigridBlock<Real, Shape::unknowns>>
__global__ __launch_bounds__(
    Tile::threads, (multigrid_blocks<Real, Tile>)) void multigrid_registers(const Work<Real> work) {
    BatchPatch<Real, Tile::threads> patch(work, Shape::with_gra_ghost(work.geometry.gra_ghost),
                                          blockIdx.x);
    auto& storage = shared_storage<typename Tile::Storage>();
    const typename Tile::View phi{storage.exchange};
    interpolate_solve_cube(patch, phi);
    Tile tile(storage, patch);
    store_solve_cube(patch, phi, tile.solve(patch));
}

template <class Real>
std::optional<Launch> multigrid_registers_launch(PatchGeometry geometry) {
    return for_shape(geometry, []<class Shape>(Shape) -> std::optional<Launch> {
        using Tile = MultigridBlock<Real, Shape::unknowns>;
        if constexpr (Tile::fits)
            return Launch{address_of(multigrid_registers<Real, Shape>), Tile::threads,
                          sizeof(typename Tile::Storage)};
        else
            return std::nullopt;
    });
}

}  // namespace poisson_gravity::gpu
