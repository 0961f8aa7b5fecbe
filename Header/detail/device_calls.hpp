// What a plan asks of the GPU backend besides its solver.
#pragma once

#include <span>

#include "detail/array_span.hpp"
#include "poisson_gravity/options.hpp"

namespace poisson_gravity::detail {

// How often this thread has waited for one.
inline thread_local std::size_t waits_for_gpu = 0;

// Throws unless the plan's GPU can reach both ends of each array. A kernel that cannot would end
// the use of that GPU for the whole process. It enqueues nothing and waits for nothing.
void require_on_device(std::span<const ArraySpan> arrays, const Execution& execution);

// Sets every bit, which makes NaN of a real number and -1 of an integer. It returns when that is
// done, and joins no capture.
void fill_with_nan(void* on_device, std::size_t bytes, int device);

// Calls release(what) with the device current. Otherwise CUDA would open GPU 0 for it.
void release_on_device(int device, void (*release)(void*), void* what) noexcept;

}  // namespace poisson_gravity::detail
