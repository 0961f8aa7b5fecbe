// A uniform grid of any shape: into the grid of a convolution, and back out of it.
#pragma once

#include <numbers>

#include "detail/mesh/fft_grid.hpp"
#include "detail/mesh/image_grid.hpp"

namespace poisson_gravity::detail {

template <class Real>
struct GridFields {
    double gravitational_constant = 1;
    double cell_size = 1;  // the least of a cell's widths
    const Real* density = nullptr;
    std::array<std::ptrdiff_t, 3> density_strides{};  // along x, y, z; of either sign
    Real* potential = nullptr;                        // [z][y][x]
    std::array<Real*, 3> acceleration{};              // x, y, z, each likewise; all or none

    PG_INLINE double source_scale() const {
        return 4 * std::numbers::pi * gravitational_constant * cell_size * cell_size;
    }
};

struct GridAxis : ImageAxis {
    double aspect;  // a cell's width, over its least

    // Of a cell of the domain, or of the one beyond either end.
    PG_INLINE int index_of(int cell) const {
        const int index = offset() + cell;
        return index < 0 ? length() - 1 : index == length() ? 0 : index;
    }
};

using GridAxes = std::array<GridAxis, 3>;

// In both passes an item is a row, and its parts take its cells in turn.
template <class Real, class Work, int Parts>
struct GatherGrid {
    static constexpr int parts = Parts;
    GridAxes axes;
    GridFields<Real> fields;
    FftGrid grid;
    Work* values;

    std::size_t items() const { return std::size_t(grid.cells[1]) * grid.cells[2]; }

    PG_INLINE void operator()(std::size_t item, int part) const {
        const auto j = int(item % grid.cells[1]);
        const auto k = int(item / grid.cells[1]);
        const Image<int> y = axes[1].image_at(j);
        const Image<int> z = axes[2].image_at(k);
        const double scale = y.sign * z.sign * fields.source_scale();
        const auto& strides = fields.density_strides;
        const Real* from = fields.density + y.cell * strides[1] + z.cell * strides[2];
        Work* to = values + grid.index(0, j, k);
        const int filled = y.sign * z.sign != 0 ? grid.cells[0] : 0;
        int i = part;
        for (; i < filled; i += parts) {
            const Image<int> x = axes[0].image_at(i);
            to[i] = Work(x.sign * scale * from[x.cell * strides[0]]);
        }
        for (; i < grid.cells[0]; i += parts) to[i] = 0;
    }
};

// The images, and the empty space beyond an open face, are the gradient's ghost cells.
template <class Real, class Work, int Parts>
struct ScatterGrid {
    static constexpr int parts = Parts;
    GridAxes axes;
    GridFields<Real> fields;
    FftGrid grid;
    const Work* values;

    std::size_t items() const { return std::size_t(axes[1].cells) * axes[2].cells; }

    PG_INLINE void operator()(std::size_t item, int part) const {
        const auto j = int(item % axes[1].cells);
        const auto k = int(item / axes[1].cells);
        const auto row = [&](int dy, int dz) {
            return values + grid.index(0, axes[1].index_of(j + dy), axes[2].index_of(k + dz));
        };
        const GridAxis x = axes[0];
        const auto scale_of = [&](int axis) {
            return 0.5 / (fields.cell_size * axes[axis].aspect);
        };
        // A loop for each output, so that the CPU's vectorise.
        const auto store = [&](Real* field, const auto& value) {
            Real* to = field + item * x.cells;
            for (int i = part; i < x.cells; i += parts) to[i] = value(i);
        };
        const auto store_slope = [&](int axis, const Work* below, const Work* above) {
            const double scale = scale_of(axis);
            store(fields.acceleration[axis],
                  [&](int i) { return Real(scale * (below[i] - above[i])); });
        };
        const int first = x.offset();
        const Work* own = row(0, 0);
        store(fields.potential, [&](int i) { return Real(own[first + i]); });
        if (fields.acceleration[0] == nullptr) return;
        const double x_scale = scale_of(0);
        store(fields.acceleration[0], [&](int i) {
            return Real(x_scale * (own[x.index_of(i - 1)] - own[x.index_of(i + 1)]));
        });
        store_slope(1, row(-1, 0) + first, row(1, 0) + first);
        store_slope(2, row(0, -1) + first, row(0, 1) + first);
    }
};

}  // namespace poisson_gravity::detail
