// A vector in the library's host memory, whose large pages are quick to touch for the first time.
#pragma once

#include <vector>

#include "detail/host_memory.hpp"

namespace poisson_gravity::detail {

template <class Value>
struct HostAllocator {
    using value_type = Value;

    Value* allocate(std::size_t count) {
        return static_cast<Value*>(allocate_on_host(array_bytes(count, sizeof(Value))));
    }
    void deallocate(Value* values, std::size_t) { ReleaseOnHost()(values); }
    bool operator==(const HostAllocator&) const = default;
};

template <class Value>
using LargeVector = std::vector<Value, HostAllocator<Value>>;

}  // namespace poisson_gravity::detail
