// The grid of a convolution, which each backend does by FFT.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <vector>

#include "detail/mesh/buffer.hpp"
#include "detail/portability.hpp"

namespace poisson_gravity::detail {

// The source fills the low corner of the grid, and the result replaces it. The rest counts as
// zeros, whatever it holds. The transforms are in place, so a row has room for its complex modes.
// One plane:
//
//          <- cells[0] ->
//          <-------- length[0] ------->
//          <--------- row_size ---------->
//        ^ +-------------+-------------+--+ ^
//        | |   source    |             |  | | cells[1]
//   rows | +-------------+    zeros    |  | v
//        v +---------------------------+--+
struct FftGrid {
    std::array<int, 3> cells;   // of the source
    std::array<int, 3> length;  // of the transforms
    // Those in memory. A backend that pads a line on chip needs only the source's along that axis.
    int rows;
    int planes;
    int pitch;  // of the rows, in modes

    PG_INLINE int modes(int axis) const { return length[axis] / 2 + 1; }
    PG_INLINE std::size_t row_size() const { return 2 * std::size_t(pitch); }
    PG_INLINE std::size_t plane_size() const { return row_size() * rows; }
    PG_INLINE std::size_t size() const { return plane_size() * planes; }

    double normalisation() const { return 1 / (double(length[0]) * length[1] * length[2]); }

    PG_INLINE std::size_t index(std::size_t i, std::size_t j, std::size_t k) const {
        return k * plane_size() + j * row_size() + i;
    }

    // The spectrum is real, and even along each axis, so one octant of it is stored.
    PG_INLINE std::size_t spectrum_size() const {
        return std::size_t(modes(0)) * modes(1) * modes(2);
    }
    PG_INLINE std::size_t spectrum_row(int ky, int kz) const {
        return (std::size_t(std::min(kz, length[2] - kz)) * modes(1) +
                std::min(ky, length[1] - ky)) *
               modes(0);
    }
};

inline FftGrid padded_grid(const std::array<int, 3>& cells, const std::array<int, 3>& length) {
    return {cells, length, length[1], length[2], length[0] / 2 + 1};
}

// What a backend convolves with. The spectrum turns the modes of K h^2 rho into those of the
// potential, normalisation included. It is costly, so it is asked for once there is room for it.
struct GreenFunction {
    FftGrid grid;
    std::function<std::vector<double>()> spectrum;
};

template <class Real>
Buffer<Real> spectrum_in(MemorySpace& space, const GreenFunction& green) {
    Buffer<Real> spectrum(space, green.grid.spectrum_size());
    if (space.overdrawn()) return spectrum;
    const std::vector<double> exact = green.spectrum();
    spectrum.assign({exact.begin(), exact.end()});
    return spectrum;
}

}  // namespace poisson_gravity::detail
