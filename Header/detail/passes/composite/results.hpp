// Writes the caller's potential and acceleration.
#pragma once

#include "detail/atomics.hpp"
#include "detail/passes/composite/derivatives.hpp"
#include "detail/passes/composite/state.hpp"
#include "detail/passes/output.hpp"

namespace poisson_gravity::detail {

// An item is a row of the level. Finer levels come first, and leave their means in covered cells.
template <class Real>
struct WriteResults {
    static constexpr int parts = bricks_per_patch;
    LevelStack stack;
    SolveState* state;
    LevelOutput<Real> output;
    LevelOutput<Real> coarser_output;  // its potential is null unless that level is solved too
    Real* borrowed_potential;          // these two continue it
    Real* borrowed_acceleration;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Brick brick(stack.level.rows[item], part);
        if (brick.row.plain)
            write_leaves<true>(brick);
        else if (!brick.covered())
            write_leaves<false>(brick);
        else
            for (int field = 0; field < (output.acceleration != nullptr ? 4 : 1); ++field)
                pass_down(brick, field, read_brick(first_of(brick, field), output.tiling));
    }

    template <bool Plain>
    PG_INLINE void write_leaves(const Brick& brick) const {
        const BrickDerivatives<Plain> derivatives(stack, brick);
        std::array<BrickValues<double>, 3> acceleration;
        if (output.acceleration != nullptr) {
            const double per_difference = -0.5 / stack.level.shape.cell_size;
            for_each_face([&](auto axis, auto side) {
                const Quad<double> outward = derivatives.outward(axis, side);
                const Quad<double> across = derivatives.across(axis);
                PG_UNROLL
                for (int spot = 0; spot < 4; ++spot)
                    acceleration[axis][brick_cell(axis, side, spot)] =
                        per_difference *
                        (side == 0 ? across[spot] - outward[spot] : across[spot] + outward[spot]);
            });
            PG_UNROLL
            for (int axis = 0; axis < 3; ++axis) write(brick, 1 + axis, acceleration[axis]);
        }
        BrickValues<double> potential = derivatives.phi;
        const double offset = offset_of_potential();
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell) potential[cell] -= offset;
        write(brick, 0, potential);
    }

    // A solve that met bad input must not leave a potential that looks like one.
    PG_INLINE double offset_of_potential() const {
        if (is_bad_input(state->progress.status)) return std::numeric_limits<double>::quiet_NaN();
        return state->input.floats ? state->mean_potential : 0;
    }

    // Field 0 is the potential, and 1 to 3 are the acceleration.
    PG_INLINE static Real* cell_of_field(const LevelOutput<Real>& of, int field, Slot piece,
                                         const Cell& cell) {
        const PatchCell at = of.tiling.cell(unsigned(piece), cell);
        if (field == 0) return of.potential + of.tiling.index(at);
        return of.acceleration + of.tiling.index(at, field - 1, 3);
    }

    PG_INLINE Real* first_of(const Brick& brick, int field) const {
        return cell_of_field(output, field, brick.row.slot(), brick.first_cell());
    }

    PG_INLINE void write(const Brick& brick, int field, const BrickValues<double>& values) const {
        if (largest_of(values) > std::numeric_limits<Real>::max())
            atomic_max_magnitude(
                state->progress.overflow,
                double(max_hierarchy_patches - stack.level.shape.first_name - brick.row.slot()));
        write_brick(first_of(brick, field), values, output.tiling);
        pass_down(brick, field, values);
    }

    PG_INLINE void pass_down(const Brick& brick, int field,
                             const BrickValues<double>& values) const {
        if (coarser_output.potential == nullptr) return;
        const Address parent = brick.row.coarse_address(brick.at);
        const Slot own = stack.coarser.shape.patches;
        LevelOutput<Real> to = coarser_output;
        if (parent.slot >= own)
            to.potential = borrowed_potential, to.acceleration = borrowed_acceleration;
        *cell_of_field(to, field, parent.slot - (parent.slot < own ? 0 : own),
                       cell_of<patch_side>(parent.cell)) = Real(sum_of(values) / 8);
    }
};

// The solution is one, so all patches share its status. An item is one of the caller's.
struct ReportStatus {
    static constexpr int parts = 1;
    const SolveState* state;
    std::int32_t* iterations;  // either of these two may be null
    PatchStatus* status;

    PG_INLINE void operator()(std::size_t patch, int) const {
        const SolveStatus outcome = state->progress.outcome();
        if (iterations != nullptr) iterations[patch] = state->progress.cycles;
        if (status != nullptr)
            status[patch] = outcome == SolveStatus::bad_particle ? PatchStatus::not_finite
                            : outcome == SolveStatus::diverged   ? PatchStatus::iteration_limit
                                                                 : PatchStatus(outcome);
    }
};

}  // namespace poisson_gravity::detail
