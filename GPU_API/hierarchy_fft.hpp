#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "detail/hierarchy/root.hpp"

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

// Convolves the root grid in place. Only the planes that hold the source are transformed along x
// and y.
template <class Real>
class RootConvolution {
public:
    explicit RootConvolution(const detail::RootGrid& grid);

    int planes() const { return grid_.length[2]; }
    std::size_t work_bytes() const { return work_bytes_; }
    void attach(std::byte* work_area, cudaStream_t stream);
    void enqueue(Real* values, const Real* spectrum) const;

private:
    detail::RootGrid grid_;
    FftPlan planes_forward_;
    FftPlan along_z_;
    FftPlan planes_backward_;
    std::size_t work_bytes_ = 0;
    cudaStream_t stream_ = nullptr;
};

}  // namespace poisson_gravity::gpu
