// The way down a cycle: the residual of a level's leaves, and its restriction.
#pragma once

#include "detail/numerics/stencils.hpp"
#include "detail/pack.hpp"
#include "detail/passes/composite/derivatives.hpp"
#include "detail/passes/composite/mesh_error.hpp"

namespace poisson_gravity::detail {

PG_INLINE float restricted(const OctValues<float>& residual) {
    return float(restriction_weight) * sum_of(residual);
}

PG_INLINE void restrict_oct(const LevelStack& stack, const Oct& oct,
                            const OctValues<float>& residual) {
    stack.coarser.residual[oct.parent_index()] = restricted(residual);
}

// What a leaf's field `residual` holds, given the sum of its outward differences.
struct ResidualRule {
    SourceRule source;
    double cell_area;
    double per_unit;

    template <class Value>
    PG_INLINE Value operator()(Value density, Value left_side) const {
        return (cell_area * source(density) - left_side) * per_unit;
    }
};

// What a block keeps from one cycle to the next, to see how much it has changed.
struct alignas(16) BlockProbe {
    double mean_potential;
    std::array<double, 3> slope;  // the potential's rise over h, across some of its leaves

    PG_INLINE BlockProbe plus(double times, const BlockProbe& other) const {
        return {mean_potential + times * other.mean_potential,
                {slope[0] + times * other.slope[0], slope[1] + times * other.slope[1],
                 slope[2] + times * other.slope[2]}};
    }
};

// Of an oct's equations, or their terms along some of the axes.
template <class Number>
struct LeftSide {
    OctValues<Number> values{};
    Number rise = 0;  // over two cells, at the oct's first

    PG_INLINE LeftSide operator+(LeftSide other) const {
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell) other.values[cell] += values[cell];
        return {other.values, larger(rise, other.rise)};
    }

    template <class Other>
    PG_INLINE LeftSide<Other> as() const {
        LeftSide<Other> converted{{}, Other(rise)};
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell) converted.values[cell] = Other(values[cell]);
        return converted;
    }
};

// An item is a block of the level. Finer levels come first: they fill its covered cells, and give
// the fluxes beside them. A level that is whole blocks long may do without `Padded`.
//
// An incremental cycle takes the left side of its correction from the last residual. That moves
// half as many bytes as starting from the potential, but gathers a float's round-off.
template <class Real, bool Padded = true>
struct FindResidual {
    static constexpr std::array reach{
        Reach{Halo::beside, Region::own, 1, 0}, Reach{Halo::beside, Region::coarse_leaves, 0, 1},
        Reach{Halo::fluxes, Region::finer_faces, 0, 0}, Reach{Halo::octants, Region::coarse}};

    // The maxima are in the cycles' units.
    struct Value {
        // Of the potential, or else the correction; not finite if any residual is not.
        double total = 0;
        float of_leaves = 0;
        float of_averages = 0;
        float potential = 0;
        float force = 0;  // times h, in some of the leaves

        PG_INLINE void merge(const Value& other) {
            total += other.total;
            of_leaves = larger(of_leaves, other.of_leaves);
            of_averages = larger(of_averages, other.of_averages);
            potential = larger(potential, other.potential);
            force = larger(force, other.force);
        }
    };

    LevelStack stack;
    const SolveState* state;
    Tally<CycleMaxima>* tallies;
    BlockProbe* probes;
    bool after_cycle;  // or else the probes are of an earlier solve

    PG_INLINE int parts(std::size_t) const { return octs_per_block; }

    PG_INLINE Value operator()(std::size_t item, int part) const {
        const Oct oct(stack.level.surroundings[item], part);
        // Waiting for it in finish() would cost a GPU 4% of a solve.
        if (part == octs_per_block / 2)
            prefetch(probes + stack.level.shape.first + oct.block.slot());
        const auto left_side_of = [&](const auto& derivatives) PG_INLINED {
            LeftSide<typename decltype(derivatives.phi)::value_type> left;
            for_each_axis([&](auto axis) { add_along(axis, derivatives, left); });
            return left;
        };
        return oct.block.plain ? at_oct<true>(oct, left_side_of) : at_oct<false>(oct, left_side_of);
    }

