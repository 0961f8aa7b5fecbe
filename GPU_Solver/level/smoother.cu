// The composite solve's smoother. A block takes a block, and a thread keeps a row of its tile in
// registers.
#include "GPU_Solver/block/block.cuh"
#include "GPU_Solver/block/shapes.cuh"
#include "GPU_Solver/level/launch.hpp"
#include "detail/passes/composite/smoother.hpp"

namespace poisson_gravity::gpu {
namespace {

constexpr int threads = detail::Tile::relaxed_rows;

struct BlockTeam {
    template <class Row>
    struct Rows {
        template <class Visit>
        PG_DEVICE void each(int count, const Visit& visit) {
            if (count == threads || thread_index() < count) visit(own, thread_index());
        }

        Row own;
    };

    template <class Visit>
    PG_DEVICE void share(int first, int end, const Visit& visit) const {
        for_each_index<threads>(end - first, [&](int index) { visit(first + index); });
    }

    PG_DEVICE void sync() const { __syncthreads(); }

    PG_DEVICE void add(double& sum, double value) const { atomicAdd(&sum, value); }
};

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
__global__ __launch_bounds__(threads, tuning::smoother_blocks) void smooth_correction(
    const PassWork<detail::SmoothCorrection> work) {
    begin_pass();
    touch(work.pass.stack.level.surroundings[unhoisted_block()]);
    prefetch_later_block(work);
    work.pass.run<Padded>(BlockTeam{}, shared_storage<detail::Tile>(), blockIdx.x);
}

}  // namespace

Launch smoother_launch(bool padded) {
    return {padded ? address_of(smooth_correction<true>) : address_of(smooth_correction<false>),
            threads, sizeof(detail::Tile)};
}

}  // namespace poisson_gravity::gpu
