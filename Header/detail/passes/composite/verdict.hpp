// When the cycles stop. Each patch leaves a tally, and the sum of the tallies is judged.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "detail/numerics/exact_sum.hpp"
#include "detail/passes/composite/state.hpp"

namespace poisson_gravity::detail {

inline constexpr double double_epsilon = std::numeric_limits<double>::epsilon();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

// Over leaves. Before the first cycle it describes the source, and after that the potential.
template <class Total>
struct TallyOf {
    Total total{};            // weighted by volume, in root cells
    double residual = 0;      // the largest
    double potential = 0;     // the largest; of a source, the size of its potential in one cell
    double change = 0;        // of a patch's mean potential, in the latest cycle
    double excess = -1;       // the largest residual over what is allowed; infinite if not finite
    std::uint64_t patch = 0;  // that has this excess, by its name

    PG_INLINE void merge(const TallyOf& other) {
        total.merge(other.total);
        residual = std::fmax(residual, other.residual);
        potential = std::fmax(potential, other.potential);
        change = std::fmax(change, other.change);
        if (other.excess > excess || (other.excess == excess && other.patch < patch)) {
            excess = other.excess;
            patch = other.patch;
        }
    }
};

using Tally = TallyOf<double>;  // of one patch
using TallySum = TallyOf<ExactSum>;

// A cell's volume, in root cells.
PG_INLINE double volume_of(const LevelShape& level) { return std::ldexp(1.0, -3 * level.number); }

// How often a residual, times h^2, exceeds what is allowed. An average over finer leaves carries
// the round-off of their fluxes, which doubles with each level.
PG_INLINE double excess_of(const SolveState& state, const LevelShape& level, double of_leaves,
                           double of_averages) {
    const SolveInput& input = state.input;
    const double wanted = std::fmax(input.tolerance * state.largest_source, state.source_noise) *
                          level.cell_size * level.cell_size;
    const auto ratio = [&](double residual, double epsilon) {
        const double round_off = composite_round_off * epsilon * state.largest_potential;
        return residual == 0 ? 0 : residual / std::fmax(wanted, round_off);
    };
    const double of_fluxes = double_epsilon * double(1U << (input.finest_level - level.number));
    const double excess = std::fmax(ratio(of_leaves, input.epsilon),
                                    ratio(of_averages, std::fmax(input.epsilon, of_fluxes)));
    return std::fmin(excess, std::numeric_limits<double>::max());
}

// A small residual does not bound a smooth error, so the latest correction must be small too. The
// error that it leaves is at most a third of it.
PG_INLINE double allowed_change(const SolveState& state) {
    const SolveInput& input = state.input;
    return std::fmax(3 * input.accuracy, 256 * input.epsilon) * state.largest_potential +
           state.source_noise * input.longest_side * input.longest_side;
}

PG_INLINE void stop(SolveState& state, SolveStatus status) {
    state.progress.running = 0;
    state.progress.status = status;
}

struct JudgeSource {
    bool removes_mean;

    PG_INLINE void operator()(SolveState& state, const TallySum& source) const {
        if (state.progress.running == 0) return;
        state.progress.worst_patch = std::uint32_t(source.patch);
        if (state.progress.bad_particles > 0)
            stop(state, SolveStatus::bad_particle);
        else if (source.excess == infinity)
            stop(state, SolveStatus::not_finite);
        if (state.progress.running == 0)
            state.progress.residual = state.residual_by_cycle[0] = infinity;

        if (removes_mean) state.mean_source += source.total.value() / state.input.root_cells;
        state.source_noise = 4 * double_epsilon * std::fabs(state.mean_source);
        state.largest_source = source.residual;
        const double h = state.input.root_cell_size;
        const double given = std::fmax(source.potential, state.largest_given);
        const double size = std::fmax(given, state.source_noise * h * h);
        state.all_zero = given == 0;
        int exponent = 0;
        std::frexp(size, &exponent);
        state.unit = std::ldexp(1.0, std::clamp(exponent, -1000, 1000));
        state.per_unit = 1 / state.unit;
    }
};

struct JudgePotential {
    int cycles;  // since the last judgement

    PG_INLINE void operator()(SolveState& state, const TallySum& tally) const {
        SolveProgress& progress = state.progress;
        state.mean_potential = tally.total.value() / state.input.root_cells;
        if (progress.running == 0) return;
        progress.cycles += cycles;
        progress.worst_patch = std::uint32_t(tally.patch);
        progress.residual = tally.residual == 0 ? 0 : tally.residual / state.largest_source;
        if (tally.excess == infinity) progress.residual = infinity;
        if (progress.cycles < int(state.residual_by_cycle.size()))
            state.residual_by_cycle[progress.cycles] = progress.residual;
        state.largest_potential = tally.potential;
        if (progress.cycles <= 1) state.first_potential = tally.potential;

        // One cycle finds the potential to within a tenth, so a thousand times that is no solution.
        if (tally.excess == infinity)
            stop(state, SolveStatus::not_finite);
        else if (tally.excess <= 1 &&
                 (cycles == 0 ? tally.residual == 0 : tally.change <= allowed_change(state)))
            stop(state, SolveStatus::converged);
        else if (tally.potential > 1000 * state.first_potential)
            stop(state, SolveStatus::diverged);
        else if (progress.cycles >= state.input.max_cycles)
            stop(state, SolveStatus::cycle_limit);
    }
};

// In place of a judgement, where other ranks have sums too.
struct KeepSum {
    TallySum* kept;

    PG_INLINE void operator()(SolveState&, const TallySum& sum) const { *kept = sum; }
};

// The tallies are summed in two steps: an item of the first is a group.
struct SumTallies {
    using Value = TallySum;
    const Tally* tallies;
    std::size_t count;
    TallySum* sums;
    std::size_t group = most_groups(count);

    // A warp takes its parts in turn, so both steps get about as many.
    static std::size_t most_groups(std::size_t count) { return std::size_t(std::sqrt(count)) + 1; }

    PG_INLINE int parts(std::size_t item) const {
        return int(count - item * group < group ? count - item * group : group);
    }
    PG_INLINE TallySum operator()(std::size_t item, int part) const {
        const Tally one = tallies[item * group + part];
        return {ExactSum(one.total), one.residual, one.potential,
                one.change,          one.excess,   one.patch};
    }
    PG_INLINE void finish(std::size_t item, const TallySum& sum) const { sums[item] = sum; }
};

template <class Judge>
struct JudgeTallies {
    using Value = TallySum;
    const TallySum* sums;
    int count;
    Judge judge;
    SolveState* state;

    PG_INLINE int parts(std::size_t) const { return count; }
    PG_INLINE TallySum operator()(std::size_t, int part) const { return sums[part]; }
    PG_INLINE void finish(std::size_t, const TallySum& sum) const { judge(*state, sum); }
};

}  // namespace poisson_gravity::detail
