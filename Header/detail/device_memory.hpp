// The part of Array that needs the CUDA runtime.
#pragma once

#include <cstddef>

#include "poisson_gravity/array.hpp"

namespace poisson_gravity::detail {

// `placement` is pinned or device.
void* allocate_with_cuda(std::size_t bytes, Placement placement, int device);
void release_with_cuda(void* memory, Placement placement) noexcept;

}  // namespace poisson_gravity::detail
