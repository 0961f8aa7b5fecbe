// The composite solve's smoother in the order that suits a CPU. It is compiled for each instruction
// set.
#pragma once

#include <array>

#include "CPU_Solver/level/tile_equations.hpp"
#include "CPU_Solver/level/tile_interpolation.hpp"
#include "detail/passes/composite/smoother.hpp"

namespace poisson_gravity::cpu {

template <int vector_bytes>
class BlockSmoother {
public:
    PG_INLINE BlockSmoother(const detail::SmoothCorrection& pass, const detail::Surroundings& block,
                            const detail::Surroundings& next)
        : pass_(pass), block_(block), next_(next) {}

    PG_INLINE void run() {
        load_right_sides();
        if (block_.enclosed()) {
            interpolate([](V value, int, int) { return value; });
            relax(InsideEquations<vector_bytes>{});
        } else {
            const TileEquations<vector_bytes> equations(pass_.stack.faces, block_);
            std::array<Plane, 3> present;
            for (int z = -1; z <= 1; ++z) equations.mark_present(z, present[1 + z]);
            interpolate([&](V value, int first, int k) {
                return value * present[1 + detail::blocks_to(k)].from(first);
            });
            relax(equations);
        }
        write(cubes_[detail::smoothing_steps % 2]);
    }

private:
    using Plane = TilePlane<vector_bytes>;
    using V = typename Plane::Vector;
    using Cube = std::array<Plane, detail::tile_side>;
    static constexpr int ghost = detail::tile_ghost;
    static constexpr int cells = detail::block_side;

    // One step in one plane. The planes below and above lie beside `from`.
    struct PlaneStep {
        int k;
        const Plane* from;
        Plane* to;
        float weight;
    };

    PG_INLINE const float* residual_of(detail::Slot slot) const {
        static constexpr std::array<float, detail::block_cells> of_lacking{};
        if (slot == detail::no_slot) return of_lacking.data();
        return pass_.stack.level.residual + detail::Address{slot, 0}.index();
    }

    // Of a row's eight cells in the block that is x blocks away.
    PG_INLINE const float* right_side(int x, int j, int k) const {
        return residuals_[detail::direction_of(x, detail::blocks_to(j), detail::blocks_to(k))] +
               detail::index_within_block(0, j, k);
    }

    PG_INLINE void load_right_sides() {
        for (int direction = 0; direction < detail::directions; ++direction)
            residuals_[direction] = residual_of(block_.beside[direction]);
        for (int k = -1; k <= cells; ++k)
#pragma GCC unroll 10
            for (int j = -1; j <= cells; ++j) {
                if (detail::blocks_to(j) != 0 && detail::blocks_to(k) != 0) continue;
                right_of_ends_[k + 1][Plane::pair_of(j)] = right_side(-1, j, k)[cells - 1];
                right_of_ends_[k + 1][Plane::pair_of(j) + 1] = right_side(1, j, k)[0];
            }
    }

