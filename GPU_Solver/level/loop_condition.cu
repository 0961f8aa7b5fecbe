// Lets a graph's loops and branches follow values in memory.
#include "GPU_Solver/block/shapes.cuh"
#include "GPU_Solver/level/loop_condition.cuh"

namespace poisson_gravity::gpu {

#if CUDART_VERSION >= 12040
namespace {

__global__ void set_loop_condition(const LoopCondition condition) { decide_loop(condition); }

__global__ void set_version_condition(const VersionCondition condition) {
    const bool current = condition.version->current == condition.captured;
    if (!current) condition.version->skipped = 1;
    cudaGraphSetConditional(condition.handle, current ? 1 : 0);
}

}  // namespace

Launch loop_condition_launch() { return {address_of(set_loop_condition), 1}; }
Launch version_condition_launch() { return {address_of(set_version_condition), 1}; }
#endif

}  // namespace poisson_gravity::gpu
