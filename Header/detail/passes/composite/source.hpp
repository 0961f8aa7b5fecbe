// Looks over the source before the cycles: its size, its mean, and whether it is finite.
#pragma once

#include "detail/mesh/box_map.hpp"
#include "detail/passes/composite/oct.hpp"
#include "detail/passes/composite/verdict.hpp"

namespace poisson_gravity::detail {

// An item is a block of the level. Finer levels come first.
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
    Tally<SourceMaxima>* tallies;
    bool of_density;  // takes the density for the source
    bool averages;    // leaves the mean source of each root cell in place of its potential
    bool keeps_dipoles;

    PG_INLINE int parts(std::size_t) const { return octs_per_block; }

    PG_INLINE Value operator()(std::size_t item, int part) const {
        const LevelView& level = stack.level;
        const Oct oct(level.prefetched(item), part);
        if (oct.covered() && (!averages || level.shape.number == 0)) return {};
        const OctValues<double> source = source_in(oct);
        if (averages && level.shape.number > 0) average_down(oct, source);
        if (oct.covered()) return {};
        Value value{.total = sum_of(source), .largest = largest_of(source)};
        if (averages && level.shape.number == 0) store_oct(level.potential + oct.index(), source);
        if (oct.block.domain_faces != 0) value.on_faces = largest_face_value(oct);
        return value;
    }

    PG_INLINE void finish(std::size_t item, const Value& value) const {
        const LevelShape& shape = stack.level.shape;
        const double in_one_cell = value.largest * shape.cell_size * shape.cell_size;
        const Slot slot = stack.level.surroundings[item].slot();
        const bool finite = std::isfinite(value.total + in_one_cell + value.on_faces);
        tallies[shape.first + slot] = {value.total * volume_of(shape),
                                       {value.largest, std::fmax(in_one_cell, value.on_faces)},
                                       {finite ? 0 : float(infinity), shape.name_of(slot)}};
    }

    PG_INLINE OctValues<double> source_in(const Oct& oct) const {
        const LevelView& level = stack.level;
        if (oct.covered()) return load_oct(level.potential + oct.index());
        OctValues<double> source =
            read_oct(state->density_of<Real>(level.shape, oct.block.slot(), oct.first_cell()));
        const SourceRule rule = of_density ? SourceRule{} : state->source_rule(level.shape.number);
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell) source[cell] = rule(source[cell]);
        return oct.block.is_padded() ? oct.in_domain(source) : source;
    }

    // Means alone would move a compact mass to the centre of its root cell, and the open faces
    // would then pull it there. So along each axis, two coarse cells trade what keeps their dipole.
    // That ripples a smooth source, and so the first guess: for gas alone it would cost a cycle.
    PG_INLINE void average_down(const Oct& oct, const OctValues<double>& source) const {
        double traded = 0;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            Oct other = oct;
            other.at[axis] ^= 1;
            if (!keeps_dipoles || !oct.block.in_domain(other.first_cell())) continue;
            const int side = oct.at[axis] & 1;
            traded += (excess_on(source, axis, side) + excess_on(source_in(other), axis, side)) / 4;
        }
        stack.coarser.potential[oct.parent_index()] = (sum_of(source) + traded) / 8;
    }

    PG_INLINE double largest_face_value(const Oct& oct) const {
        double largest = 0;
        for_each_face([&](auto axis, auto side) {
            const int face = face_number(axis, side);
            if (stack.faces[face] != GravityFace::dirichlet || !oct.block.on_domain_face(face) ||
                !oct.ends_block(axis, side))
                return;
            for (const double value : oct.wall_values(stack.level, axis, side))
                largest = std::isnan(value) ? infinity : larger(largest, std::fabs(value));
        });
        return largest;
    }
};

// The mean comes out of the density before each level's coefficient is applied, or else different
// scale factors would give a uniform box a force.
struct FindMeanDensity {
    static constexpr int parts = 1;
    LevelSums<SourceMaxima> levels;
    SolveState* state;

    PG_INLINE void operator()(std::size_t, int) const {
        const TallySum<SourceMaxima> density = levels.of_all();
        const double mean = density.total.value() / state->input.root_cells;
        const double largest = density.largest.source;
        // A uniform density is its own mean, which the sum may miss by its round-off.
        const bool uniform = std::fabs(mean) >= largest * (1 - 64 * double_epsilon);
        // The source's survey names the block whose density is not finite.
        if (std::isfinite(mean))
            state->removed.mean = uniform ? std::copysign(largest, mean) : mean;
    }
};

// An added cell has the source of the caller's cell that it lies in, whose level may have another
// scale factor than its own. An item is an overlap, counted from `first`, and a part is a cell.
template <class Density>
struct RescaleAddedCells {
    static constexpr int parts = block_cells;
    BoxMap map;
    std::size_t first;
    int level;
    const SolveState* state;
    Density* density;  // the plan's own copy

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Overlap overlap = map[first + item];
        if (overlap.finer_by == 0 || !overlap.holds(cell_of<block_side>(part))) return;
        const std::array<double, max_levels>& coefficient = state->input.coefficient;
        Density& value = density[Address{Slot(overlap.block), part}.index()];
        value += Density((value - state->removed.mean) *
                         (coefficient[level - overlap.finer_by] / coefficient[level] - 1));
    }
};

struct JudgeSource {
    static constexpr int parts = 1;
    LevelSums<SourceMaxima> levels;
    SolveState* state;

    PG_INLINE void operator()(std::size_t, int) const {
        const SolveInput& input = state->input;
        const TallySum<SourceMaxima> source = levels.of_all();
        state->progress.worst_block = source.worst.name;
        if (state->particles.from_first_bad > 0)
            stop(*state, SolveStatus::bad_particle);
        else if (source.worst.score == infinity)
            stop(*state, SolveStatus::not_finite);
        if (state->progress.running == 0)
            state->progress.residual = state->residual_by_cycle[0] = infinity;

        if (input.floats) remove_rest(source.total.value() / input.root_cells);
        state->largest_source = source.largest.source;
        const double size = std::fmax(source.largest.potential, state->largest_given);
        state->all_zero = size == 0;
        int exponent = 0;
        std::frexp(size, &exponent);
        state->unit = std::ldexp(1.0, std::clamp(exponent, -1000, 1000));
        state->per_unit = 1 / state->unit;
    }

    // As a density, so that it follows a later range's scale factors, on later levels too.
    PG_INLINE void remove_rest(double mean_source) const {
        if (mean_source == 0) return;
        double rest = 0;
        for (int level = levels.first; level < int(max_levels); ++level) {
            if (level <= levels.last) rest = mean_source / state->input.coefficient[level];
            state->removed.rest[level] = rest;
        }
    }
};

}  // namespace poisson_gravity::detail
