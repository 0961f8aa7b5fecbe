// A rank's part of a spectrum, in the memory and the precision of the side that computes.
#pragma once

#include "detail/mesh/fft_grid.hpp"
#include "detail/mesh/tiling.hpp"

namespace poisson_gravity::detail {

template <class Real>
struct SpectrumView {
    const Real* values;
    int columns;  // it, and the next two, as in SpectrumPart
    int first_ky;
    int rows;

    PG_INLINE const Real* row(const FftGrid& grid, int ky, int kz) const {
        return values +
               (std::size_t(grid.folded(2, kz)) * rows + (grid.folded(1, ky) - first_ky)) * columns;
    }
};

// What whole rows of modes need. Their ky may lie in either half of the transform.
inline SpectrumPart part_for_rows(const FftGrid& grid, CellRange ky) {
    if (ky.first == ky.end) return {};
    const int first = std::min(grid.folded(1, ky.first), grid.folded(1, ky.end - 1));
    const int last = grid.folded(1, std::clamp(grid.length[1] / 2, ky.first, ky.end - 1));
    return {first_modes(grid.modes(0)), first, last + 1 - first};
}

template <class Real>
class StoredSpectrum {
public:
    // fill(buffer) gives it its values.
    StoredSpectrum(MemorySpace& space, const FftGrid& grid, const SpectrumPart& part,
                   const std::function<void(Buffer<Real>&)>& fill)
        : values_(space, part.plane_size() * grid.modes(2)),
          view_{values_.data(), int(part.kx.size()), part.first_ky, part.rows} {
        if (!space.overdrawn() && values_.size() > 0) fill(values_);
    }

    StoredSpectrum(MemorySpace& space, const GreenFunction& green, const SpectrumPart& part)
        : StoredSpectrum(space, green.grid, part, [&](Buffer<Real>& values) {
              const std::vector<double> exact = green.spectrum(part);
              values.assign({exact.begin(), exact.end()});
          }) {}

    const SpectrumView<Real>& view() const { return view_; }

private:
    Buffer<Real> values_;
    SpectrumView<Real> view_;
};

}  // namespace poisson_gravity::detail
