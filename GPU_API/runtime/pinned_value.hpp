#pragma once

#include "poisson_gravity/array.hpp"

namespace poisson_gravity::gpu {

// One value that the host and kernels both reach. It starts as T{}.
template <class T>
class PinnedValue {
public:
    explicit PinnedValue(int device) : array_(1, Placement::pinned, device) { *get() = {}; }

    T* get() { return array_.data(); }

private:
    Array<T> array_;
};

}  // namespace poisson_gravity::gpu
