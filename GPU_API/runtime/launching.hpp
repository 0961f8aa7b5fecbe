#pragma once

#include "GPU_API/runtime/cuda_call.hpp"
#include "GPU_Solver/launch.hpp"

namespace poisson_gravity::gpu {

// Whether the current device can run a kernel; if so, it is now allowed its shared memory.
bool prepare(const Launch& launch);

// Whether Launch::starts_early is open to a kernel on the current device.
bool can_start_early(const void* kernel);

// The blocks of a prepared kernel that the current device runs at once.
std::size_t resident_blocks(const Launch& launch);

// `argument` points to the kernel's one argument.
void enqueue(const Launch& launch, std::size_t blocks, void* argument, cudaStream_t stream);

}  // namespace poisson_gravity::gpu
