// The root grid once it is transformed.
#pragma once

#include "detail/mesh/stored_spectrum.hpp"
#include "detail/numerics/fourier.hpp"

namespace poisson_gravity::gpu {

using detail::Complex;

template <class Real>
struct ModesWork {
    detail::FftGrid grid;
    Complex<Real>* modes;
    detail::SpectrumView<Real> spectrum;
};

// The first rows of each plane hold these ky. An item is such a row, which a warp walks along.
template <class Real>
struct MultiplyModes : ModesWork<Real> {
    static constexpr int parts = 32;

    detail::CellRange ky;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const detail::FftGrid& grid = this->grid;
        const int j = int(item % (ky.end - ky.first));
        const int kz = int(item / (ky.end - ky.first));
        Complex<Real>* __restrict__ row = this->modes + grid.index(0, j, kz) / 2;
        const Real* __restrict__ factors = this->spectrum.row(grid, ky.first + j, kz);
        for (int kx = part; kx < grid.modes(0); kx += parts) row[kx] = row[kx] * factors[kx];
    }
};

}  // namespace poisson_gravity::gpu
