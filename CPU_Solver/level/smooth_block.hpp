// The composite solve's smoother in the order that suits a CPU: a row of the tile is a vector, and
// the interpolation goes an axis at a time. It is compiled for each instruction set.
#pragma once

#include <array>

#include "detail/passes/composite/smoother.hpp"

namespace poisson_gravity::cpu {

template <bool Enclosed>
class BlockSmoother {
public:
    PG_INLINE BlockSmoother(const detail::SmoothCorrection& pass, const detail::Surroundings& block)
        : pass_(pass), block_(block) {}

    PG_INLINE void run() {
        load_equations();
        interpolate();
        for (int step = 0; step < detail::smoothing_steps; ++step) relax(step);
        store(cubes_[detail::smoothing_steps % 2]);
    }

private:
    static constexpr int side = detail::tile_side;
    static constexpr int ghost = detail::tile_ghost;
    static constexpr int cells = detail::block_side;
    static constexpr int coarse_side = detail::coarse_tile_side;
    static constexpr int lanes = 16;  // a row, and zeros after it
    using Line = detail::Floats<lanes>;
    using Cube = std::array<float, side * side * lanes>;

    PG_INLINE static constexpr int row_number(int j, int k) {
        return j + ghost + side * (k + ghost);
    }

    // All rows inside the block have the same equations, so there are five kinds along y or z.
    // Those beyond a wall serve nothing.
    static constexpr int kinds = 5;
    PG_INLINE int last_row(int axis) const {
        return block_.on_domain_face(detail::face_number(axis, 1)) ? block_.last_cell(axis)
                                                                   : cells - 1;
    }
    PG_INLINE int row_of_kind(int axis, int kind) const {
        return kind < 3 ? kind - 1 : last_row(axis) + kind - 3;
    }
    PG_INLINE int kind_of(int axis, int row) const {
        if (Enclosed) return 0;
        return row < 1 ? row + 1 : row < last_row(axis) ? 2 : row == last_row(axis) ? 3 : 4;
    }

    // Calls visit(j, k) for the own rows and, with a `ring` of 1, for the rows beside them.
    template <class Visit>
    PG_INLINE static void for_each_row(int ring, const Visit& visit) {
        for (int k = -ring; k < cells + ring; ++k) {
            const int beside = detail::blocks_to(k) == 0 ? ring : 0;
            for (int j = -beside; j < cells + beside; ++j) visit(j, k);
        }
    }

    PG_INLINE void load_equations() {
        for_each_row(1, [&](int j, int k) {
            Line& right_side = right_sides_[row_number(j, k)];
            right_side = {};
            detail::load_right_side<Enclosed>(pass_.stack, block_, j, k, right_side);
        });
        for (int z = 0; z < kinds; ++z)
            for (int y = 0; y < kinds; ++y) {
                const int j = row_of_kind(1, y), k = row_of_kind(2, z);
                if (pass_.stack.level.shape.is_padded)
                    equations_[z][y].template find<true>(pass_.stack.faces, block_, j, k);
                else
                    equations_[z][y].template find<false>(pass_.stack.faces, block_, j, k);
            }
        for (int line = 0; line < cells * cells && block_.has_leaves(); ++line)
            __builtin_prefetch(potential() + line * cells, 1, 2);
    }

    // What each cell of a coarse row gives to the cells of a fine one.
    static constexpr std::array<Line, coarse_side> shares_along_x() {
        const auto rule = detail::correction_rule();
        std::array<Line, coarse_side> shares{};
        for (int x = 0; x < side; ++x) {
            const detail::CoarseCells from = detail::parents_of(x - ghost);
            shares[from.near][x] = rule.near_weight;
            shares[from.parent][x] = rule.parent_weight;
            shares[from.far][x] = rule.far_weight;
        }
        return shares;
    }

    // 1 in the cells that the level has, of a row that is so many blocks away along y and z.
    PG_INLINE Line presence(int y, int z) const {
        Line present;
        const auto has = [&](int x) {
            return block_.has(detail::direction_of(x, y, z)) ? 1.0F : 0;
        };
        const float below = has(-1), own = has(0), above = has(1);
#pragma omp simd
        for (int x = 0; x < lanes; ++x)
            present[x] = x < ghost ? below : x < ghost + cells ? own : above;
        return present;
    }

