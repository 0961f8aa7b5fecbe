// The two kernels that run any of the passes that the CPU runs too.
#pragma once

#include <cstring>

#include "GPU_Solver/block/block.cuh"
#include "GPU_Solver/block/shapes.cuh"
#include "GPU_Solver/level/launch.hpp"

namespace poisson_gravity::gpu {

template <class Pass>
__global__ __launch_bounds__(tuning::pass_threads) void run_pass(const PassWork<Pass> work) {
    begin_pass();
    const std::size_t thread = std::size_t{blockIdx.x} * tuning::pass_threads + threadIdx.x;
    const std::size_t item = thread / Pass::parts;
    if (item < work.items) work.pass(item, int(thread % Pass::parts));
}

// The value of the lane whose number differs in these bits.
template <class Value>
PG_DEVICE Value exchanged(Value value, int bits) {
    unsigned words[sizeof(Value) / sizeof(unsigned)];
    memcpy(words, &value, sizeof words);
    PG_UNROLL
    for (unsigned& word : words) word = __shfl_xor_sync(whole_warp, word, bits);
    memcpy(static_cast<void*>(&value), words, sizeof words);
    return value;
}

// The first lane gets the values of so many.
template <class Value>
PG_DEVICE void merge_lanes(Value& value, int lanes) {
    PG_UNROLL
    for (int bits = warp_size / 2; bits > 0; bits /= 2)
        if (bits < lanes) value.merge(exchanged(value, bits));
}

// Part 0 gets the values of the parts of two warps. All threads of the block call it, and `room`
// holds a warp's values.
template <class Value>
PG_DEVICE void merge_two_warps(Value& value, int part, Value* room) {
    if (part / warp_size == 1) room[part - warp_size] = value;
    __syncthreads();
    if (part >= warp_size) return;
    value.merge(room[part]);
    merge_lanes(value, warp_size);
}

// A warp takes an item.
template <class Pass>
PG_DEVICE void fold_item(const Pass& pass, std::size_t item) {
    typename Pass::Value value;
#pragma unroll 1
    for (int part = thread_index() % warp_size; part < pass.parts(item); part += warp_size)
        value.merge(pass(item, part));
    merge_lanes(value, pass.parts(item));
    if (thread_index() % warp_size == 0) pass.finish(item, value);
}

template <class Pass>
__global__ __launch_bounds__(tuning::fold_threads,
                             tuning::fold_blocks) void fold_pass(const PassWork<Pass> work) {
    begin_pass();
    const std::size_t item =
        std::size_t{blockIdx.x} * (tuning::fold_threads / warp_size) + threadIdx.x / warp_size;
    if (item < work.items) fold_item(work.pass, item);
}

template <class Pass>
Launch pass_launch() {
    return {address_of(run_pass<Pass>), tuning::pass_threads};
}

template <class Pass>
Launch fold_launch() {
    return {address_of(fold_pass<Pass>), tuning::fold_threads};
}

}  // namespace poisson_gravity::gpu
