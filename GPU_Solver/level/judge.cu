// The end of a cycle in one kernel: the last sums of its tallies, the verdict, and whether a
// graph's loop goes on.
#include "GPU_Solver/level/loop_condition.cuh"
#include "GPU_Solver/level/passes.cuh"

namespace poisson_gravity::gpu {
namespace {

constexpr int judging_warps = 8;

template <bool Loops>
__global__ __launch_bounds__(judging_warps* warp_size) void judge_cycle(
    const PassWork<Judgement> work) {
    const Judgement& judgement = work.pass;
    begin_pass();
    for (unsigned level = thread_index() / warp_size; level < judgement.sums.levels;
         level += judging_warps)
        fold_item(judgement.sums, level);
    __syncthreads();
    if (thread_index() < warp_size) fold_item(judgement.judge, 0);
    if constexpr (Loops)
        if (thread_index() == 0) decide_loop(judgement.loop);
}

}  // namespace

Launch judge_launch(bool loops) {
    return {loops ? address_of(judge_cycle<true>) : address_of(judge_cycle<false>),
            judging_warps * warp_size};
}

}  // namespace poisson_gravity::gpu