    // left_side_of(derivatives) gives a LeftSide.
    template <bool Plain, class LeftSideOf>
    PG_INLINE Value at_oct(const Oct& oct, const LeftSideOf& left_side_of) const {
        if (!Plain && Padded && !oct.block.in_domain(oct.first_cell())) {
            store_oct<float>(stack.level.residual + oct.index(), {});
            restrict_oct(stack, oct, {});
            return {};
        }
        if (Plain || !oct.covered())
            return state->is_incremental() ? updated<Plain>(oct, left_side_of)
                                           : of_leaves<Plain>(oct, left_side_of);
        const OctValues<float> averages = load_oct(stack.level.residual + oct.index());
        restrict_oct(stack, oct, averages);
        return {.of_averages = largest_of(averages)};
    }

    PG_INLINE void finish(std::size_t item, const Value& value) const {
        finish(stack.level.surroundings[item], value);
    }

    PG_INLINE void finish(const Surroundings& block, const Value& value) const {
        const LevelShape& shape = stack.level.shape;
        const std::size_t number = shape.first + block.slot();
        const BlockProbe before = probes[number];
        const BlockProbe now = state->is_incremental()
                                   ? before.plus(state->unit, probe<float>(block, value))
                                   : probe<double>(block, value);

        const double per_unit = state->per_unit;
        const auto size = [per_unit](double value) { return std::fabs(float(value * per_unit)); };
        const auto change = [&](double difference) { return after_cycle ? size(difference) : 0; };
        CycleMaxima largest{.residual = value.of_leaves,
                            .average = value.of_averages,
                            .potential = value.potential,
                            .potential_change = change(now.mean_potential - before.mean_potential),
                            .force = value.force};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            largest.component[axis] = size(now.slope[axis]);
            largest.component_change[axis] = change(now.slope[axis] - before.slope[axis]);
        }
        if (state->input.stops_at_mesh && !state->is_incremental())
            largest.unsettled = vote(block, largest);
        const float score = std::isfinite(value.total) ? larger(value.of_leaves, value.of_averages)
                                                       : float(infinity);
        probes[number] = now;
        tallies[number] = {
            value.total * volume_of(shape), largest, {score, shape.name_of(block.slot())}};
    }

    // A padded block has no probes, so it never counts as settled.
    PG_INLINE std::int32_t vote(const Surroundings& block, const CycleMaxima& found) const {
        if (!is_probed(block)) return block.has_leaves() ? worst_vote : 0;
        const auto from = [&](int cells) {
            return truncation_error(first_leaf<double>(block) + cell_index(cells, cells, cells),
                                    stack.level.shape.shortness);
        };
        // One probe alone may lie on a plane of symmetry, where it finds no error.
        const double truncation = larger(from(0), from(block.covered == 0 ? octant_side : 0));
        return vote_of(found, state->per_unit * truncation, state->input.error_per_change);
    }

    PG_INLINE static bool is_probed(const Surroundings& block) {
        return block.has_leaves() && !(Padded && block.is_padded());
    }

    // Of its first octant of leaves.
    template <class Number>
    PG_INLINE const Number* first_leaf(const Surroundings& block) const {
        int octant = 0;
        while (block.covers(octant)) ++octant;
        const auto [i, j, k] = cell_of<2>(octant);
        return stack.level.unknowns<Number>() +
               Address{block.slot(), octant_side * cell_index(i, j, k)}.index();
    }

    // Slopes are over an even count of cells, which makes each a mean of accelerations.
    template <class Number>
    PG_INLINE BlockProbe probe(const Surroundings& block, const Value& value) const {
        const double mean = value.total / block_cells;
        if (!is_probed(block)) return {mean, {}};
        const int span = (block.covered == 0 ? block_side : octant_side) - 2;
        const double per_span =
            block.covered == 0 ? 1.0 / (block_side - 2) : 1.0 / (octant_side - 2);
        const Number* phi = first_leaf<Number>(block) + cell_index(1, 1, 1);
        const Vector3& shortness = stack.level.shape.shortness;
        return {mean,
                {(phi[cell_index(span, 0, 0)] - *phi) * per_span * shortness[0],
                 (phi[cell_index(0, span, 0)] - *phi) * per_span * shortness[1],
                 (phi[cell_index(0, 0, span)] - *phi) * per_span * shortness[2]}};
    }

    PG_INLINE ResidualRule residual_rule() const {
        const LevelShape& shape = stack.level.shape;
        return {state->source_rule(shape.number), shape.cell_size * shape.cell_size,
                state->per_unit};
    }

    // It records the fluxes too.
    template <bool Plain, class Number>
    PG_INLINE void add_along(int axis, const OctDerivatives<Plain, Padded, Number>& derivatives,
                             LeftSide<Number>& left) const {
        const LevelShape& shape = stack.level.shape;
        const auto [lower, upper] = derivatives.outward_along(axis);
        const Quad<Number> across = derivatives.across(axis);
        derivatives.record_flux(axis, 0, lower);
        derivatives.record_flux(axis, 1, upper);
        const auto weight = Number(shape.weights[axis]);
        PG_UNROLL
        for (int spot = 0; spot < 4; ++spot) {
            left.values[oct_cell(axis, 0, spot)] += weight * (lower[spot] + across[spot]);
            left.values[oct_cell(axis, 1, spot)] += weight * (upper[spot] - across[spot]);
        }
        left.rise =
            larger(left.rise, Number(shape.shortness[axis]) * std::fabs(across[0] - lower[0]));
    }

    template <bool Plain, class LeftSideOf>
    PG_INLINE Value updated(const Oct& oct, const LeftSideOf& left_side_of) const {
        const OctDerivatives<Plain, Padded, float> derivatives(stack, oct);
        OctValues<float> residual = load_oct(stack.level.residual + oct.index());
        const OctValues<float> left_side = left_side_of(derivatives).values;
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell) residual[cell] -= left_side[cell];
        restrict_oct(stack, oct, residual);
        store_oct(stack.level.residual + oct.index(), residual);
        return {.total = sum_of(derivatives.phi), .of_leaves = largest_of(residual)};
    }

    template <bool Plain, class LeftSideOf>
    PG_INLINE Value of_leaves(const Oct& oct, const LeftSideOf& left_side_of) const {
        const LevelView& level = stack.level;
        const OctDerivatives<Plain, Padded> derivatives(stack, oct);
        // The rare cases leave no registers for it, so it waits in the L2 cache.
        const Real* first =
            state->density_of<Real>(level.shape, oct.block.slot(), oct.first_cell());
        OctValues<double> density;
        if constexpr (Plain) density = read_oct(first);
        if constexpr (!Plain) prefetch(first + oct.at[0] % 2 * block_area);

        const auto [left_side, rise] = left_side_of(derivatives);
        if constexpr (!Plain) density = read_oct(first);
        const ResidualRule rule = residual_rule();
        OctValues<float> residual;
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell)
            residual[cell] = float(rule(density[cell], left_side[cell]));
        OctValues<double> phi = derivatives.phi;
        if (Padded && !Plain && oct.block.is_padded()) {
            residual = oct.in_domain(residual);
            phi = oct.in_domain(phi);
        }
        const Value value{.total = sum_of(phi) + 0 * sum_of(residual),
                          .of_leaves = largest_of(residual),
                          .potential = float(largest_of(phi) * rule.per_unit),
                          .force = float(rise * rule.per_unit) / 2};
        restrict_oct(stack, oct, residual);
        store_oct(level.residual + oct.index(), residual);
        return value;
    }
};

