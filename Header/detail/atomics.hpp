// Atomic updates, for passes whose parts meet in one value.
#pragma once

#include <atomic>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "detail/portability.hpp"

namespace poisson_gravity::detail {

using Word = unsigned long long;  // the type of CUDA's 64-bit atomics

// Doubles without a sign have the order of their bits, with NaN above infinity.
PG_INLINE void atomic_max_magnitude(double& largest, double value) {
    const double magnitude = std::fabs(value);
#ifdef __CUDA_ARCH__
    if (!(magnitude <= largest))
        atomicMax(reinterpret_cast<Word*>(&largest), Word(__double_as_longlong(magnitude)));
#else
    const std::atomic_ref shared(largest);
    double seen = shared.load(std::memory_order_relaxed);
    while (std::bit_cast<Word>(magnitude) > std::bit_cast<Word>(seen))
        if (shared.compare_exchange_weak(seen, magnitude)) break;
#endif
}

// Returns the first of `count` consecutive numbers.
template <class Integer>
PG_INLINE Integer atomic_take(Integer& next, std::type_identity_t<Integer> count = 1) {
#ifdef __CUDA_ARCH__
    return atomicAdd(&next, count);
#else
    return std::atomic_ref(next).fetch_add(count, std::memory_order_relaxed);
#endif
}

PG_INLINE void atomic_or(std::uint32_t& bits, std::uint32_t more) {
#ifdef __CUDA_ARCH__
    atomicOr(&bits, more);
#else
    std::atomic_ref(bits).fetch_or(more, std::memory_order_relaxed);
#endif
}

// They are compared without their sign, so -1 stands for none so far.
template <class Integer>
PG_INLINE void atomic_keep_least(Integer& least, Integer number) {
    using Bits = std::make_unsigned_t<Integer>;
#ifdef __CUDA_ARCH__
    atomicMin(reinterpret_cast<Bits*>(&least), Bits(number));
#else
    const std::atomic_ref shared(least);
    Integer seen = shared.load(std::memory_order_relaxed);
    while (Bits(number) < Bits(seen))
        if (shared.compare_exchange_weak(seen, number)) break;
#endif
}

}  // namespace poisson_gravity::detail
