// Looks over the source before the cycles: its size, its mean, and whether it is finite.
#pragma once

#include "detail/passes/composite/brick.hpp"
#include "detail/passes/composite/verdict.hpp"

namespace poisson_gravity::detail {

// An item is a row of the level. Finer levels come first.
template <class Real>
struct SurveySource {
    struct Value {
        double total = 0;
        double largest = 0;
        double on_faces = 0;

        PG_INLINE void merge(const Value& other) {
            total += other.total;
            largest = std::fmax(largest, other.largest);
            on_faces = std::fmax(on_faces, other.on_faces);
        }
    };

    LevelStack stack;
    const SolveState* state;
    Tally* tallies;
    bool averages;  // leaves the mean source of each root cell in place of its potential

    PG_INLINE int parts(std::size_t) const { return bricks_per_patch; }

    PG_INLINE Value operator()(std::size_t item, int part) const {
        const LevelView& level = stack.level;
        const Brick brick(level.rows[item], part);
        if (brick.covered()) {
            if (averages && level.shape.number > 0)
                pass_down(brick, sum_of(load_brick(level.potential + brick.index())));
            return {};
        }
        BrickValues<double> source =
            read_brick(state->density_of<Real>(level.shape, brick.row.slot(), brick.first_cell()),
                       level.shape.tiling);
        const SourceRule rule = state->source_rule(level.shape.number);
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell) source[cell] = rule(source[cell]);
        Value value{.total = sum_of(source), .largest = largest_of(source)};
        if (averages && level.shape.number > 0) pass_down(brick, value.total);
        if (averages && level.shape.number == 0)
            store_brick(level.potential + brick.index(), source);
        if (brick.row.box_faces != 0) value.on_faces = largest_face_value(brick);
        return value;
    }

    PG_INLINE void finish(std::size_t item, const Value& value) const {
        const LevelShape& shape = stack.level.shape;
        const double in_one_cell = value.largest * shape.cell_size * shape.cell_size;
        const Slot slot = stack.level.rows[item].slot();
        tallies[shape.first + slot] = {
            .total = value.total * volume_of(shape),
            .residual = value.largest,
            .potential = std::fmax(in_one_cell, value.on_faces),
            .excess = std::isfinite(value.total + in_one_cell + value.on_faces) ? 0 : infinity,
            .patch = shape.first_name + slot};
    }

    PG_INLINE void pass_down(const Brick& brick, double sum) const {
        stack.coarser.potential[brick.parent_index()] = sum / 8;
    }

    PG_INLINE double largest_face_value(const Brick& brick) const {
        double largest = 0;
        for_each_face([&](auto axis, auto side) {
            const int face = face_number(axis, side);
            if (stack.faces[face] != GravityFace::dirichlet || !brick.row.on_box_face(face) ||
                !brick.ends_patch(axis, side))
                return;
            for (const double value : brick.box_values(stack.level, axis, side))
                largest = std::isnan(value) ? infinity : larger(largest, std::fabs(value));
        });
        return largest;
    }
};

}  // namespace poisson_gravity::detail
