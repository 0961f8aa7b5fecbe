// What the caller may ask of a solution: its potential, acceleration, residual and status.
#pragma once

#include "detail/atomics.hpp"
#include "detail/mesh/block_field.hpp"
#include "detail/passes/composite/derivatives.hpp"
#include "detail/passes/composite/state.hpp"

namespace poisson_gravity::detail {

// Either may be absent.
template <class Real>
struct LevelResults {
    BlockField<Real> potential;
    BlockField<Real> acceleration;

    // Field 0 is the potential, and 1 to 3 are the acceleration.
    PG_INLINE bool has(int field) const { return bool(field == 0 ? potential : acceleration); }
    PG_INLINE CellView<Real> operator()(Slot block, int field) const {
        return field == 0 ? potential(block) : acceleration(block, field - 1);
    }
};

// An item is a block of the level. Finer levels come first, and leave their means in covered cells.
template <class Real>
struct WriteResults {
    static constexpr int parts = octs_per_block;
    static constexpr std::array reach{Reach{Halo::octants, Region::coarse, 0, 1}};
    LevelStack stack;
    SolveState* state;
    LevelResults<Real> own;
    LevelResults<Real> coarser;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Oct oct(stack.level.surroundings[item], part);
        if (oct.block.plain)
            write_leaves<true>(oct);
        else if (!oct.covered())
            write_leaves<false>(oct);
        else
            for (int field = 0; field < 4; ++field)
                if (coarser.has(field)) average_down(oct, field, cells_of(oct, field).read());
    }

    template <bool Plain>
    PG_INLINE void write_leaves(const Oct& oct) const {
        const OctDerivatives<Plain> derivatives(stack, oct);
        if (own.acceleration) {
            std::array<OctValues<double>, 3> acceleration;
            for_each_face([&](auto axis, auto side) {
                const double per_difference = -0.5 / stack.level.shape.widths[axis];
                const Quad<double> outward = derivatives.outward(axis, side);
                const Quad<double> across = derivatives.across(axis);
                PG_UNROLL
                for (int spot = 0; spot < 4; ++spot)
                    acceleration[axis][oct_cell(axis, side, spot)] =
                        per_difference *
                        (side == 0 ? across[spot] - outward[spot] : across[spot] + outward[spot]);
            });
            PG_UNROLL
            for (int axis = 0; axis < 3; ++axis) write(oct, 1 + axis, acceleration[axis]);
        }
        OctValues<double> potential = derivatives.phi;
        const double offset = state->offset_of_results();
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell) potential[cell] -= offset;
        write(oct, 0, potential);
    }

    PG_INLINE OctView<Real> cells_of(const Oct& oct, int field) const {
        return {own(oct.block.slot(), field), oct.first_cell()};
    }

    PG_INLINE void write(const Oct& oct, int field, const OctValues<double>& values) const {
        if (largest_of(values) > std::numeric_limits<Real>::max())
            atomic_max_magnitude(
                state->progress.overflow,
                double(max_hierarchy_patches - stack.level.shape.first_name - oct.block.slot()));
        cells_of(oct, field).write(values);
        if (coarser.has(field)) average_down(oct, field, values);
    }

    PG_INLINE void average_down(const Oct& oct, int field, const OctValues<double>& values) const {
        const Address parent = oct.block.coarse_address(oct.at);
        const auto [i, j, k] = cell_of<block_side>(parent.cell);
        coarser(parent.slot, field)(i, j, k) = Real(sum_of(values) / 8);
    }
};

// The latest residual, whose covered cells hold their means. An item is a block.
template <class Real>
struct WriteResidual {
    static constexpr int parts = block_cells;
    LevelView level;
    const SolveState* state;
    Real* packed;

    PG_INLINE void operator()(std::size_t block, int part) const {
        const double h = level.shape.cell_size;
        const std::size_t cell = block * block_cells + part;
        packed[cell] = Real(level.residual[cell] * state->unit / h / h);
    }
};

// What the caller's potential misses of the solution in a leaf, once it has been gathered into
// blocks again. With that, a later range or warm start recovers the cells that the solver added.
// An item is a block of the level.
template <class Real>
struct KeepDetail {
    static constexpr int parts = block_cells;
    BlockTree tree;
    LevelView level;
    const SolveState* state;
    BlockField<Real> gathered;
    double* detail;

    PG_INLINE void operator()(std::size_t block, int part) const {
        const auto [i, j, k] = cell_of<block_side>(part);
        const std::size_t cell = block * block_cells + part;
        const double missed =
            level.potential[cell] - state->offset_of_results() - gathered(Slot(block))(i, j, k);
        const bool is_leaf = !tree.covers({level.shape.number, Slot(block)}, {i, j, k});
        detail[cell] = is_leaf ? missed : 0;
    }
};

// The solution is one, so all boxes share its status. An item is a box.
struct ReportStatus {
    static constexpr int parts = 1;
    const SolveState* state;
    std::int32_t* iterations;  // either may be null
    PatchStatus* status;

    PG_INLINE void operator()(std::size_t box, int) const {
        const SolveStatus outcome = state->progress.outcome();
        if (iterations != nullptr) iterations[box] = state->progress.cycles;
        if (status != nullptr)
            status[box] = outcome == SolveStatus::bad_particle ? PatchStatus::not_finite
                          : outcome == SolveStatus::diverged   ? PatchStatus::iteration_limit
                                                               : PatchStatus(outcome);
    }
};

}  // namespace poisson_gravity::detail
