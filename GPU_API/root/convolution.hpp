#pragma once

#include <optional>

#include "GPU_API/root/cufft_transforms.hpp"
#include "GPU_API/root/sweeps.hpp"

namespace poisson_gravity::gpu {

// Convolves its grid in place: by our own kernel wherever that can take all three lengths.
template <class Real>
class Convolution {
public:
    Convolution(detail::MemorySpace& space, const detail::GreenFunction& green);

    const detail::FftGrid& grid() const { return grid_; }
    Real* values() const { return values_.data(); }
    void convolve(cudaStream_t stream);

private:
    detail::FftGrid grid_;
    std::optional<Sweeps<Real>> sweeps_;
    std::optional<CufftTransforms<Real>> cufft_;
    detail::Buffer<Real> values_;
    detail::Buffer<Real> spectrum_;
};

}  // namespace poisson_gravity::gpu
