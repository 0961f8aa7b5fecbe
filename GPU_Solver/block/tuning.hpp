// Every tuning value of the kernels. The comparisons are ns per patch on an H100, for real
// patches with P = 8 and 5 ghosts.
#pragma once

#include <algorithm>

#include "detail/chunks.hpp"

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

// Registers per value.
template <class Real>
inline constexpr int words = sizeof(Real) / 4;

// Resident blocks are what hides the loads: 5 in single and 3 in double. One fewer costs 6% and
// 12%, and one more gains nothing. Nor does prefetching later patches, or any cache hint.
template <class Real>
constexpr int direct_registers(int n) {
    return (words<Real> == 1 ? 48 : 80) + words<Real> * std::max(0, n - 16);
}

// Planes of a large cube in shared memory at once: 320 threads, and in single two resident blocks.
inline constexpr int slab_planes = 8;

// Cells along z in a thread's tile. Deeper tiles exchange less but leave fewer warps. In double,
// depth 4 costs sor 16% and mg 5%; in single, depth 16 costs mg 14%.
inline constexpr int tile_depth = 8;

// A single-precision sor tile has room for a whole column of 16: 68 against 76.
template <class Real>
constexpr int sor_tile_depth(int n) {
    return words<Real> == 1 && n == 16 ? 16 : tile_depth;
}

// Beyond the tile's potential and right side. With 32 the kernels spill and gain nothing.
inline constexpr int tile_spare_registers = 40;

// In double, two blocks that do not spill beat three that do: 215 against 229.
template <class Real>
inline constexpr int multigrid_extra_registers = words<Real> == 1 ? 0 : 80;

// With more than 12 warps a thread has 128 registers, so half of a right side in double moves to
// shared memory, in packs of 16 bytes. At P = 16, in ps per own cell, sor takes 457, 460 and 489
// with 6, 8 and 10 packs; a cluster of blocks that park none takes 684.
template <class Real>
constexpr int parked_packs(int threads) {
    return words<Real> == 2 && threads > 12 * warp_size ? 8 : 0;
}

// Rows of tiles in each block of a cluster: as few blocks as hold the cube, evenly filled. At P =
// 32 in double, mg takes 219 ps per own cell in 5 blocks and 284 in 7.
template <class Real>
constexpr int band_rows(int n) {
    using detail::divide_up;
    const int most_threads = words<Real> == 1 ? 512 : 448;
    const std::size_t most_rows = most_threads / (n / 2 * divide_up(n, tile_depth));
    return int(divide_up(n / 2, divide_up(n / 2, most_rows)));
}

// Cells of each thread of a cluster. A prefetch of the gas crowds the L2 cache, and costs up to
// 10%.
inline constexpr int kicked_at_once = 7;

// Clusters that start together also kick together, and then wait for memory. The first ones of a
// batch with so many rounds therefore start this many clock cycles apart, which saves 3%.
inline constexpr int staggered_rounds = 16;
inline constexpr int stagger_cycles = 1300;

// Not tuned: enough warps to cover the latency of global memory.
inline constexpr int general_threads = 512;
inline constexpr int kick_threads = 256;
inline constexpr int pass_threads = 256;

// The composite solve's folds. On the nested problem, 6 resident blocks or 256 threads cost 2%.
// Blocks of one warp, which share no neighbours in L1, cost 3%.
inline constexpr int fold_threads = 128;
inline constexpr int fold_blocks = 5;

// The residual of a level without padding takes two warps for each block, which saves a large solve
// 5% and a small one 7%. Other sizes and 4 or 6 resident blocks cost 2 to 5%, the latter since
// spills go to memory.
inline constexpr int residual_blocks = 5;
inline constexpr int residual_lookahead = 1000;

// A small level has at most so many blocks, which an H100 then holds all at once.
inline constexpr std::size_t small_level = 512;
inline constexpr int small_residual_blocks = 4;
inline constexpr int small_smoother_blocks = 7;

// With 8 or 12 blocks of the smoother, a solve takes 5% or 2% longer. With a warp that keeps a
// whole tile in registers and exchanges by shuffles, it takes 13% longer.
inline constexpr int smoother_blocks = 10;
inline constexpr int smoother_lookahead = 1500;  // a little more than are resident; it saves 2%

}  // namespace poisson_gravity::gpu::tuning
