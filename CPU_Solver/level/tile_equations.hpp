// The equations of a smoother's tile, as vectors along x. It is compiled for each instruction set.
#pragma once

#include <array>

#include "CPU_Solver/level/tile_plane.hpp"

namespace poisson_gravity::cpu {

// Of an enclosed block. The next class explains the members.
template <int vector_bytes>
struct InsideEquations {
    using V = typename TilePlane<vector_bytes>::Vector;

    PG_INLINE static int end_of_like_rows(int) { return detail::block_side; }
    PG_INLINE static InsideEquations of_own(int, int, int) { return {}; }
    PG_INLINE static InsideEquations of_ends(int, int) { return {}; }
    PG_INLINE static V balanced(const detail::SixNeighbours<V>& around, V right_side) {
        return detail::balanced_inside(around, right_side);
    }
};

// Of any other.
template <int vector_bytes>
class TileEquations {
public:
    using Plane = TilePlane<vector_bytes>;
    using V = typename Plane::Vector;

    struct Cells {
        detail::SixNeighbours<V> weights;
        V gain;

        PG_INLINE V balanced(const detail::SixNeighbours<V>& around, V right_side) const {
            return detail::balanced_by(weights, around, right_side, gain);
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
        for (int z = 0; z < kinds; ++z) {
            for (int y = 0; y < kinds; ++y) find_gain(y, z);
            gather_ends(z);
        }
    }

    // 1 in the cells that the level has, in a plane that is so many blocks away.
    PG_INLINE void mark_present(int z, Plane& plane) const {
#pragma GCC unroll 12
        for (int j = -detail::tile_ghost; j < cells + detail::tile_ghost; ++j)
            plane.set_row(j, present_[1 + z][1 + detail::blocks_to(j)]);
    }

    // The rows from j to before that one have the same equations.
    PG_INLINE int end_of_like_rows(int j) const {
        return kind_of_[0][j + 1] == inner_kind ? last_in_block(1) : j + 1;
    }

    // Of the vector that starts with this cell.
    PG_INLINE Cells of_own(int i, int j, int k) const {
        return from(lines_of(kind_of_[0][j + 1], kind_of_[1][k + 1]),
                    [&](const Line* line) { return load<V>(line->values + i); });
    }

    // Of the vector that starts here in a plane's pairs.
    PG_INLINE Cells of_ends(int first, int k) const {
        return from(ends_[kind_of_[1][k + 1]],
                    [&](const Pairs& pairs) { return load<V>(pairs.data() + first); });
    }

private:
    using Line = typename Plane::Line;
    using Pairs = typename Plane::Pairs;

    struct Weights {
        Line lower, upper, own;
    };

    static constexpr int lanes = Plane::lanes;
    static constexpr int terms = 7;  // the six weights and the gain
    static constexpr int cells = detail::block_side;
    // All rows inside the block have the same equations, so there are five kinds along y or z.
    // Those beyond a wall serve nothing.
    static constexpr int kinds = 5;
    static constexpr int inner_kind = 2;

    PG_INLINE static Cells from(const auto& all, const auto& read) {
        return {
            {read(all[0]), read(all[1]), read(all[2]), read(all[3]), read(all[4]), read(all[5])},
            read(all[6])};
    }

    PG_INLINE std::array<const Weights*, 3> weights_in(int y, int z) const {
        const int step_y = steps_[0][y], step_z = steps_[1][z];
        return {&along_x_[step_z][step_y], &across_[0][y][step_z], &across_[1][z][step_y]};
    }

    PG_INLINE std::array<const Line*, terms> lines_of(int y, int z) const {
        const auto [a, b, c] = weights_in(y, z);
        return {&a->lower, &a->upper, &b->lower, &b->upper, &c->lower, &c->upper, &gain_[z][y]};
    }

    PG_INLINE void find_gain(int y, int z) {
        const std::array along = weights_in(y, z);
        const Line& has = present_[steps_[1][z]][steps_[0][y]];
#pragma omp simd
        for (int x = 0; x < lanes; ++x)
            gain_[z][y][x] = has[x] * detail::inverse_or_zero(along[0]->own[x] + along[1]->own[x] +
                                                              along[2]->own[x]);
    }

    PG_INLINE void gather_ends(int z) {
        for (int j = -1; j <= cells; ++j) {
            const std::array lines = lines_of(kind_of_[0][j + 1], z);
#pragma GCC unroll 7
            for (int term = 0; term < terms; ++term)
                Plane::copy_pair(*lines[term], 0, &ends_[z][term][Plane::pair_of(j)]);
        }
    }

    // Whether the level has cell_at(x), for each cell x of a row that is so many blocks away.
    template <class CellAt>
    PG_INLINE Line by_block(int y, int z, const CellAt& cell_at) const {
        const auto three = int(block_.present >> detail::direction_of(-1, y, z));
        Line has;
#pragma omp simd
        for (int x = 0; x < lanes; ++x) {
            const int cell = cell_at(Plane::cell_in_lane[x]);
            has[x] = (three & (cell < 0 ? 1 : cell < cells ? 2 : 4)) != 0 ? 1 : 0;
        }
        return has;
    }

    PG_INLINE detail::LineWeights weights_of(int axis, int cell, bool has_next) const {
        return detail::line_weights(faces_, block_, axis, cell, has_next);
    }

    // `of(x, has_next)` gives the weights.
    template <class Of>
    PG_INLINE static void choose(Weights& weights, const Line& has_next, const Of& of) {
#pragma omp simd
        for (int x = 0; x < lanes; ++x) {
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
            for (int x = 0; x < cells + 2; ++x) {
                const auto [lower, upper, own] =
                    weights_of(0, Plane::cell_in_lane[x], has_next == 1);
                Weights& to = either[has_next];
                to.lower[x] = lower, to.upper[x] = upper, to.own[x] = own;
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

    PG_INLINE int last_in_block(int axis) const {
        return block_.on_domain_face(detail::face_number(axis, 1)) ? block_.last_cell(axis)
                                                                   : cells - 1;
    }

    template <int Axis>
    PG_INLINE void find_across() {
        const int last = last_in_block(Axis);
        for (int row = -1; row <= cells; ++row)
            kind_of_[Axis - 1][row + 1] = row < 1       ? row + 1
                                          : row < last  ? inner_kind
                                          : row == last ? 3
                                                        : 4;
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
    alignas(64) std::array<Pairs, terms> ends_[kinds];
    int steps_[2][kinds];
    int kind_of_[2][cells + 2];
    const GravityFaces& faces_;
    const detail::Surroundings& block_;
};

}  // namespace poisson_gravity::cpu
