// The composite solve's smoother. A thread block takes a block.
#include "GPU_Solver/block/shapes.cuh"
#include "GPU_Solver/level/launch.hpp"
#include "GPU_Solver/level/tile_team.cuh"

namespace poisson_gravity::gpu {
namespace {

// Each step waits for the residual, so that should not come from memory.
PG_DEVICE void prefetch_later_block(const PassWork<detail::SmoothCorrection>& work) {
    const detail::LevelView& level = work.pass.stack.level;
    const std::size_t later = blockIdx.x + tuning::smoother_lookahead;
    if (thread_index() == detail::Tile::own_rows && later < work.items)
        prefetch_at_once(
            level.residual + detail::Address{level.surroundings[later].slot(), 0}.index(),
            detail::block_cells);
    if (thread_index() < 2 && later + tuning::smoother_lookahead < work.items)
        detail::prefetch(&level.surroundings[later + tuning::smoother_lookahead]
                              .beside[thread_index() * (detail::directions - 1)]);
}

template <bool Padded>
__global__ __launch_bounds__(TileTeam::threads, tuning::smoother_blocks) void smooth_correction(
    const PassWork<detail::SmoothCorrection> work) {
    begin_pass();
    touch(work.pass.stack.level.surroundings[unhoisted_block()]);
    prefetch_later_block(work);
    work.pass.run<Padded>(TileTeam{}, shared_storage<detail::Tile>(),
                          work.pass.stack.level.surroundings[blockIdx.x]);
}

}  // namespace

Launch smoother_launch(bool padded) {
    return {padded ? address_of(smooth_correction<true>) : address_of(smooth_correction<false>),
            TileTeam::threads, sizeof(detail::Tile)};
}

}  // namespace poisson_gravity::gpu
