// The way down a cycle: the residual of a level's leaves, in double, and its restriction.
#pragma once

#include "detail/numerics/stencils.hpp"
#include "detail/passes/composite/derivatives.hpp"
#include "detail/passes/composite/verdict.hpp"

namespace poisson_gravity::detail {

PG_INLINE float restricted(const BrickValues<float>& residual) {
    return float(restriction_weight) * sum_of(residual);
}

PG_INLINE void restrict_brick(const LevelStack& stack, const Brick& brick,
                              const BrickValues<float>& residual) {
    stack.coarser.residual[brick.parent_index()] = restricted(residual);
}

// What a leaf's field `residual` holds, given the sum of its outward differences.
struct ResidualRule {
    SourceRule source;
    double cell_area;
    double per_unit;

    PG_INLINE float operator()(double density, double left_side) const {
        return float((cell_area * source(density) - left_side) * per_unit);
    }
};

// An item is a row of the level. Finer levels come first: they fill its covered cells, and give
// the fluxes beside them.
template <class Real>
struct FindResidual {
    // The maxima are in the cycles' units.
    struct Value {
        double total = 0;  // of the potential; not finite if any residual is not
        float of_leaves = 0;
        float of_averages = 0;
        float potential = 0;

        PG_INLINE void merge(const Value& other) {
            total += other.total;
            of_leaves = larger(of_leaves, other.of_leaves);
            of_averages = larger(of_averages, other.of_averages);
            potential = larger(potential, other.potential);
        }
    };

    LevelStack stack;
    const SolveState* state;
    Tally* tallies;

    PG_INLINE int parts(std::size_t) const { return bricks_per_patch; }

    PG_INLINE Value operator()(std::size_t item, int part) const {
        const Brick brick(stack.level.rows[item], part);
        if (brick.row.plain) return of_leaves<true>(brick);
        if (!brick.covered()) return of_leaves<false>(brick);
        const BrickValues<float> averages = load_brick(stack.level.residual + brick.index());
        restrict_brick(stack, brick, averages);
        return {.of_averages = largest_of(averages)};
    }

    PG_INLINE void finish(std::size_t item, const Value& value) const {
        const LevelShape& shape = stack.level.shape;
        const double unit = state->unit;
        const double volume = volume_of(shape);
        const Slot slot = stack.level.rows[item].slot();
        Tally& tally = tallies[shape.first + slot];
        const double earlier_total = tally.total / volume;
        tally = {.total = value.total * volume,
                 .residual = unit * value.of_leaves / shape.cell_size / shape.cell_size,
                 .potential = unit * value.potential,
                 .change = std::fabs(value.total - earlier_total) / patch_cells,
                 .excess = std::isfinite(value.total)
                               ? excess_of(*state, shape, unit * value.of_leaves,
                                           unit * value.of_averages)
                               : infinity,
                 .patch = shape.first_name + slot};
    }

    PG_INLINE ResidualRule residual_rule() const {
        const LevelShape& shape = stack.level.shape;
        return {state->source_rule(shape.number), shape.cell_size * shape.cell_size,
                state->per_unit};
    }

    template <bool Plain>
    PG_INLINE Value of_leaves(const Brick& brick) const {
        const LevelView& level = stack.level;
        const BrickDerivatives<Plain> derivatives(stack, brick);
        const BrickValues<double> density =
            read_brick(state->density_of<Real>(level.shape, brick.row.slot(), brick.first_cell()),
                       level.shape.tiling);

        BrickValues<double> left_side{};
        for_each_face([&](auto axis, auto side) {
            const Quad<double> outward = derivatives.outward(axis, side);
            const Quad<double> across = derivatives.across(axis);
            derivatives.record_flux(axis, side, outward);
            PG_UNROLL
            for (int spot = 0; spot < 4; ++spot)
                left_side[brick_cell(axis, side, spot)] +=
                    side == 0 ? outward[spot] + across[spot] : outward[spot] - across[spot];
        });

        const ResidualRule rule = residual_rule();
        BrickValues<float> residual;
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell) residual[cell] = rule(density[cell], left_side[cell]);
        const Value value{.total = sum_of(derivatives.phi) + 0 * sum_of(residual),
                          .of_leaves = largest_of(residual),
                          .potential = float(largest_of(derivatives.phi) * rule.per_unit)};
        restrict_brick(stack, brick, residual);
        store_brick(level.residual + brick.index(), residual);
        return value;
    }
};

// For a level below the root, all of whose cells are covered.
struct RestrictResidual {
    static constexpr int parts = bricks_per_patch;
    LevelStack stack;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Brick brick(stack.level.rows[item], part);
        restrict_brick(stack, brick, load_brick(stack.level.residual + brick.index()));
    }
};

// On the way up, moves the coarser level's correction to the right side of the cells beside it.
// The smoother then sees zero beyond every end of its level.
struct ImposeCoarseCorrection {
    static constexpr int parts = bricks_per_patch;
    LevelStack stack;
    const std::int32_t* rows;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Brick brick(stack.level.rows[rows[item]], part);
        BrickValues<float> given{};
        bool touches = false;
        for_each_face([&](auto axis, auto side) {
            if (!brick.ends_patch(axis, side) || !brick.row.meets_coarse_leaves(axis, side)) return;
            const Quad<float> values =
                brick.coarse_values<float>(stack.coarser.correction, axis, side);
            PG_UNROLL
            for (int spot = 0; spot < 4; ++spot)
                given[brick_cell(axis, side, spot)] += values[spot];
            touches = true;
        });
        if (!touches) return;
        BrickValues<float> residual = load_brick(stack.level.residual + brick.index());
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell)
            residual[cell] -= beside_coarse_leaf<float>().given_weight * given[cell];
        store_brick(stack.level.residual + brick.index(), residual);
    }
};

}  // namespace poisson_gravity::detail
