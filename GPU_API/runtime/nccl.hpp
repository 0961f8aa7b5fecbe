#pragma once

#include "detail/ranks/nccl_link.hpp"
#include "detail/ranks/ranks.hpp"

namespace poisson_gravity::gpu {

// The first call is made with all ranks, and chooses. It returns null if their network is to carry
// the messages. The device is current.
detail::NcclLink* nccl_of(detail::Ranks& ranks, int device);

}  // namespace poisson_gravity::gpu
