// Every tuning value of the kernels. Times are per patch on an H100, at P = 8 with 5 ghosts.
#pragma once

#include <algorithm>

#ifndef T_DREG
#define T_DREG 48
#endif
#ifndef T_DREG2
#define T_DREG2 80
#endif
#ifndef T_LD
#define T_LD __ldg
#endif
#ifndef T_ST
#define T_ST __stwb
#endif
#ifndef T_PACKS
#define T_PACKS 1
#endif
#ifndef T_PACKS2
#define T_PACKS2 2
#endif
#ifndef T_SPARE
#define T_SPARE 40
#endif

namespace poisson_gravity::gpu::tuning {

inline constexpr int warp_size = 32;
constexpr int whole_warps(int threads) { return (threads + warp_size - 1) / warp_size * warp_size; }

inline constexpr int registers_per_multiprocessor = 65536;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 750
inline constexpr int threads_per_multiprocessor = 1024;
#else
inline constexpr int threads_per_multiprocessor = 1536;  // the least of any other GPU
#endif

// The second argument of __launch_bounds__ that leaves each thread this many registers.
constexpr int resident_blocks(int threads, int registers) {
    const int fitting =
        std::min(registers_per_multiprocessor / registers, int{threads_per_multiprocessor});
    return std::clamp(fitting / whole_warps(threads), 1, 16);
}

template <class Real>
inline constexpr int words = sizeof(Real) / 4;

template <class Real>
constexpr int direct_registers(int n) {
    return (words<Real> == 1 ? T_DREG : T_DREG2) + words<Real> * std::max(0, n - 16);
}


template <class Real>
constexpr int tile_packs(int n) {
    return n != 16 ? words<Real> : words<Real> == 1 ? T_PACKS : T_PACKS2;
}

inline constexpr int tile_spare_registers = T_SPARE;

template <class Real>
inline constexpr int multigrid_extra_registers = words<Real> == 1 ? 0 : 80;

inline constexpr int general_threads = 512;
inline constexpr int kick_threads = 256;

}  // namespace poisson_gravity::gpu::tuning
