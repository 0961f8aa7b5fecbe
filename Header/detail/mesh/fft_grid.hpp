// The grid of a convolution, which each backend does by FFT.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <numeric>
#include <vector>

#include "detail/mesh/buffer.hpp"
#include "detail/portability.hpp"

namespace poisson_gravity::detail {

// How the cells along an axis continue beyond their first, or beyond their last. The transform of a
// folded axis is a cosine or sine transform, whose line is half of the period.
enum class Fold { none, even, odd, even_at_end };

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
    std::array<int, 3> length;  // the period of the convolution
    // Those in memory. A backend that pads a line on chip needs only the source's along that axis.
    int rows;
    int planes;
    int pitch;  // of the rows, in modes
    std::array<Fold, 3> folds{};

    PG_INLINE int line(int axis) const {
        return folds[axis] == Fold::none ? length[axis] : length[axis] / 2;
    }
    bool is_folded() const { return folds != std::array<Fold, 3>{}; }
    PG_INLINE int row_modes() const { return line(0) / 2 + 1; }

    PG_INLINE int modes(int axis) const { return length[axis] / 2 + 1; }
    PG_INLINE std::size_t row_size() const { return 2 * std::size_t(pitch); }
    PG_INLINE std::size_t plane_size() const { return row_size() * rows; }
    PG_INLINE std::size_t size() const { return plane_size() * planes; }

    double normalisation() const { return 1 / (double(length[0]) * length[1] * length[2]); }

    PG_INLINE std::size_t index(std::size_t i, std::size_t j, std::size_t k) const {
        return k * plane_size() + j * row_size() + i;
    }

    // The spectrum is real, and even along each axis, so one octant of it is stored.
    PG_INLINE int folded(int axis, int mode) const { return std::min(mode, length[axis] - mode); }
    // Where that holds a mode of a line's transform. A sine's count down from the line's length.
    PG_INLINE int wave_of(int axis, int mode) const {
        return folded(axis, folds[axis] == Fold::odd ? line(axis) - mode : mode);
    }
    std::size_t spectrum_size() const {
        return std::size_t(is_folded() ? 2 * row_modes() : modes(0)) * modes(1) * modes(2);
    }
};

inline FftGrid padded_grid(const std::array<int, 3>& cells, const std::array<int, 3>& length,
                           const std::array<Fold, 3>& folds = {}) {
    FftGrid grid{cells, length, 0, 0, 0, folds};
    grid.rows = grid.line(1);
    grid.planes = grid.line(2);
    grid.pitch = grid.row_modes();
    return grid;
}

// Some lines along z of a spectrum's octant. Their values are [kz][ky][kx].
struct SpectrumPart {
    std::vector<int> kx;
    int first_ky;
    int rows;

    std::size_t plane_size() const { return kx.size() * rows; }
};

inline std::vector<int> first_modes(int count) {
    std::vector<int> modes(count);
    std::iota(modes.begin(), modes.end(), 0);
    return modes;
}

// A part of a spectrum that is a sum of terms, each a product of one factor for each axis, or else
// the inverse of such a sum.
struct SpectrumFactors {
    static constexpr int group = 4;  // of modes, whose factors lie side by side

    struct Shape {
        int columns, rows, planes;
        int terms;
        int constant_column = -1;  // in the first row, if the constant mode has a value of its own
        double constant = 0;
        double numerator = 0;  // over the sum, unless it is 0

        PG_INLINE std::size_t index(int mode, int term) const {
            return (std::size_t(mode / group) * terms + term) * group + mode % group;
        }
    } shape;
    std::array<std::vector<double>, 3> along;  // in whole groups

    // factor(at, term) is that of a column, a row or a plane of the part.
    template <class Factor>
    void fill(int axis, const Factor& factor) {
        const int count = std::array{shape.columns, shape.rows, shape.planes}[axis];
        along[axis].resize(shape.index(count + group - 1, 0) + std::size_t(shape.terms) * group);
        for (int term = 0; term < shape.terms; ++term)
            for (int at = 0; at < count; ++at)
                along[axis][shape.index(at, term)] = factor(at, term);
    }

    // -1 if the part lacks the constant mode.
    static int constant_column_of(const SpectrumPart& part) {
        const auto zero = std::ranges::find(part.kx, 0);
        return zero != part.kx.end() && part.first_ky == 0 ? int(zero - part.kx.begin()) : -1;
    }
};

// What a backend convolves with. The spectrum turns the modes of K h^2 rho into those of the
// potential, normalisation included. It is costly, so it is asked for once there is room for it.
// A value has the same bits in whichever part it is asked for.
struct GreenFunction {
    FftGrid grid;
    std::function<std::vector<double>(const SpectrumPart&)> spectrum;
    std::function<SpectrumFactors(const SpectrumPart&)> factors{};  // of the same, if it has such
};

}  // namespace poisson_gravity::detail
