#pragma once

#include "poisson_gravity/error.hpp"

namespace poisson_gravity::gpu {

// This folder replaces the rest of GPU_API in a build without CUDA.
[[noreturn]] inline void no_cuda() {
    throw Error(ErrorKind::unavailable, "this is a CPU-only build, made without CUDA");
}

}  // namespace poisson_gravity::gpu
