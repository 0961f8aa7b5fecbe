// Copies within host memory, which the CPU's threads do for the GPU backend.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace poisson_gravity::detail {

struct HostCopy {
    void* to;
    const void* from;
    std::size_t bytes;
};

// Returns when all are done. None may write what another reads or writes. One of the threads calls
// `meanwhile` first, and what that throws comes through.
using CopyOnHost =
    std::function<void(std::span<const HostCopy>, const std::function<void()>& meanwhile)>;

}  // namespace poisson_gravity::detail
