// Lets one definition of a formula compile for the CPU and the GPU.
#pragma once

#ifdef __CUDACC__
#define PG_INLINE __host__ __device__ __forceinline__
#else
#define PG_INLINE inline __attribute__((always_inline))
#endif

// A GPU keeps an array in registers only if every index is a constant.
#ifdef __CUDA_ARCH__
#define PG_UNROLL _Pragma("unroll")
#define PG_NO_UNROLL _Pragma("unroll 1")
#else
#define PG_UNROLL
#define PG_NO_UNROLL
#endif

// For the loops that the CPU too must unroll.
#ifdef __CUDACC__
#define PG_UNROLL_ANYWHERE PG_UNROLL
#else
#define PG_UNROLL_ANYWHERE _Pragma("GCC unroll 16")
#endif

// For a lambda of a hot loop, which g++ may leave out of line even in a flattened function.
#define PG_INLINED __attribute__((always_inline))
