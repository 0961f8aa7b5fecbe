// What the caller may ask of a solution: its potential, acceleration, residual and status.
#pragma once

#include "detail/atomics.hpp"
#include "detail/mesh/block_field.hpp"
#include "detail/passes/composite/derivatives.hpp"
#include "detail/passes/composite/state.hpp"
#include "detail/passes/polish/tables.hpp"

namespace poisson_gravity::detail {

// Either may be absent.
template <class Real>
struct LevelResults {
    BlockField<Real> potential;
    BlockField<Real> acceleration;
};

// An item is a block of the level. Finer levels come first, and leave their means in covered cells.
template <class Real>
struct WriteResults {
    static constexpr int parts = octs_per_block;
    static constexpr int outputs = 4;  // the acceleration's components, and then the potential
    static constexpr std::array reach{Reach{Halo::octants, Region::coarse, 0, 1}};
    LevelStack stack;
    SolveState* state;
    LevelResults<Real> own;
    LevelResults<Real> coarser;
    Domain domain;
    bool is_polished;  // the acceleration of blocks with a tile may then be left to that

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Oct oct(stack.level.prefetched(item), part);
        if (oct.block.plain)
            write_leaves<true>(oct);
        else if (!oct.covered())
            write_leaves<false>(oct);
        else
            for (int output = 0; output < outputs; ++output) average_covered(oct, output);
    }

    template <bool Plain>
    PG_INLINE void write_leaves(const Oct& oct) const {
        const OctDerivatives<Plain> derivatives(stack, oct);
        if (writes_acceleration<Plain>(oct)) {
            std::array<OctValues<double>, 3> acceleration;
            for_each_axis(
                [&](auto axis) { acceleration[axis] = acceleration_along(axis, derivatives); });
            write(oct, own.acceleration, coarser.acceleration, acceleration);
        }
        write_potential(oct, derivatives.phi);
    }

    // For a GPU that has a thread for each.
    PG_INLINE void write_output(const Oct& oct, int output) const {
        if (oct.covered()) return average_covered(oct, output);
        const OctDerivatives<false> derivatives(stack, oct);
        if (output == outputs - 1) return write_potential(oct, derivatives.phi);
        for_each_axis([&](auto axis) {
            if (axis == output && writes_acceleration<false>(oct))
                write<1>(oct, own.acceleration, coarser.acceleration,
                         {acceleration_along(axis, derivatives)}, axis);
        });
    }

    template <bool Plain>
    PG_INLINE bool writes_acceleration(const Oct& oct) const {
        const bool has_tile = !Plain && is_polished && oct.block.in_domain(oct.first_cell()) &&
                              needs_tile(oct.block, domain, stack.faces, stack.level.shape.number);
        return own.acceleration && !has_tile;
    }

    template <bool Plain>
    PG_INLINE OctValues<double> acceleration_along(int axis,
                                                   const OctDerivatives<Plain>& derivatives) const {
        const auto [lower, upper] = derivatives.outward_along(axis);
        const Quad<double> across = derivatives.across(axis);
        const double scale = per_difference(axis);
        OctValues<double> acceleration;
        PG_UNROLL
        for (int spot = 0; spot < 4; ++spot) {
            acceleration[oct_cell(axis, 0, spot)] = scale * (across[spot] - lower[spot]);
            acceleration[oct_cell(axis, 1, spot)] = scale * (across[spot] + upper[spot]);
        }
        return acceleration;
    }

    PG_INLINE void write_potential(const Oct& oct, OctValues<double> potential) const {
        const double offset = state->offset_of_results();
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell) potential[cell] -= offset;
        write<1>(oct, own.potential, coarser.potential, {potential});
    }

    // From the rise over two cells to the acceleration.
    PG_INLINE double per_difference(int axis) const {
        return -0.5 / stack.level.shape.widths[axis];
    }

    template <std::size_t Components>
    PG_INLINE void write(const Oct& oct, const BlockField<Real>& field,
                         const BlockField<Real>& coarser_field,
                         const std::array<OctValues<double>, Components>& values,
                         int first = 0) const {
        const StridedField<Real> block = field.of(oct.block.slot());
        const CellView<Real> parent = parent_in(coarser_field, oct);
        double largest = 0;
        PG_UNROLL
        for (int component = 0; component < int(Components); ++component) {
            OctView<Real>(block.cube(0, first + component), oct.first_cell())
                .write(values[component]);
            if (coarser_field)
                parent(first + component, 0, 0) = Real(sum_of(values[component]) / 8);
            largest = larger(largest, largest_of(values[component]));
        }
        note_overflow(oct.block, largest);
    }

    PG_INLINE void note_overflow(const Surroundings& block, double largest) const {
        if (largest > std::numeric_limits<Real>::max())
            atomic_max_magnitude(state->progress.overflow,
                                 double(global_names - stack.level.shape.name_of(block.slot())));
    }

    PG_INLINE void average_covered(const Oct& oct, int output) const {
        const auto average = [&](const BlockField<Real>& field,
                                 const BlockField<Real>& coarser_field, int component) {
            if (!coarser_field) return;
            const OctView<Real> cells(field(oct.block.slot(), component), oct.first_cell());
            parent_in(coarser_field, oct)(component, 0, 0) = Real(sum_of(cells.read()) / 8);
        };
        output == outputs - 1 ? average(own.potential, coarser.potential, 0)
                              : average(own.acceleration, coarser.acceleration, output);
    }

    // The oct's parent cell, whose components lie along the view's x.
    PG_INLINE static CellView<Real> parent_in(const BlockField<Real>& field, const Oct& oct) {
        if (!field) return {};
        const Address parent = oct.block.coarse_address(oct.at);
        const StridedField<Real> block = field.of(parent.slot);
        const auto [i, j, k] = cell_of<block_side>(parent.cell);
        return {&block.cube(0)(i, j, k), block.strides.component, 0, 0};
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
    bool has_means;  // covered cells then keep theirs too, which margins follow

    PG_INLINE void operator()(std::size_t block, int part) const {
        const auto [i, j, k] = cell_of<block_side>(part);
        const std::size_t cell = block * block_cells + part;
        const double missed =
            level.potential[cell] - state->offset_of_results() - gathered(Slot(block))(i, j, k);
        const bool is_leaf = !tree.covers({level.shape.number, Slot(block)}, {i, j, k});
        detail[cell] = is_leaf || has_means ? missed : 0;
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
