#pragma once

#include <optional>

#include "GPU_API/root/cufft_transforms.hpp"
#include "GPU_API/root/sweeps.hpp"

namespace poisson_gravity::gpu {

// Convolves its grid in place: by our own kernel wherever that can take all three lengths. The
// number of ranks changes no bit.
template <class Real>
class Convolution {
public:
    // With a post, all ranks make it together, and all call convolve() with the post's stream.
    Convolution(detail::MemorySpace& space, const detail::GreenFunction& green,
                detail::MessageBuffers* messages = nullptr);

    const detail::Slabs& slabs() const { return slabs_; }
    const detail::FftGrid& grid() const { return grid_; }  // this rank's slab
    Real* values() const { return values_; }
    void convolve(cudaStream_t stream);

    // Null if cuFFT takes the grid.
    const Sweeps<Real>* sweeps() const { return sweeps_ ? &*sweeps_ : nullptr; }

private:
    Convolution(detail::MemorySpace& space, const detail::GreenFunction& green,
                const detail::OwnSlab& own);

    detail::Slabs slabs_;
    detail::FftGrid grid_;
    Real* values_ = nullptr;
    std::optional<Sweeps<Real>> sweeps_;
    std::optional<CufftTransforms<Real>> cufft_;
};

}  // namespace poisson_gravity::gpu
