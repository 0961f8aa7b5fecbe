// Convolves by FFTW the grids whose lengths have a prime factor above 13.
#pragma once

#include "CPU_Solver/root/fftw.hpp"
#include "detail/mesh/stored_spectrum.hpp"
#include "detail/ranks/own_slab.hpp"

namespace poisson_gravity::cpu {

// Every plane and line goes through the same FFTW plan, whichever thread or rank takes it. A rank's
// share is some rows of each plane.
template <class Real>
class FftwTransforms {
public:
    FftwTransforms(detail::MemorySpace& space, const detail::GreenFunction& green,
                   const detail::OwnSlab& own, int threads);

    const detail::FftGrid& slab() const { return slab_; }
    Real* values() const { return values_.data(); }
    void convolve();

private:
    using Complex = typename Fftw<Real>::Complex;

    void clear_padding(int z) const;
    void convolve_share();
    void convolve_along_z(int ky, int first_kx, Complex* lines) const;
    Real* plane(int z) const { return values() + z * grid_.plane_size(); }
    Complex* plane_modes(int z) const { return reinterpret_cast<Complex*>(plane(z)); }
    Complex* lines_of(int thread);

    detail::Transposition transposition_;
    detail::FftGrid grid_;
    detail::FftGrid slab_;
    int share_;
    detail::CellRange own_;  // of the ky
    detail::Buffer<Real> values_;
    detail::StoredSpectrum<Real> spectrum_;
    int threads_;
    detail::Buffer<Real> lines_;
    FftwPlan<Real> forward_x_, forward_y_, forward_z_, backward_z_, backward_y_, backward_x_;
};

}  // namespace poisson_gravity::cpu