    template <class Masked>
    PG_INLINE void interpolate(const Masked& masked) {
        const TileInterpolation<vector_bytes> interpolation(pass_.stack, block_, next_);
        for (int k = -ghost; k < cells + ghost; ++k)
            interpolation.for_each_in(k, [&](int first, V value) {
                for (Cube& cube : cubes_)
                    store(cube[k + ghost].values + first, masked(value, first, k));
            });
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
    PG_INLINE void relax(const Equations& equations) {
#pragma GCC unroll 1
        for (int step = 0; step < detail::smoothing_steps; ++step) {
            const std::array wanted = wanted_after(step);
            const int ring = int(step + 1 < detail::smoothing_steps);
            for (int k = -ring; k < cells + ring; ++k) {
                for (int j = 0; j < cells; ++j)
                    __builtin_prefetch(wanted[j & 1] + detail::index_within_block(0, j, k), 0, 2);
                const PlaneStep plane{k, &cubes_[step % 2][k + ghost],
                                      &cubes_[1 - step % 2][k + ghost], step_weights[step]};
                for (int j = 0; j < cells; j = equations.end_of_like_rows(j))
                    relax_rows(plane, equations, j, equations.end_of_like_rows(j));
                if (ring != 0) relax_ring(plane, equations);
            }
        }
    }

    // They have the same equations.
    template <class Equations>
    PG_INLINE void relax_rows(const PlaneStep& step, const Equations& equations, int first,
                              int end) const {
        const auto [k, from, to, weight] = step;
        const float* right = right_side(0, first, k);
#pragma GCC unroll 2
        for (int i = 0; i < cells; i += Plane::width) {
            const auto equation = equations.of_own(i, first, k);
            V lower = from->from(Plane::row_of(first - 1) + i);
            V own = from->from(Plane::row_of(first) + i);
            for (int j = first; j < end; ++j) {
                const int at = Plane::row_of(j) + i;
                const V upper = from->from(at + cells);
                const V balanced = equation.balanced(
                    {from->template beside<0>(i, j), from->template beside<1>(i, j), lower, upper,
                     from[-1].from(at), from[1].from(at)},
                    load<V>(right + cells * (j - first) + i));
                store(to->values + at, detail::relaxed(own, balanced, weight));
                lower = own;
                own = upper;
            }
        }
    }

    template <class Equations>
    PG_INLINE void relax_ring(const PlaneStep& step, const Equations& equations) const {
        const auto [k, from, to, weight] = step;
        const int beyond = int(detail::blocks_to(k) == 0);
        relax_rows(step, equations, -1, 0);
        relax_rows(step, equations, cells, cells + 1);
        const int last = Plane::pair_of(cells + beyond) - Plane::width;
        for (int wanted = Plane::pair_of(-beyond); wanted < last + Plane::width;
             wanted += Plane::width) {
            const int first = std::min(wanted, last), at = Plane::ends + first;
            const V balanced = equations.of_ends(first, k).balanced(
                {from->from(Plane::below_ends + first), from->from(Plane::above_ends + first),
                 from->from(at - 2), from->from(at + 2), from[-1].from(at), from[1].from(at)},
                load<V>(&right_of_ends_[k + 1][first]));
            store(to->values + at, detail::relaxed(from->from(at), balanced, weight));
        }
#pragma GCC unroll 10
        for (int j = -1; j <= cells; ++j) to->repeat_edges(j);
    }

    PG_INLINE void write(const Cube& cube) const {
        const detail::PotentialUpdate updated = pass_.state->update();
        const auto each_cell = [&](auto* field, const auto& update) {
            for (int k = 0; k < cells; ++k) {
                const float* from = cube[k + ghost].values + Plane::row_of(0);
                auto* to = field + detail::cell_index(0, 0, k);
#pragma omp simd
                for (int cell = 0; cell < detail::block_area; ++cell) update(to[cell], from[cell]);
            }
        };
        if (block_.has_leaves())
            each_cell(potential(), [&](double& phi, float step) { phi = updated(phi, step); });
        if (pass_.keeps_correction(block_))
            each_cell(pass_.stack.level.correction + first_cell(),
                      [](float& correction, float step) { correction = step; });
    }

    PG_INLINE std::size_t first_cell() const { return detail::Address{block_.slot(), 0}.index(); }
    PG_INLINE double* potential() const { return pass_.stack.level.potential + first_cell(); }

    static constexpr std::array step_weights{detail::step_weight(0), detail::step_weight(1),
                                             detail::step_weight(2), detail::step_weight(3)};

    alignas(64) std::array<Cube, 2> cubes_;  // a step reads one and writes the other
    alignas(64) std::array<typename Plane::Pairs, cells + 2> right_of_ends_;
    std::array<const float*, detail::directions> residuals_;
    const detail::SmoothCorrection& pass_;
    const detail::Surroundings& block_;
    const detail::Surroundings& next_;
};

// Flattened, so that no part of it is shared with the code for a lesser CPU.
template <int vector_bytes>
[[gnu::flatten]] void smooth_block(const detail::SmoothCorrection& pass, std::size_t item,
                                   std::size_t items) {
    const detail::Surroundings* blocks = pass.stack.level.surroundings;
    if (!blocks[item].in_domain({})) return;
    BlockSmoother<vector_bytes>(pass, blocks[item], blocks[std::min(item + 1, items - 1)]).run();
}

}  // namespace poisson_gravity::cpu
