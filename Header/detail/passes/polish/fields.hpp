// Prepares what tiles are cut from: the potential and the source of each level, in its covered
// cells too. The cycles are over, so two of their fields are free. Both hold h^2 times a source, in
// the cycles' units: `residual` that of the level's own equation, and `correction` that of the gas
// alone.
//
// A covered cell's source keeps the dipole of its children, by shifting some of it to its
// neighbours. Where those are leaves, a block records it for each face, as it does its fluxes.
#pragma once

#include "detail/mesh/reach.hpp"
#include "detail/passes/composite/derivatives.hpp"
#include "detail/passes/composite/state.hpp"

namespace poisson_gravity::detail {

// An item is a block of the level.
template <class Real>
struct FindLeafSources {
    static constexpr int parts = octs_per_block;
    LevelView level;
    const SolveState* state;
    const Real* gas;      // of the level
    const double* total;  // likewise; null without particles
    const float* finer_dipoles;
    bool is_solved;  // of the level under a range, only the gas is needed

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Oct oct(level.prefetched(item), part);
        if (oct.covered() || !oct.block.in_domain(oct.first_cell())) return;
        const OctValues<double> of_gas = scaled(read_oct(gas + oct.index()));
        if (oct.block.feeds_finer) store(level.correction, oct, of_gas);
        if (!is_solved) return;
        OctValues<double> source =
            total != nullptr ? scaled(read_oct(total + oct.index())) : of_gas;
        if (oct.block.feeds_finer)
            for_each_face([&](auto axis, auto side) { add_dipoles(oct, axis, side, source); });
        store(level.residual, oct, source);
    }

    PG_INLINE OctValues<double> scaled(OctValues<double> density) const {
        const SourceRule rule = state->source_rule(level.shape.number);
        const double scale = level.shape.cell_size * level.shape.cell_size * state->per_unit;
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell) density[cell] = scale * rule(density[cell]);
        return density;
    }

    PG_INLINE static void store(float* field, const Oct& oct, const OctValues<double>& values) {
        OctValues<float> rounded;
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell) rounded[cell] = float(values[cell]);
        store_oct(field + oct.index(), rounded);
    }

    PG_INLINE void add_dipoles(const Oct& oct, int axis, int side,
                               OctValues<double>& source) const {
        const Oct::Neighbour next = oct.beside(axis, side);
        const Slot child =
            next.slot != no_slot ? level.child(next.slot, Oct::octant_at(next.at)) : no_slot;
        if (child == no_slot) return;
        const int a = 2 * oct.at[first_tangent(axis)] % octant_side;
        const int b = 2 * oct.at[second_tangent(axis)] % octant_side;
        PG_UNROLL
        for (int spot = 0; spot < 4; ++spot)
            source[oct_cell(axis, side, spot)] += finer_dipoles[flux_index(
                child, face_number(axis, 1 - side), a + spot % 2, b + spot / 2)];
    }
};

// An item is a block of the finer level, whose own covered cells are complete.
template <bool Cubic>
struct FillCoveredCells {
    static constexpr int parts = octs_per_block;
    static constexpr std::array reach{Reach{Halo::tiles, Region::own, 2, 1}};
    LevelStack stack;
    const SolveState* state;
    float* dipoles;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Oct oct(stack.level.prefetched(item), part);
        const bool is_padding = !oct.block.in_domain(oct.first_cell());
        const OctValues<double> source = is_padding ? OctValues<double>{} : source_at(oct.index());
        double shifted = 0;
        for_each_face([&](auto axis, auto side) {
            const double own = towards(source, axis, side);
            if (oct.ends_block(axis, side) && oct.block.meets_coarse_leaves(axis, side))
                dipoles[flux_index(oct.block.slot(), face_number(axis, side),
                                   oct.at[first_tangent(axis)], oct.at[second_tangent(axis)])] =
                    float(own);
            else if (!is_padding)
                shifted += oct.ends_domain(axis, side)
                               ? own
                               : towards(source_at(oct.beside(axis, side).index()), axis, 1 - side);
        });
        if (is_padding) return;
        // The coarser level's h^2 is four times as large.
        stack.coarser.residual[oct.parent_index()] = float(sum_of(source) / 2 + shifted);
        // The potential at the centre falls short of the mean by an eighth of the curvature.
        stack.coarser.potential[oct.parent_index()] =
            (sum_of(load_oct(stack.level.potential + oct.index())) - curvature(oct, source) / 8) /
            8;
    }

    PG_INLINE OctValues<double> source_at(std::size_t index) const {
        const OctValues<float> source = load_oct(stack.level.residual + index);
        return {source[0], source[1], source[2], source[3],
                source[4], source[5], source[6], source[7]};
    }

    // What an oct shifts to the coarse cell beyond one face.
    PG_INLINE static double towards(const OctValues<double>& source, int axis, int side) {
        return excess_on(source, axis, side) / 16;
    }

    // The sum of the oct's second differences along all axes. For cubes, the equation gives it.
    PG_INLINE double curvature(const Oct& oct, const OctValues<double>& source) const {
        const Vector3& weights = stack.level.shape.weights;
        if (Cubic) return 3 * state->unit * sum_of(source) / (weights[0] + weights[1] + weights[2]);
        if (oct.covered())
            return (covered_curvature<0>(oct) + covered_curvature<1>(oct)) +
                   covered_curvature<2>(oct);
        const OctDerivatives<false> derivatives(stack, oct);
        double sum = 0;
        for_each_face([&](auto axis, auto side) {
            const Quad<double> outward = derivatives.outward(axis, side);
            sum += (outward[0] + outward[1]) + (outward[2] + outward[3]);
        });
        return sum;
    }

    // Covered cells may lack wall values, so this is one-sided, towards the middle of the octant.
    template <int Axis>
    PG_INLINE double covered_curvature(const Oct& oct) const {
        const int at = oct.at[Axis];
        const bool is_last = 2 * at + 1 >= oct.block.last_cell(Axis);
        if (is_last && at == 0 && oct.block.coord[Axis] == 0) return 0;
        const int side = at % 2 == 0 && !is_last ? 1 : 0;
        const OctValues<double> own = load_oct(stack.level.potential + oct.index());
        const OctValues<double> next =
            load_oct(stack.level.potential + oct.beside(Axis, side).index());
        double sum = 0;
        PG_UNROLL
        for (int spot = 0; spot < 4; ++spot) {
            const int near = oct_cell(Axis, side, spot), far = oct_cell(Axis, 1 - side, spot);
            sum += (next[far] - own[near]) + (own[far] - own[near]);
        }
        return 2 * sum;
    }
};

}  // namespace poisson_gravity::detail