// For a level below the root, all of whose cells are covered.
struct RestrictResidual {
    static constexpr std::array reach{Reach{Halo::octants, Region::coarse}};
    static constexpr int parts = octs_per_block;
    LevelStack stack;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Oct oct(stack.level.surroundings[item], part);
        restrict_oct(stack, oct, load_oct(stack.level.residual + oct.index()));
    }
};

// On the way up, moves the coarser level's correction to the right side of the cells beside it.
// The smoother then sees zero beyond every end of its level. An incremental cycle's fluxes start
// with this part of them. An item is one of `surroundings`.
struct ImposeCoarseCorrection {
    static constexpr int spots = 2 * fluxes_per_face;  // the octs on the two faces across an axis
    static constexpr int threads = spots;
    static constexpr int registers = 64;
    // The ring of a tile, and the parabolas for it.
    static constexpr std::array reach{Reach{Halo::under, Region::coarse, 3, 1, INT_MAX, true}};
    using Shared = std::array<std::array<Quad<float>, spots>, 3>;
    LevelStack stack;
    const std::int32_t* surroundings;

    // A ghost block needs it only where the rank's own tiles reach.
    PG_INLINE bool is_needed(const Oct& oct) const {
        const auto is_own = [&](Slot slot) {
            return slot != no_slot && slot < stack.level.shape.blocks;
        };
        if (is_own(oct.block.slot())) return true;
        const auto step = [&](int axis) {
            return int(oct.ends_block(axis, 1)) - int(oct.ends_block(axis, 0));
        };
        bool is_near = false;
        PG_UNROLL
        for (int corner = 1; corner < octants; ++corner) {
            const auto [x, y, z] = cell_of<2>(corner);
            is_near |=
                is_own(oct.block.beside[direction_of(x * step(0), y * step(1), z * step(2))]);
        }
        return is_near;
    }

