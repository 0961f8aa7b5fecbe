// Values that move to and from memory in one instruction.
#pragma once

#include "detail/portability.hpp"

namespace poisson_gravity::detail {

template <class Real, int Count>
struct alignas(Count * sizeof(Real)) Pack {
    Real values[Count];
};

// The address is a multiple of the pack's size.
template <int Count, class Real>
PG_INLINE Pack<Real, Count> load_pack(const Real* first) {
    return *reinterpret_cast<const Pack<Real, Count>*>(first);
}

template <int Count, class Real>
PG_INLINE void store_pack(Real* first, const Pack<Real, Count>& pack) {
    *reinterpret_cast<Pack<Real, Count>*>(first) = pack;
}

// A GPU starts to load this line into its L2 cache.
PG_INLINE void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

}  // namespace poisson_gravity::detail
