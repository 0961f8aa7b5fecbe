// Convolves by cuFFT the grids that our own kernel cannot take.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "GPU_Solver/root/modes.hpp"

namespace poisson_gravity::gpu {

// A cuFFT plan for transforms in place. It allocates no work area of its own.
class FftPlan {
public:
    FftPlan();
    FftPlan(const FftPlan&) = delete;
    FftPlan& operator=(const FftPlan&) = delete;
    ~FftPlan();

    int get() const { return handle_; }

private:
    int handle_ = 0;
};

// The grid has all its padding. Planes that hold nothing else are transformed only along z.
template <class Real>
class CufftTransforms {
public:
    CufftTransforms(detail::MemorySpace& space, const detail::FftGrid& grid);

    void convolve(ModesWork<Real> work, cudaStream_t stream);

private:
    void attach(cudaStream_t stream);

    FftPlan planes_forward_;
    FftPlan along_z_;
    FftPlan planes_backward_;
    detail::Buffer<std::byte> work_area_;
    cudaStream_t stream_ = nullptr;  // that the plans are attached to
};

}  // namespace poisson_gravity::gpu
