// The composite solve's smoother in the order that suits a CPU: a row of the tile is a vector, and
// the interpolation goes an axis at a time. It is compiled for each instruction set.
#pragma once

#include <array>
#include <cstring>

#include "CPU_Solver/level/tile_equations.hpp"
#include "detail/passes/composite/smoother.hpp"

namespace poisson_gravity::cpu {

template <int Lanes>
class BlockSmoother {
public:
    PG_INLINE BlockSmoother(const detail::SmoothCorrection& pass, const detail::Surroundings& block,
                            const detail::Surroundings& next)
        : pass_(pass), block_(block), next_(next) {}

    PG_INLINE void run() {
        load_right_sides();
        interpolate_across();
        if (block_.enclosed()) {
            interpolate_along_z([](float value, int, int, int) { return value; });
            relax([](int, int) { return detail::RowEquations<true, Lanes>{}; });
        } else {
            const TileEquations<Lanes> equations(pass_.stack.faces, block_);
            interpolate_along_z([&](float value, int x, int j, int k) {
                return value * equations.present(j, k)[x];
            });
            relax(equations);
        }
        store(cubes_[detail::smoothing_steps % 2]);
    }

private:
    static constexpr int side = detail::tile_side;
    static constexpr int ghost = detail::tile_ghost;
    static constexpr int cells = detail::block_side;
    static constexpr int coarse_side = detail::coarse_tile_side;
    using Line = detail::Floats<Lanes>;
    using Cube = std::array<float, side * side * Lanes>;

    PG_INLINE static constexpr int row_number(int j, int k) {
        return j + ghost + side * (k + ghost);
    }

    // Calls visit(j, k) for the own rows and, with a ring, for the rows beside them.
    template <class Visit>
    PG_INLINE static void for_each_row(bool with_ring, const Visit& visit) {
        for (int k = with_ring ? -1 : 0; k < cells + int(with_ring); ++k) {
            const bool beside = with_ring && detail::blocks_to(k) == 0;
            if (beside) visit(-1, k);
#pragma GCC unroll 8
            for (int j = 0; j < cells; ++j) visit(j, k);
            if (beside) visit(cells, k);
        }
    }

    PG_INLINE const float* residual_of(detail::Slot slot) const {
        static constexpr std::array<float, detail::block_cells> of_lacking{};
        if (slot == detail::no_slot) return of_lacking.data();
        return pass_.stack.level.residual + detail::Address{slot, 0}.index();
    }

