// Convolves by cuFFT the grids that our own kernel cannot take.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "GPU_Solver/root/modes.hpp"
#include "detail/ranks/own_slab.hpp"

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

// cuFFT's bits depend on the size of a batch. So planes, and then lines along z, go in
// batches whose size depends on the grid alone. A rank's share is some rows of each plane.
template <class Real>
class CufftTransforms {
public:
    CufftTransforms(detail::MemorySpace& space, const detail::GreenFunction& green,
                    const detail::OwnSlab& own);

    const detail::FftGrid& slab() const { return slab_; }
    Real* values() const { return values_.data(); }
    void convolve(cudaStream_t stream);

private:
    std::size_t make_plans();  // returns the size of their work area
    void attach(cudaStream_t stream);
    void transform_planes(const FftPlan& plan, int direction) const;
    void convolve_along_z(detail::CellRange ky) const;

    detail::Transposition transposition_;
    int batch_planes_;
    detail::FftGrid slab_;   // in whole batches
    detail::FftGrid batch_;  // of lines along z
    int share_;
    detail::CellRange own_;  // of the ky
    detail::Buffer<Real> values_;
    detail::Buffer<Real> lines_;  // a batch, unless the share is one as it lies
    detail::StoredSpectrum<Real> spectrum_;
    FftPlan planes_forward_;
    FftPlan along_z_;
    FftPlan planes_backward_;
    detail::Buffer<std::byte> work_area_;
    cudaStream_t stream_ = nullptr;  // that the plans are attached to
};

}  // namespace poisson_gravity::gpu
