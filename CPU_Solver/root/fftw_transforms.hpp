// Convolves by FFTW the grids whose lengths have a prime factor above 7.
#pragma once

#include "CPU_Solver/root/fftw.hpp"
#include "detail/mesh/fft_grid.hpp"

namespace poisson_gravity::cpu {

// Every plane and line goes through the same FFTW plan, whichever thread takes it.
template <class Real>
class FftwTransforms {
public:
    // Each plane must then be aligned as the first is. Lines along z are padded in cache.
    static detail::FftGrid laid_out(detail::FftGrid grid) {
        grid.rows = (grid.rows + 7) / 8 * 8;
        grid.planes = grid.cells[2];
        return grid;
    }

    FftwTransforms(detail::MemorySpace& space, const detail::GreenFunction& green, Real* values,
                   int threads);

    void convolve();

private:
    using Complex = typename Fftw<Real>::Complex;

    void clear_padding(int z) const;
    void convolve_along_z(int ky, int first_kx, Complex* lines) const;
    Real* plane(int z) const { return values_ + z * grid_.plane_size(); }
    Complex* plane_modes(int z) const { return reinterpret_cast<Complex*>(plane(z)); }
    Complex* lines_of(int thread);

    detail::FftGrid grid_;
    Real* values_;
    detail::Buffer<Real> spectrum_;
    int threads_;
    detail::Buffer<Real> lines_;
    FftwPlan<Real> forward_x_, forward_y_, forward_z_, backward_z_, backward_y_, backward_x_;
};

}  // namespace poisson_gravity::cpu