    PG_INLINE void load_right_sides() {
        std::array<const float*, detail::directions> blocks;
        for (int direction = 0; direction < detail::directions; ++direction)
            blocks[direction] = residual_of(block_.beside[direction]);
        for_each_row(true, [&](int j, int k) {
            const int middle = detail::direction_of(0, detail::blocks_to(j), detail::blocks_to(k));
            const int first = detail::index_within_block(0, j, k);
            Line& right_side = right_sides_[row_number(j, k)];
            right_side = {};
            right_side[ghost - 1] = blocks[middle - 1][first + cells - 1];
            std::memcpy(&right_side[ghost], blocks[middle] + first, cells * sizeof(float));
            right_side[ghost + cells] = blocks[middle + 1][first];
        });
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

    using CoarsePlane = std::array<detail::CoarseRow, coarse_side>;

    // The pairs at the ends of a row may lie in other blocks than its middle.
    PG_INLINE void load_coarse(int k, CoarsePlane& plane) const {
        constexpr int first = -detail::coarse_tile_ghost;
        for (int j = 0; j < coarse_side && block_.domain_faces != 0; ++j)
            plane[j] = detail::coarse_row<false>(pass_.stack, block_, j, k);
        if (block_.domain_faces != 0) return;
#pragma GCC unroll 4
        for (int j = 0; j < coarse_side; j += 2)
#pragma GCC unroll 4
            for (int i = 0; i < coarse_side; i += 2) {
                const float* pair = pass_.stack.coarser.correction +
                                    block_.coarse_index({first + i, first + j, first + k});
                std::memcpy(&plane[j][i], pair, 2 * sizeof(float));
                std::memcpy(&plane[j + 1][i], pair + cells, 2 * sizeof(float));
            }
    }

    // Along x and y.
    PG_INLINE void interpolate_across() {
        constexpr auto rule = detail::correction_rule();
        alignas(64) static constexpr std::array shares = shares_along_x();
        std::array<CoarsePlane, coarse_side> coarse;
        for (int k = 0; k < coarse_side; ++k) load_coarse(k, coarse[k]);
        for (int k = 0; k < coarse_side; ++k) {
            alignas(64) Line along_x[coarse_side];
            for (int j = 0; j < coarse_side; ++j) {
#pragma omp simd
                for (int x = 0; x < Lanes; ++x) {
                    float sum = 0;
#pragma GCC unroll 8
                    for (int i = 0; i < coarse_side; ++i) sum += coarse[k][j][i] * shares[i][x];
                    along_x[j][x] = sum;
                }
            }
#pragma GCC unroll 12
            for (int j = 0; j < side; ++j) {
                const detail::CoarseCells y = detail::parents_of(j - ghost);
#pragma omp simd
                for (int x = 0; x < Lanes; ++x)
                    along_y_[k][j][x] =
                        rule(along_x[y.near][x], along_x[y.parent][x], along_x[y.far][x]);
            }
        }
    }

    template <class Masked>
    PG_INLINE void interpolate_along_z(const Masked& masked) {
        constexpr auto rule = detail::correction_rule();
        for (int k = -ghost; k < cells + ghost; ++k) {
            const detail::CoarseCells z = detail::parents_of(k);
#pragma GCC unroll 12
            for (int j = 0; j < side; ++j) {
                const int first = row_number(j - ghost, k) * Lanes;
#pragma omp simd
                for (int x = 0; x < Lanes; ++x)
                    cubes_[0][first + x] = cubes_[1][first + x] =
                        masked(rule(along_y_[z.near][j][x], along_y_[z.parent][j][x],
                                    along_y_[z.far][j][x]),
                               x, j - ghost, k);
            }
        }
    }

    // Each step prefetches two runs of half a block's potential, or of a block's residual.
    PG_INLINE std::array<const float*, 2> wanted_after(int step) const {
        const auto of_next = [&](int x, int y, int z) {
            return residual_of(next_.beside[detail::direction_of(x, y, z)]);
        };
        if (step == 0 && block_.has_leaves()) {
            const auto* own = reinterpret_cast<const float*>(potential());
            return {own, own + detail::block_cells};
        }
        if (step <= 1) return {of_next(0, 0, 0), of_next(1, 0, 0)};
        return {of_next(step == 2 ? -1 : 0, 0, step == 2 ? 0 : 1), of_next(0, 1, 0)};
    }

    template <class Equations>
    PG_INLINE void relax(const Equations& equations_of) {
#pragma GCC unroll 1
        for (int step = 0; step < detail::smoothing_steps; ++step) {
            Line weights;
#pragma omp simd
            for (int x = 0; x < Lanes; ++x)
                weights[x] = 0 < x && x < side - 1 ? step_weights[step] : 0;
            const std::array wanted = wanted_after(step);
            const float* from_cube = cubes_[step % 2].data();
            float* to_cube = cubes_[1 - step % 2].data();
            for_each_row(step + 1 < detail::smoothing_steps, [&](int j, int k) {
                __builtin_prefetch(wanted[j & 1] + detail::index_within_block(0, j, k), 0, 2);
                const float* from = from_cube + row_number(j, k) * Lanes;
                float* to = to_cube + row_number(j, k) * Lanes;
                const Line& right_side = right_sides_[row_number(j, k)];
                const auto equations = equations_of(j, k);
#pragma omp simd
                for (int x = 0; x < Lanes; ++x)
                    to[x] = relax_cell(from + x, x, equations, right_side[x], weights[x]);
            });
        }
    }

    PG_INLINE static float relax_cell(const float* cell, int x, const auto& equations,
                                      float right_side, float weight) {
        const detail::SixNeighbours around{
            cell[-1], cell[1], cell[-Lanes], cell[Lanes], cell[-side * Lanes], cell[side * Lanes]};
        return detail::relaxed(*cell, equations.balanced(x, around, right_side), weight);
    }

    PG_INLINE void store(const Cube& cube) const {
        const detail::PotentialUpdate updated = pass_.state->update();
        const auto each_row = [&](auto* field, const auto& update) {
            for_each_row(false, [&](int j, int k) {
                const float* from = &cube[row_number(j, k) * Lanes + ghost];
                auto* to = field + detail::cell_index(0, j, k);
#pragma omp simd simdlen(8)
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

    static constexpr std::array step_weights{detail::step_weight(0), detail::step_weight(1),
                                             detail::step_weight(2), detail::step_weight(3)};

    alignas(64) std::array<Cube, 2> cubes_;  // a step reads one and writes the other
    alignas(64) std::array<Line, side * side> right_sides_;
    alignas(64) Line along_y_[coarse_side][side];
    const detail::SmoothCorrection& pass_;
    const detail::Surroundings& block_;
    const detail::Surroundings& next_;
};

// Flattened, so that no part of it is shared with the code for a lesser CPU.
template <int vector_bytes>
[[gnu::flatten]] void smooth_block(const detail::SmoothCorrection& pass, std::size_t item,
                                   std::size_t items) {
    constexpr int lanes = vector_bytes > 16 ? 16 : detail::tile_side;
    const detail::Surroundings* blocks = pass.stack.level.surroundings;
    if (!blocks[item].in_domain({})) return;
    BlockSmoother<lanes>(pass, blocks[item], blocks[std::min(item + 1, items - 1)]).run();
}

}  // namespace poisson_gravity::cpu
