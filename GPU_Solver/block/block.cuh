// What the threads of a block do together.
#pragma once

#include <climits>
#include <cstddef>

#include "GPU_Solver/block/tuning.hpp"
#include "detail/pack.hpp"

#define PG_DEVICE __device__ __forceinline__

namespace poisson_gravity::gpu {

using detail::Pack;
using tuning::warp_size;
inline constexpr unsigned whole_warp = 0xffffffff;

// The mask tells the compiler the range, which makes divisions and addresses cheaper.
PG_DEVICE int thread_index() { return static_cast<int>(threadIdx.x & 1023); }

// The block's place in a cluster of this size.
template <int Blocks>
PG_DEVICE int block_rank() {
    return static_cast<int>(blockIdx.x % Blocks);
}

PG_DEVICE int multiprocessors() {
    int count = 0;
    asm("mov.u32 %0, %%nsmid;" : "=r"(count));
    return count;
}

// A kernel that may start before the previous one ends calls this first. See Launch::starts_early.
PG_DEVICE void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

PG_DEVICE void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// The launch of the next kernel overlaps a small one. Beside a large one, its blocks would wait on
// the first multiprocessors to have room, and then crowd them.
PG_DEVICE void begin_pass() {
    wait_for_previous_kernel();
    if (int(gridDim.x) <= multiprocessors()) let_next_kernel_start();
}

// The compiler would drop a load that nothing depends on.
PG_DEVICE void depend_on(int value) {
    if (value == INT_MIN) __nanosleep(0);
}

// A warp brings it into the L1 cache, whose misses would otherwise follow one another.
template <class T>
PG_DEVICE void touch(const T& object) {
    constexpr int words_in_sector = 8;
    const int word = thread_index() % warp_size * words_in_sector;
    if (word < int(sizeof(T) / sizeof(int))) depend_on(reinterpret_cast<const int*>(&object)[word]);
}

// The same small index, but new to the compiler. What depends on it is then recomputed where it is
// used, not hoisted out of the enclosing loop into registers that a kernel cannot spare.
PG_DEVICE int unhoisted(int index) {
    asm volatile("" : "+r"(index));
    return index & 1023;
}

// Likewise.
PG_DEVICE unsigned unhoisted_block() {
    unsigned block = blockIdx.x;
    asm volatile("" : "+r"(block));
    return block;
}

template <class Storage>
PG_DEVICE Storage& shared_storage() {
    extern __shared__ __align__(16) std::byte dynamic_shared[];
    return *reinterpret_cast<Storage*>(dynamic_shared);
}

// Shares 0...count-1 among the threads of a block, or of a cluster. With a constant count it
// unrolls, which puts all the loads of a thread in flight at once.
template <int Threads, int Blocks = 1, class Visit>
PG_DEVICE void for_each_index(int count, Visit visit) {
    constexpr int stride = Threads * Blocks;
    const auto thread = [] { return block_rank<Blocks>() * Threads + thread_index(); };
#pragma unroll 8
    for (int first = 0; first < count; first += stride)
        if (first + stride <= count || first + thread() < count) visit(first + thread());
}

// The blocks of a cluster, whose size divides the side, each take consecutive planes.
template <int Threads, int Blocks = 1, class Visit>
PG_DEVICE void for_each_cell(int side, Visit visit) {
    const int share = side * side * side / Blocks;
    const int first = block_rank<Blocks>() * share;
#pragma unroll 2
    for (int index = first + thread_index(); index < first + share; index += Threads)
        visit(index % side, index / side % side, index / (side * side));
}

template <int Threads, class Visit>
PG_DEVICE void for_each_column(int side, Visit visit) {
    for (int index = thread_index(); index < side * side; index += Threads)
        visit(index % side, index / side);
}

template <int Threads, int Blocks = 1, class Real>
PG_DEVICE void prefetch_to_l2(const Real* values, int count) {
    for_each_index<Threads, Blocks>((count * int(sizeof(Real)) + 127) / 128, [&](int line) {
        detail::prefetch(values + line * (128 / sizeof(Real)));
    });
}

// One thread's request for them all, from Hopper on. Both ends are multiples of 16 bytes.
template <class Real>
PG_DEVICE void prefetch_at_once([[maybe_unused]] const Real* values, [[maybe_unused]] int count) {
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(values),
                 "r"(count * int(sizeof(Real))));
#endif
}

}  // namespace poisson_gravity::gpu
