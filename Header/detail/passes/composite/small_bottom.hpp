// A small bottom, solved by products with the eigenvectors along each axis. That is more arithmetic
// than an FFT, but a GPU waits for three short kernels instead of seven.
#pragma once

#include "detail/mesh/fft_line.hpp"
#include "detail/passes/composite/tile.hpp"
#include "detail/passes/composite/transforms.hpp"

namespace poisson_gravity::detail {

// Of the second difference along an axis. Beyond the axis's cells they hold zeros.
struct AxisModes {
    static constexpr int side = 32;
    using Matrix = std::array<Floats<side>, side>;

    Matrix to_modes;    // [cell][mode]
    Matrix from_modes;  // [mode][cell]
    std::array<float, side> eigenvalues;
};

// The ways there and back take the planes across z, and `both` those across y in between.
struct SolveSmallBottom {
    static constexpr int side = AxisModes::side;
    static constexpr int rows_at_once = 4;
    static constexpr int threads = side * side / rows_at_once;
    static constexpr int registers = 128;
    using Matrix = AxisModes::Matrix;
    struct Shared {
        Matrix plane, first, second, between;
    };

    FullLevel level;
    ImageAxes axes;
    const AxisModes* along;  // each axis
    const float* residual;
    Matrix* modes;  // [z]
    float* correction;
    Way way;

    std::size_t items() const {
        if (way == Way::back) return level.grid.extent[2] * block_side;
        return axes[way == Way::there ? 2 : 1].cells;
    }

    template <class Team>
    PG_INLINE void run(const Team& team, Shared& shared, std::size_t item) const {
        if (way == Way::there) there(team, shared, int(item));
        if (way == Way::both) solve_along_z(team, shared, int(item));
        if (way == Way::back) back(team, shared, int(item) - level.origin[2]);
    }

private:
    template <class Team>
    PG_INLINE void there(const Team& team, Shared& shared, int k) const {
        load(team, shared, along[1].to_modes, along[0].to_modes, [&](int j, int i) {
            return i < axes[0].cells && j < axes[1].cells ? residual[level.index_of(i, j, k)] : 0;
        });
        transform_plane(team, shared, modes[k]);
    }

    template <class Team>
    PG_INLINE void solve_along_z(const Team& team, Shared& shared, int y) const {
        const int planes = axes[2].cells;
        load(team, shared, along[2].to_modes, along[2].from_modes,
             [&](int k, int x) { return k < planes ? modes[k][y][x] : 0; });
        multiply(team, shared.first, shared.plane, [&](int z, int x, float value) {
            const float eigenvalue =
                along[0].eigenvalues[x] + along[1].eigenvalues[y] + along[2].eigenvalues[z];
            shared.between[z][x] = -value * inverse_or_zero(-eigenvalue);
        });
        multiply(team, shared.second, shared.between, [&](int k, int x, float value) {
            if (k < planes) modes[k][y][x] = value;
        });
    }

    // The level's blocks may reach beyond the domain, where they take its images.
    template <class Team>
    PG_INLINE void back(const Team& team, Shared& shared, int k) const {
        const Image<int> z = axes[2].image_at(k);
        load(team, shared, along[1].from_modes, along[0].from_modes,
             [&](int y, int x) { return modes[z.cell][y][x]; });
        transform_plane(team, shared, shared.plane);
        const int width = int(level.grid.extent[0]) * block_side;
        const int height = int(level.grid.extent[1]) * block_side;
        each_run(team, [&](int first_row, int column) {
            for (int i = column - level.origin[0]; i + level.origin[0] < width; i += side)
                for (int j = first_row - level.origin[1]; j + level.origin[1] < height; j += side) {
                    const Image<int> x = axes[0].image_at(i);
                    float* first = correction + level.index_of(i, j, k);
                    PG_UNROLL
                    for (int row = 0; row < rows_at_once; ++row) {
                        const Image<int> y = axes[1].image_at(j + row);
                        first[cell_index(0, row, 0)] =
                            float(x.sign * y.sign * z.sign) * shared.plane[y.cell][x.cell];
                    }
                }
        });
    }

    // Calls visit(first_row, column) for each run of rows.
    template <class Team, class Visit>
    PG_INLINE static void each_run(const Team& team, const Visit& visit) {
        team.template each_spot<threads>(
            [&](int spot) { visit(spot / side * rows_at_once, spot % side); });
    }

    template <class Team, class At>
    PG_INLINE static void load(const Team& team, Shared& shared, const Matrix& first,
                               const Matrix& second, const At& value_at) {
        each_run(team, [&](int first_row, int column) {
            std::array<float, 3> loaded[rows_at_once];
            PG_UNROLL
            for (int row = 0; row < rows_at_once; ++row)
                loaded[row] = {value_at(first_row + row, column), first[first_row + row][column],
                               second[first_row + row][column]};
            PG_UNROLL
            for (int row = 0; row < rows_at_once; ++row) {
                shared.plane[first_row + row][column] = loaded[row][0];
                shared.first[first_row + row][column] = loaded[row][1];
                shared.second[first_row + row][column] = loaded[row][2];
            }
        });
        team.sync();
    }

    // Each product also transposes the plane.
    template <class Team>
    PG_INLINE static void transform_plane(const Team& team, Shared& shared, Matrix& to) {
        multiply(team, shared.plane, shared.first,
                 [&](int row, int column, float value) { shared.between[row][column] = value; });
        multiply(team, shared.between, shared.second,
                 [&](int row, int column, float value) { to[row][column] = value; });
    }

    // The transpose of `left`, times `right`. Calls store(row, column, value).
    template <class Team, class Store>
    PG_INLINE static void multiply(const Team& team, const Matrix& left, const Matrix& right,
                                   const Store& store) {
        each_run(team, [&](int first_row, int column) {
            float sums[rows_at_once]{};
            PG_UNROLL
            for (int term = 0; term < side; ++term) {
                const auto factors = load_pack<rows_at_once>(&left[term].values[first_row]);
                PG_UNROLL
                for (int row = 0; row < rows_at_once; ++row)
                    sums[row] += factors.values[row] * right[term][column];
            }
            PG_UNROLL
            for (int row = 0; row < rows_at_once; ++row) store(first_row + row, column, sums[row]);
        });
        team.sync();
    }
};

}  // namespace poisson_gravity::detail
