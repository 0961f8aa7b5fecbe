#pragma once

#include "GPU_Solver/block/block.cuh"
#include "GPU_Solver/level/launch.hpp"

namespace poisson_gravity::gpu {

PG_DEVICE void decide_loop([[maybe_unused]] const LoopCondition& condition) {
#if CUDART_VERSION >= 12040
    cudaGraphSetConditional(condition.handle, *condition.running != 0 ? 1 : 0);
#endif
}

}  // namespace poisson_gravity::gpu
