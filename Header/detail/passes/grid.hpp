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

    // Where the grid holds a cell of the domain, or the one beyond either end.
    PG_INLINE Image<int> find(int cell) const {
        const int index = offset() + cell;
        if (0 <= index && index < span()) return {index, 1};
        const Image<int> image = image_of(cell, cells, lower, upper);
        return {offset() + image.cell, image.sign};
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
        const auto row = [&](int y, int z) { return values + grid.index(0, y, z); };
        const GridAxis x = axes[0];
        const auto scale_of = [&](int axis) {
            return 0.5 / (fields.cell_size * axes[axis].aspect);
        };
        // A loop for each output, so that the CPU's vectorise.
        const auto store = [&](Real* field, const auto& value) {
            Real* to = field + item * x.cells;
            for (int i = part; i < x.cells; i += parts) to[i] = value(i);
        };
        const int first = x.offset(), own_y = axes[1].offset() + j, own_z = axes[2].offset() + k;
        const Work* own = row(own_y, own_z);
        store(fields.potential, [&](int i) { return Real(own[first + i]); });
        if (fields.acceleration[0] == nullptr) return;
        const double x_scale = scale_of(0);
        const auto beyond = [&](int cell) {
            return Work(x.find(cell).sign) * own[x.find(cell).cell];
        };
        const Work before = beyond(-1), after = beyond(x.cells);
        store(fields.acceleration[0], [&](int i) {
            return Real(x_scale * ((i > 0 ? own[first + i - 1] : before) -
                                   (i + 1 < x.cells ? own[first + i + 1] : after)));
        });
        const auto store_slope = [&](int axis, int cell, const auto& row_at) {
            const Image<int> lower = axes[axis].find(cell - 1), upper = axes[axis].find(cell + 1);
            const Work *below = row_at(lower.cell) + first, *above = row_at(upper.cell) + first;
            const double scale = scale_of(axis);
            store(fields.acceleration[axis], [&](int i) {
                return Real(scale * (Work(lower.sign) * below[i] - Work(upper.sign) * above[i]));
            });
        };
        store_slope(1, j, [&](int y) { return row(y, own_z); });
        store_slope(2, k, [&](int z) { return row(own_y, z); });
    }
};

}  // namespace poisson_gravity::detail
