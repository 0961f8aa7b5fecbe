// The polish. A block takes a tile, and a thread keeps the source of one row in registers.
#include "GPU_Solver/block/block.cuh"
#include "GPU_Solver/block/shapes.cuh"
#include "GPU_Solver/level/launch.hpp"
#include "detail/passes/polish/polish.hpp"

namespace poisson_gravity::gpu {
namespace {

template <int Threads>
struct TileTeam {
    // Neighbouring threads take neighbouring rows, so y varies fastest.
    static constexpr bool rows_are_contiguous = false;

    template <class Row, int Count>
    struct Rows {
        template <class Visit>
        PG_DEVICE void each(const Visit& visit) {
            if (thread_index() < Count) visit(row, thread_index());
        }

        Row row;
    };

    template <class Visit>
    PG_DEVICE void share(int count, const Visit& visit) const {
#pragma unroll 1
        for (int index = thread_index(); index < count; index += Threads) visit(index);
    }

    PG_DEVICE void sync() const { __syncthreads(); }
};

template <class Pass>
constexpr int tile_threads = int(detail::divide_up(Pass::rows, 4 * warp_size)) * 4 * warp_size;

template <class Pass>
using SharedTile = typename Pass::template Tile<TileTeam<tile_threads<Pass>>>;

template <class Pass>
__global__ __launch_bounds__(
    tile_threads<Pass>,
    tuning::resident_blocks(tile_threads<Pass>,
                            tuning::polish_registers)) void polish_tile(const Pass pass) {
    pass.run(TileTeam<tile_threads<Pass>>{}, shared_storage<SharedTile<Pass>>(), blockIdx.x);
}

}  // namespace

template <class Pass>
Launch polish_launch() {
    static_assert(sizeof(SharedTile<Pass>) <= 64 << 10, "the most that Turing gives a block");
    return {address_of(polish_tile<Pass>), tile_threads<Pass>, sizeof(SharedTile<Pass>)};
}

template Launch polish_launch<detail::PolishBlock<float, detail::gas_tile.halo>>();
template Launch polish_launch<detail::PolishBlock<double, detail::gas_tile.halo>>();
template Launch polish_launch<detail::PolishBlock<float, detail::particle_tile.halo>>();
template Launch polish_launch<detail::PolishBlock<double, detail::particle_tile.halo>>();

}  // namespace poisson_gravity::gpu
