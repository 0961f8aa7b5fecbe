// The norms of residual and potential that the stopping rules need, reduced over a block.
#pragma once

#include "GPU_Solver/block/block.cuh"

namespace poisson_gravity::gpu {

// The largest magnitude seen. Of a double it keeps the upper word, which orders the same way and
// costs one single-precision instruction.
template <class Real>
struct Largest {
    float word = 0;

    // Unlike fmaxf, this keeps a NaN.
    PG_DEVICE void add(float value) {
#if __CUDA_ARCH__ >= 800
        asm("max.NaN.f32 %0, %0, %1;" : "+f"(word) : "f"(fabsf(value)));
#else
        word = __int_as_float(max(__float_as_int(word), __float_as_int(value) & 0x7fffffff));
#endif
    }
    PG_DEVICE void add(double value) { add(__int_as_float(__double2hiint(value))); }

    PG_DEVICE void combine_in_warp() {
#if __CUDA_ARCH__ >= 800
        word = __uint_as_float(__reduce_max_sync(whole_warp, __float_as_uint(word)));
#else
        for (int distance = warp_size / 2; distance > 0; distance /= 2)
            add(__shfl_xor_sync(whole_warp, word, distance));
#endif
    }

    PG_DEVICE Real value() const {
        if constexpr (sizeof(Real) == sizeof(float))
            return word;
        else
            return __hiloint2double(__float_as_int(word), 0);
    }
};

// The sum of magnitudes, in a fixed order.
template <class Real>
struct Total {
    Real sum = 0;

    PG_DEVICE void add(Real value) { sum += fabs(value); }

    PG_DEVICE void combine_in_warp() {
        for (int distance = warp_size / 2; distance > 0; distance /= 2)
            sum += __shfl_xor_sync(whole_warp, sum, distance);
    }

    PG_DEVICE Real value() const { return sum; }
};

template <class Norm>
struct alignas(2 * sizeof(Norm)) Norms {
    Norm residual;
    Norm potential;

    template <class Real>
    PG_DEVICE void add(Real cell_residual, Real cell_potential) {
        residual.add(cell_residual);
        potential.add(cell_potential);
    }

    PG_DEVICE void combine_in_warp() {
        residual.combine_in_warp();
        potential.combine_in_warp();
    }
};

struct NoNorms {
    template <class Real>
    PG_DEVICE void add(Real, Real) {}
};

// Gives every thread the block's norms. It is a barrier, and two calls need another between them.
template <int Threads, class Norm>
PG_DEVICE Norms<Norm> combine_in_block(Norms<Norm> norms) {
    static_assert(Threads % warp_size == 0);
    __shared__ __align__(16) std::byte storage[Threads / warp_size * sizeof(norms)];
    auto* of_warp = reinterpret_cast<Norms<Norm>*>(storage);
    const int lane = thread_index() % warp_size;

    norms.combine_in_warp();
    if (lane == 0) of_warp[thread_index() / warp_size] = norms;
    __syncthreads();
    norms = lane < Threads / warp_size ? of_warp[lane] : Norms<Norm>{};
    norms.combine_in_warp();
    return norms;
}

// The barriers of a relaxation whose patch lies in one block. See iterations.cuh.
template <int Threads>
struct InOneBlock {
    template <int colour>
    PG_DEVICE static void sync() {
        __syncthreads();
    }

    template <class Norm>
    PG_DEVICE static Norms<Norm> combine(Norms<Norm> norms) {
        return combine_in_block<Threads>(norms);
    }
};

}  // namespace poisson_gravity::gpu
