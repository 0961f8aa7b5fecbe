// The root grid once it is transformed.
#pragma once

#include "detail/mesh/fft_grid.hpp"
#include "detail/numerics/fourier.hpp"

namespace poisson_gravity::gpu {

using detail::Complex;

template <class Real>
struct ModesWork {
    detail::FftGrid grid;
    Complex<Real>* modes;
    const Real* spectrum;
};

// An item is a row, which a warp walks along.
template <class Real>
struct MultiplyModes : ModesWork<Real> {
    static constexpr int parts = 32;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const detail::FftGrid& grid = this->grid;
        Complex<Real>* __restrict__ row = this->modes + item * grid.pitch;
        const Real* __restrict__ factors =
            this->spectrum + grid.spectrum_row(int(item % grid.rows), int(item / grid.rows));
        for (int kx = part; kx < grid.modes(0); kx += parts) row[kx] = row[kx] * factors[kx];
    }
};

}  // namespace poisson_gravity::gpu
