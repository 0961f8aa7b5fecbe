#pragma once

#include <memory>

#include "GPU_API/runtime/stream.hpp"
#include "detail/ranks/message_buffers.hpp"

namespace poisson_gravity::gpu {

// Carries messages between GPUs: through NCCL if the ranks have it, or else through their network.
// Each call is ordered in whatever `stream` is then. They all need the device to be current, and
// this one is made with all ranks.
std::unique_ptr<detail::MessageBuffers> device_messages(detail::MemorySpace& space,
                                                        detail::Ranks& ranks, int device,
                                                        const cudaStream_t& stream);

}  // namespace poisson_gravity::gpu
