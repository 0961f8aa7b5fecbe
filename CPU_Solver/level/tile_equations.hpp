// The equations of a smoother's tile, as vectors along x. It is compiled for each instruction set.
#pragma once

#include <array>

#include "detail/passes/composite/tile.hpp"

namespace poisson_gravity::cpu {

// Of a block that is not enclosed. A line is a row of the tile, and zeros after it.
template <int Lanes>
class TileEquations {
public:
    using Line = detail::Floats<Lanes>;

    struct Weights {
        Line lower, upper, own;
    };

    struct Row {
        const Weights &x, &y, &z;
        const Line& gain;

        PG_INLINE float balanced(int at, const detail::SixNeighbours& around, float right) const {
            return detail::balanced_by(
                {x.lower[at], x.upper[at], y.lower[at], y.upper[at], z.lower[at], z.upper[at]},
                around, right, gain[at]);
        }
    };

    PG_INLINE TileEquations(const GravityFaces& faces, const detail::Surroundings& block)
        : faces_(faces), block_(block) {
        for (int z = -1; z <= 1; ++z)
            for (int y = -1; y <= 1; ++y)
                present_[z + 1][y + 1] = by_block(y, z, [](int x) { return x; });
        find_along_x();
        find_across<1>();
        find_across<2>();
        for (int z = 0; z < kinds; ++z)
            for (int y = 0; y < kinds; ++y) {
                const Row row = row_of(y, z);
                const Line& has = present_[steps_[1][z]][steps_[0][y]];
#pragma omp simd
                for (int x = 0; x < Lanes; ++x)
                    gain_[z][y][x] = has[x] * detail::inverse_or_zero(row.x.own[x] + row.y.own[x] +
                                                                      row.z.own[x]);
            }
    }

    // 1 in the cells that the level has.
    PG_INLINE const Line& present(int j, int k) const {
        return present_[1 + detail::blocks_to(k)][1 + detail::blocks_to(j)];
    }

    PG_INLINE Row operator()(int j, int k) const {
        return row_of(kind_of_[0][j + 1], kind_of_[1][k + 1]);
    }

private:
    static constexpr int ghost = detail::tile_ghost;
    static constexpr int cells = detail::block_side;
    // All rows inside the block have the same equations, so there are five kinds along y or z.
    // Those beyond a wall serve nothing.
    static constexpr int kinds = 5;

    PG_INLINE Row row_of(int y, int z) const {
        const int step_y = steps_[0][y], step_z = steps_[1][z];
        return {along_x_[step_z][step_y], across_[0][y][step_z], across_[1][z][step_y],
                gain_[z][y]};
    }

    // Whether the level has cell_at(x), for each cell x of a row that is so many blocks away.
    template <class CellAt>
    PG_INLINE Line by_block(int y, int z, const CellAt& cell_at) const {
        const auto three = int(block_.present >> detail::direction_of(-1, y, z));
        Line has;
#pragma omp simd
        for (int x = 0; x < Lanes; ++x) {
            const int cell = cell_at(x - ghost);
            has[x] = (three & (cell < 0 ? 1 : cell < cells ? 2 : 4)) != 0 ? 1 : 0;
        }
        return has;
    }

    PG_INLINE detail::LineWeights weights_of(int axis, int cell, bool has_next) const {
        return detail::line_weights<true>(faces_, block_, axis, cell, has_next);
    }

    // `of(x, has_next)` gives the weights.
    template <class Of>
    PG_INLINE static void choose(Weights& weights, const Line& has_next, const Of& of) {
#pragma omp simd
        for (int x = 0; x < Lanes; ++x) {
            const detail::LineWeights with = of(x, true), without = of(x, false);
            weights.lower[x] = has_next[x] > 0 ? with.lower : without.lower;
            weights.upper[x] = has_next[x] > 0 ? with.upper : without.upper;
            weights.own[x] = has_next[x] > 0 ? with.own : without.own;
        }
    }

    PG_INLINE void find_along_x() {
        std::array<Weights, 2> either{};
        for (int has_next = 0; has_next < 2; ++has_next)
#pragma GCC unroll 10
            for (int i = -1; i <= cells; ++i) {
                const auto [lower, upper, own] = weights_of(0, i, has_next == 1);
                Weights& to = either[has_next];
                to.lower[ghost + i] = lower, to.upper[ghost + i] = upper, to.own[ghost + i] = own;
            }
        for (int z = -1; z <= 1; ++z)
            for (int y = -1; y <= 1; ++y)
                choose(along_x_[z + 1][y + 1],
                       by_block(y, z, [](int cell) { return detail::next_outward(cell); }),
                       [&](int x, bool has_next) {
                           const Weights& of = either[int(has_next)];
                           return detail::LineWeights{of.lower[x], of.upper[x], of.own[x]};
                       });
    }

    template <int Axis>
    PG_INLINE void find_across() {
        const int last = block_.on_domain_face(detail::face_number(Axis, 1))
                             ? block_.last_cell(Axis)
                             : cells - 1;
        for (int row = -1; row <= cells; ++row)
            kind_of_[Axis - 1][row + 1] = row < 1 ? row + 1 : row < last ? 2 : row == last ? 3 : 4;
#pragma GCC unroll 5
        for (int kind = 0; kind < kinds; ++kind) {
            const int row = kind < 3 ? kind - 1 : last + kind - 3;
            const int next = 1 + detail::blocks_to(detail::next_outward(row));
            steps_[Axis - 1][kind] = 1 + detail::blocks_to(row);
            const detail::LineWeights with = weights_of(Axis, row, true),
                                      without = weights_of(Axis, row, false);
            for (int other = 0; other < 3; ++other)
                choose(across_[Axis - 1][kind][other],
                       Axis == 1 ? present_[other][next] : present_[next][other],
                       [&](int, bool has_next) { return has_next ? with : without; });
        }
    }

    // By the blocks, from 0 to 2, that a row lies in along the other axes: z before y.
    alignas(64) Line present_[3][3];
    alignas(64) Weights along_x_[3][3];
    alignas(64) Weights across_[2][kinds][3];  // along y, and along z
    alignas(64) Line gain_[kinds][kinds];
    int steps_[2][kinds];
    int kind_of_[2][cells + 2];
    const GravityFaces& faces_;
    const detail::Surroundings& block_;
};

}  // namespace poisson_gravity::cpu
