// The potential that the cycles start from. Zero would do, but beside a face that has a potential
// it leaves a residual that grows fourfold with each level, and takes cycles to remove.
#pragma once

#include "detail/atomics.hpp"
#include "detail/numerics/interpolation.hpp"
#include "detail/passes/composite/brick.hpp"
#include "detail/passes/composite/transforms.hpp"
#include "detail/passes/composite/verdict.hpp"

namespace poisson_gravity::detail {

// The caller's potential of a level: a guess, or given for good. An item is a patch.
template <class Real>
struct LoadPotential {
    static constexpr int parts = patch_area;
    static constexpr int run = patch_side;
    const Real* callers;
    Tiling tiling;
    double* potential;
    const bool* fresh;  // of the patches that have no guess; null if the potential is given
    SolveState* state;

    PG_INLINE void operator()(std::size_t patch, int part) const {
        if (fresh != nullptr && fresh[patch]) return;
        const std::size_t first = patch * patch_cells + part;
        const auto loaded =
            read<run>(callers + tiling.index(Address{Slot(patch), part}), tiling.offset(0, 0, 1));
        // No relative test would ever accept a guess that decays towards zero.
        const bool drops = fresh != nullptr && state->all_zero;
        BrickValues<double> values;
        PG_UNROLL
        for (int i = 0; i < run; ++i)
            potential[first + i * parts] = values[i] = drops ? 0 : loaded[i];
        if (const double size = largest_of(values); fresh == nullptr && size < infinity)
            atomic_max_magnitude(state->largest_given, size);
    }
};

// The convolution that found the open faces has solved the root too. An item is a row of the root.
template <class Real>
struct GuessFromConvolution {
    static constexpr int parts = patch_cells;
    LevelView root;
    ImageAxes axes;
    FftGrid grid;
    const Real* values;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& row = root.rows[item];
        const Cell at = cell_of<patch_side>(part);
        const auto along = [&](int axis) {
            return axes[axis].offset() + row.place[axis] * patch_side + at[axis];
        };
        root.potential[Address{row.slot(), part}.index()] =
            values[grid.index(along(0), along(1), along(2))];
    }
};

// Blends the dirichlet faces by their inverse distances. An item is a row of the root.
template <class Real>
struct GuessFromFaces {
    static constexpr int parts = patch_cells;
    LevelView root;
    ImageAxes axes;
    RootFaces<const Real> given;  // null means 0

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& row = root.rows[item];
        const Cell at = cell_of<patch_side>(part);
        const auto along = [&](int axis) { return row.place[axis] * patch_side + at[axis]; };
        double sum = 0;
        double weights = 0;
        for_each_face([&](auto axis, auto side) {
            if ((side == 0 ? axes[axis].lower : axes[axis].upper) != GravityFace::dirichlet) return;
            const auto cells_between =
                double(side == 0 ? along(axis) : axes[axis].cells - 1 - along(axis));
            const double weight = 1 / (cells_between + 0.5);
            weights += weight;
            if (const Real* face = given[face_number(axis, side)])
                sum += weight * face[along(first_tangent(axis)) +
                                     axes[first_tangent(axis)].cells * along(second_tangent(axis))];
        });
        root.potential[Address{row.slot(), part}.index()] = sum / weights;
    }
};

// Interpolates the coarser level along straight lines. Parabolas would roughen the second
// derivative from level to level, which costs a cycle. An item is a row of the level.
struct GuessFromCoarser {
    static constexpr int parts = bricks_per_patch;
    LevelStack stack;
    const bool* fresh;  // of the patches that need a guess; null if all do

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Brick brick(stack.level.rows[item], part);
        if (fresh != nullptr && !fresh[brick.row.slot()]) return;
        BrickValues<double> guess = refine_along<2>(brick, brick.at);
        if (brick.row.box_faces != 0) meet_face_values(brick, guess);
        store_brick(stack.level.potential + brick.index(), guess);
    }

    // The children of a coarse cell along the axes up to this one, in array order.
    template <int Axis>
    PG_INLINE std::array<double, (1 << (Axis + 1))> refine_along(const Brick& brick,
                                                                 const Cell& cell) const {
        if constexpr (Axis < 0) {
            return {stack.coarser.potential[brick.row.coarse_index(cell)]};
        } else {
            // Beyond the box, a cell is its own mirror image.
            const auto beside = [&](int step) {
                Cell next = cell;
                if (!touches_box(brick, Axis, step > 0 ? 1 : 0)) next[Axis] += step;
                return refine_along<Axis - 1>(brick, next);
            };
            auto lower = beside(-1);
            const auto parent = refine_along<Axis - 1>(brick, cell);
            auto upper = beside(1);
            constexpr InterpolationRule<double> rule{0.25, 0.75, 0};
            constexpr int count = 1 << Axis;
            std::array<double, 2 * count> children;
            PG_UNROLL
            for (int i = 0; i < count; ++i) {
                if (has_face_values(brick, Axis, 0)) lower[i] = 2 * parent[i] - upper[i];
                if (has_face_values(brick, Axis, 1)) upper[i] = 2 * parent[i] - lower[i];
                children[i] = rule(lower[i], parent[i], upper[i]);
                children[count + i] = rule(upper[i], parent[i], lower[i]);
            }
            return children;
        }
    }

    // A cell on a face lies a third of the way from the face to the next cell.
    PG_INLINE void meet_face_values(const Brick& brick, BrickValues<double>& guess) const {
        for_each_face([&](auto axis, auto side) {
            if (!has_face_values(brick, axis, side)) return;
            const Quad<double> given = brick.box_values(stack.level, axis, side);
            PG_UNROLL
            for (int spot = 0; spot < 4; ++spot)
                guess[brick_cell(axis, side, spot)] =
                    given[spot] + (guess[brick_cell(axis, 1 - side, spot)] - given[spot]) / 3;
        });
    }

    PG_INLINE static bool touches_box(const Brick& brick, int axis, int side) {
        return brick.ends_patch(axis, side) && brick.row.on_box_face(face_number(axis, side));
    }

    PG_INLINE bool has_face_values(const Brick& brick, int axis, int side) const {
        return touches_box(brick, axis, side) &&
               stack.faces[face_number(axis, side)] != GravityFace::mirror;
    }
};

}  // namespace poisson_gravity::detail