    PG_INLINE void interpolate() {
        const auto rule = detail::correction_rule();
        constexpr std::array shares = shares_along_x();
        alignas(64) Line along_y[coarse_side][side];
        for (int k = 0; k < coarse_side; ++k) {
            alignas(64) Line along_x[coarse_side];
            for (int j = 0; j < coarse_side; ++j) {
                const detail::CoarseRow coarse =
                    detail::coarse_row<Enclosed>(pass_.stack, block_, j, k);
                Line sum{};
                for (int i = 0; i < coarse_side; ++i)
#pragma omp simd
                    for (int x = 0; x < lanes; ++x) sum[x] += coarse[i] * shares[i][x];
                along_x[j] = sum;
            }
            for (int j = 0; j < side; ++j) {
                const detail::CoarseCells y = detail::parents_of(j - ghost);
#pragma omp simd
                for (int x = 0; x < lanes; ++x)
                    along_y[k][j][x] =
                        rule(along_x[y.near][x], along_x[y.parent][x], along_x[y.far][x]);
            }
        }
        for (int k = -ghost; k < cells + ghost; ++k) {
            const detail::CoarseCells z = detail::parents_of(k);
            const int coord = detail::blocks_to(k);
            const std::array present{presence(-1, coord), presence(0, coord), presence(1, coord)};
            for (int j = 0; j < side; ++j) {
                const int first = row_number(j - ghost, k) * lanes;
                const Line& mask = present[1 + detail::blocks_to(j - ghost)];
#pragma omp simd
                for (int x = 0; x < lanes; ++x) {
                    const float value =
                        rule(along_y[z.near][j][x], along_y[z.parent][j][x], along_y[z.far][j][x]);
                    cubes_[0][first + x] = cubes_[1][first + x] =
                        Enclosed ? value : value * mask[x];
                }
            }
        }
    }

    PG_INLINE void relax(int step) {
        Line weights{};
        for (int x = 1; x < side - 1; ++x) weights[x] = detail::step_weight(step);
        for_each_row(step + 1 < detail::smoothing_steps ? 1 : 0, [&](int j, int k) {
            const float* from = &cubes_[step % 2][row_number(j, k) * lanes];
            float* to = &cubes_[1 - step % 2][row_number(j, k) * lanes];
            const Line& right_side = right_sides_[row_number(j, k)];
            const auto& equations = equations_[kind_of(2, k)][kind_of(1, j)];
#pragma omp simd
            for (int x = 0; x < lanes; ++x)
                to[x] = relax_cell(from + x, x, equations, right_side[x], weights[x]);
        });
    }

    PG_INLINE static float relax_cell(const float* cell, int x,
                                      const detail::RowEquations<Enclosed, lanes>& equations,
                                      float right_side, float weight) {
        const detail::SixNeighbours around{
            cell[-1], cell[1], cell[-lanes], cell[lanes], cell[-side * lanes], cell[side * lanes]};
        return detail::relaxed(*cell, equations.balanced(x, around, right_side), weight);
    }

    PG_INLINE void store(const Cube& cube) const {
        const detail::PotentialUpdate updated = pass_.state->update();
        const auto each_row = [&](auto* field, const auto& update) {
            for_each_row(0, [&](int j, int k) {
                const float* from = &cube[row_number(j, k) * lanes + ghost];
                auto* to = field + detail::cell_index(0, j, k);
#pragma omp simd
                for (int x = 0; x < cells; ++x) update(to[x], from[x]);
            });
        };
        if (block_.has_leaves())
            each_row(potential(), [&](double& phi, float step) { phi = updated(phi, step); });
        if (block_.feeds_finer)
            each_row(pass_.stack.level.correction + first_cell(),
                     [](float& correction, float step) { correction = step; });
    }

    PG_INLINE std::size_t first_cell() const { return detail::Address{block_.slot(), 0}.index(); }
    PG_INLINE double* potential() const { return pass_.stack.level.potential + first_cell(); }

    alignas(64) std::array<Cube, 2> cubes_;  // a step reads one and writes the other
    alignas(64) std::array<Line, side * side> right_sides_;
    alignas(64) detail::RowEquations<Enclosed, lanes> equations_[kinds][kinds];
    const detail::SmoothCorrection& pass_;
    const detail::Surroundings& block_;
};

// Flattened, so that no part of it is shared with the code for a lesser CPU.
template <int vector_bytes>
[[gnu::flatten]] void smooth_block(const detail::SmoothCorrection& pass, std::size_t item) {
    const detail::Surroundings& block = pass.stack.level.surroundings[item];
    if (!block.in_domain({})) return;
    if (block.enclosed())
        BlockSmoother<true>(pass, block).run();
    else
        BlockSmoother<false>(pass, block).run();
}

}  // namespace poisson_gravity::cpu