    template <class Team>
    PG_INLINE void run(const Team& team, Shared& given, std::size_t item) const {
        run(team, given, stack.level.prefetched(surroundings[item]));
    }

    template <class Team>
    PG_INLINE void run(const Team& team, Shared& given, const Surroundings& block) const {
        const auto at_spot = [&](auto axis, int spot, const auto& visit) {
            const auto [a, b, side] = cell_of<octant_side>(spot);
            if (!block.meets_coarse_leaves(axis, side)) return;
            const Oct oct = Oct::on_face(block, axis, side, a, b);
            if (is_needed(oct)) visit(oct, side, given[axis][spot]);
        };
        team.share(3 * spots, [&](int index) {
            for_each_axis([&](auto axis) {
                if (index / spots != axis) return;
                at_spot(axis, index % spots, [&](const Oct& oct, int side, Quad<float>& values) {
                    values = oct.coarse_values<true>(stack, stack.coarser.correction, axis, side);
                });
            });
        });
        // An axis at a time, as the faces of two share cells.
        for_each_axis([&](auto axis) {
            team.sync();
            team.share(spots, [&](int spot) {
                at_spot(axis, spot, [&](const Oct& oct, int side, const Quad<float>& values) {
                    impose(team, oct, axis, side, values);
                });
            });
        });
    }

    template <class Team>
    PG_INLINE void impose(const Team& team, const Oct& oct, int axis, int side,
                          const Quad<float>& given) const {
        const float weight =
            beside_coarse_leaf<float>().given_weight * float(stack.level.shape.weights[axis]);
        PG_UNROLL
        for (int spot = 0; spot < 4; ++spot) {
            const auto [i, j, k] = oriented(axis, side, spot % 2, spot / 2);
            team.add(stack.level.residual[oct.index() + cell_index(i, j, k)],
                     -weight * given[spot]);
        }
        oct.flux(stack.level, axis, side) =
            beside_coarse_leaf<float>().given_weight * flux_of(given);
    }
};

}  // namespace poisson_gravity::detail
