// When the cycles stop. An error shows in the residual if it is rough, and in the latest cycle's
// change if it is smooth. Each level holds both against its own force: on a deep one that may be
// a millionth of the root's, or beside a particle 10^12 times as much.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "detail/passes/composite/tallies.hpp"

namespace poisson_gravity::detail {

// A component that is smaller than this share of its level's force has no bound of its own.
inline constexpr double least_component = 1e-4;

// A rough component may be eight times what its samples show.
inline constexpr double least_sampled_component = least_component / 8;

// The first cycle leaves a larger share of its change than the others do.
inline constexpr int least_cycles_at_mesh = 2;

PG_INLINE double allowed_error(const ErrorBounds& bounds, const CycleMaxima& level, int axis) {
    const double component = std::fmax(level.component[axis], least_component * level.force);
    return std::fmin(bounds.force * level.force, bounds.component * component);
}

// How often a level exceeds what is allowed. Everything is in the cycles' units.
class LevelExcess {
public:
    // `felt` is the largest potential whose round-off reaches the level, and `largest` that of all.
    PG_INLINE LevelExcess(const SolveState& state, int level, const CycleMaxima& found, double felt,
                          double largest)
        : input_(state.input), found_(found), ulp_(double_epsilon * felt), largest_(largest) {
        const double h = std::ldexp(input_.root_cell_size, -level);
        wanted_ = input_.bounds.residual * state.largest_source * h * h * state.per_unit;
        // An average carries the round-off of the finer fluxes, which doubles with each level.
        ulp_of_average_ = std::ldexp(double_epsilon * largest, input_.finest_level - level);
    }

    PG_INLINE double of_residual() const { return of_residual(wanted_); }

    PG_INLINE double of_errors() const {
        double least = input_.bounds.potential * largest_;
        double excess = of_change(found_.potential_change, least, 256 * double_epsilon * largest_);
        for (int axis = 0; axis < 3 && has_leaves(); ++axis) {
            const double allowed = allowed_error(input_.bounds, found_, axis);
            excess = std::fmax(excess, of_change(found_.component_change[axis], allowed, 2 * ulp_));
            least = std::fmin(least, allowed);
        }
        return std::fmax(excess, of_residual(least / input_.error_per_residual));
    }

    // Of an error in the force times h, which has been bounded by other means.
    PG_INLINE double of_force_error(double error) const {
        double excess = 0;
        for (int axis = 0; axis < 3 && has_leaves(); ++axis)
            excess = std::fmax(excess,
                               ratio(error, allowed_error(input_.bounds, found_, axis), 2 * ulp_));
        return excess;
    }

    // The most that the level's residual, less its round-off, leaves within a block.
    PG_INLINE double rough_error() const {
        const double residual = std::fmax(found_.residual - composite_round_off * ulp_,
                                          found_.average - composite_round_off * ulp_of_average_);
        return input_.error_per_residual * std::fmax(residual, 0);
    }

private:
    PG_INLINE bool has_leaves() const { return found_.potential > 0; }

    PG_INLINE static double ratio(double found, double allowed, double round_off) {
        return found == 0 ? 0 : found / std::fmax(allowed, round_off);
    }

    PG_INLINE double of_residual(double allowed) const {
        return std::fmax(ratio(found_.residual, allowed, composite_round_off * ulp_),
                         ratio(found_.average, allowed, composite_round_off * ulp_of_average_));
    }

    PG_INLINE double of_change(double change, double allowed, double round_off) const {
        return ratio(change, allowed / input_.error_per_change, round_off);
    }

    const SolveInput& input_;
    const CycleMaxima& found_;
    double ulp_;
    double largest_;
    double wanted_ = 0;
    double ulp_of_average_ = 0;
};

PG_INLINE void stop(SolveState& state, SolveStatus status) {
    state.progress.running = 0;
    state.progress.status = status;
}

// The level that exceeds its bounds most, and of several the coarsest.
struct WorstLevel {
    double excess = 0;
    int level = max_levels;

    PG_INLINE void merge(const WorstLevel& other) {
        if (other.excess > excess || (other.excess == excess && other.level < level)) *this = other;
    }
};

// Its one item has a part for each level.
struct JudgeCycle {
    // After three, the residual's own round-off would show.
    static constexpr int most_incremental = 3;

    // An incremental cycle finds only the first two.
    struct Value {
        double residual = 0;  // the largest, as if its cells were the root's
        WorstBlock worst_block;
        ExactSum total;
        WorstLevel by_residual;
        WorstLevel by_errors;
        double rough_error = 0;
        float potential = 0;
        float potential_change = 0;
        int unsettled_levels = 0;
        int incremental = most_incremental;  // cycles that may follow
        int spoilt_level = max_levels;       // the coarsest: see is_spoilt_by_rounding

        PG_INLINE void merge(const Value& other) {
            residual = larger(residual, other.residual);
            worst_block.merge(other.worst_block);
            total.merge(other.total);
            by_residual.merge(other.by_residual);
            by_errors.merge(other.by_errors);
            rough_error += other.rough_error;
            potential = larger(potential, other.potential);
            potential_change = larger(potential_change, other.potential_change);
            unsettled_levels += other.unsettled_levels;
            incremental = std::min(incremental, other.incremental);
            spoilt_level = std::min(spoilt_level, other.spoilt_level);
        }
    };

    LevelSums<CycleMaxima> levels;
    int cycles;  // since the last judgement
    SolveState* state;

    PG_INLINE int parts(std::size_t) const { return levels.last - levels.first + 1; }

    PG_INLINE Value operator()(std::size_t, int part) const {
        const int level = levels.first + part;
        const CycleMaxima& found = levels[level].largest;
        Value value;
        value.residual = std::ldexp(double{found.residual}, 2 * level);
        value.worst_block = levels[level].worst;
        if (state->progress.running == 0 || state->is_incremental()) return value;

        value.total = levels[level].total;
        value.potential = found.potential;
        value.potential_change = found.potential_change;
        value.unsettled_levels = int(found.unsettled > 0);
        value.incremental = cycles_above_round_off(found);
        if (is_spoilt_by_rounding(level)) value.spoilt_level = level;
        const LevelExcess excess = excess_on(level);
        value.by_residual = value.by_errors = {0, level};
        value.by_residual.merge({excess.of_residual(), level});
        if (value.by_residual.excess > 1) return value;
        value.by_errors.merge({excess.of_errors(), level});
        if (cycles > 0) return value;
        value.by_errors.merge({excess.of_force_error(force_error_of_guess(level)), level});
        value.rough_error = excess.rough_error();
        return value;
    }

    PG_INLINE void finish(std::size_t, const Value& all) const {
        SolveProgress& progress = state->progress;
        if (progress.running == 0) return;
        const bool finite = all.worst_block.score < infinity;
        const double h = state->input.root_cell_size;
        progress.cycles += cycles;
        progress.absolute_residual = finite ? state->unit * all.residual / h / h : infinity;
        progress.residual = progress.absolute_residual == 0
                                ? 0
                                : progress.absolute_residual / state->largest_source;
        if (!finite) progress.residual = infinity;
        if (progress.cycles < int(state->residual_by_cycle.size()))
            state->residual_by_cycle[progress.cycles] = progress.residual;
        if (state->is_incremental()) {
            --progress.incremental;
            return;
        }

        const double largest = state->unit * all.potential;
        const WorstLevel worst = worst_level(all);
        progress.worst_block = finite ? levels[worst.level].worst.name : all.worst_block.name;
        if (cycles > 0 && state->first_potential == 0) state->first_potential = largest;
        state->mean_potential = all.total.value() / state->input.root_cells;
        const bool is_offset =
            state->input.floats && std::fabs(state->mean_potential) > largest / 8;
        state->constant = is_offset ? state->mean_potential : 0;

        // One cycle finds the potential to within a tenth, so a thousand times that is no solution.
        if (!finite)
            stop(*state, SolveStatus::not_finite);
        else if (state->input.evaluates_only)
            stop(*state, SolveStatus::converged);
        else if (!is_offset &&
                 ((worst.excess <= 1 && (cycles > 0 || state->input.may_need_no_cycle)) ||
                  is_as_good_as_the_mesh(all) ||
                  progress.absolute_residual <= state->input.absolute_tolerance))
            stop_converged(all.spoilt_level);
        else if (cycles > 0 && largest > 1000 * state->first_potential)
            stop(*state, SolveStatus::diverged);
        else if (progress.cycles >= state->input.max_cycles)
            stop(*state, SolveStatus::cycle_limit);
        else if (!is_offset && (cycles > 0 || state->input.starts_from_convolution))
            progress.incremental = std::min(all.incremental, cycles_before_end(worst.excess));
    }

private:
    PG_INLINE static int cycles_within(double ratio, double gain_of_cycle) {
        int count = 0;
        for (double gain = gain_of_cycle; count < most_incremental && ratio > gain;
             gain *= gain_of_cycle)
            ++count;
        return count;
    }

    // So many incremental ones cannot end the solve.
    PG_INLINE int cycles_before_end(double excess) const {
        constexpr double best_gain = 25;
        const SolveInput& input = state->input;
        if (!input.may_be_incremental) return 0;
        // Each level quadruples the error of an interpolated guess, over that of its own mesh.
        const bool is_far = input.starts_from_convolution && levels.last - levels.first > 2;
        const int last = input.stops_at_mesh
                             ? std::min(input.max_cycles, least_cycles_at_mesh + int(is_far))
                             : input.max_cycles;
        const double ratio =
            std::fmin(excess, state->progress.absolute_residual / input.absolute_tolerance);
        return std::clamp(last - state->progress.cycles - 1, 0, cycles_within(ratio, best_gain));
    }

    // So many do not bring a level's residual down to the round-off that they gather. That is a
    // float's in the next correction, which is a fraction of the latest. A convolution has left no
    // error that is smooth, so the residual tells the size of the first.
    PG_INLINE int cycles_above_round_off(const CycleMaxima& found) const {
        constexpr double usual_gain = 14;
        if (!(found.residual > 0)) return most_incremental;
        float latest = cycles > 0 ? found.potential_change : 0;
        for (int level = levels.first; level <= levels.last && cycles == 0; ++level)
            latest = larger(
                latest, 5 * larger(levels[level].largest.residual, levels[level].largest.average));
        return cycles_within(found.residual / (std::numeric_limits<float>::epsilon() * latest),
                             usual_gain);
    }

    PG_INLINE bool is_as_good_as_the_mesh(const Value& all) const {
        return state->input.stops_at_mesh && state->progress.cycles >= least_cycles_at_mesh &&
               state->progress.residual <= residual_at_mesh_tolerance &&
               all.potential_change <= residual_at_mesh_tolerance * all.potential &&
               all.unsettled_levels == 0;
    }

    PG_INLINE double given_potential() const { return state->largest_given * state->per_unit; }

    // Round-off reaches all finer levels, and falls off as 1/r on the coarser ones.
    PG_INLINE LevelExcess excess_on(int level) const {
        float felt = 0, largest = 0;
        for (int other = levels.last; other >= levels.first; --other) {
            const float potential = levels[other].largest.potential;
            felt = larger(potential, other >= level ? felt / 2 : felt);
            largest = larger(largest, potential);
        }
        return {*state, level, levels[level].largest, std::fmax(felt, given_potential()),
                std::fmax(largest, given_potential())};
    }

    // Before any cycle there is no change, and the residual alone must bound a smooth error.
    PG_INLINE double force_error_of_guess(int level) const {
        double error = 2 * state->smooth_residual * state->input.farthest_reach;
        for (int coarser = levels.first; coarser <= level; ++coarser)
            error = error / 2 + excess_on(coarser).rough_error();
        return error;
    }

    // By the residual, as long as that exceeds the tolerance.
    PG_INLINE WorstLevel worst_level(const Value& all) const {
        if (all.by_residual.excess > 1) return all.by_residual;
        WorstLevel worst = all.by_errors;
        const double way = state->input.farthest_reach;
        const double error_of_guess = state->smooth_residual * way * way / 2 + all.rough_error;
        const double largest = std::fmax(all.potential, given_potential());
        if (cycles == 0 && error_of_guess > 0)
            worst.merge({error_of_guess / (state->input.bounds.potential * largest), levels.first});
        return worst;
    }

    PG_INLINE void stop_converged(int spoilt_level) const {
        const bool is_spoilt = spoilt_level <= levels.last;
        stop(*state, is_spoilt ? SolveStatus::imprecise : SolveStatus::converged);
        if (is_spoilt) state->progress.worst_block = levels[spoilt_level].worst.name;
    }

    // Rounding moves a given value by half a unit, the ghost cell takes 8/15 of that, and the force
    // half of the ghost cell's. Finer levels lie four cells or more from the edge, and feel an
    // eighth.
    PG_INLINE bool is_spoilt_by_rounding(int level) const {
        const SolveInput& input = state->input;
        const CycleMaxima& first = levels[levels.first].largest;
        const CycleMaxima& found = levels[level].largest;
        if (input.given_epsilon == 0 || found.potential == 0) return false;
        const double share = level == levels.first ? 1 : 0.125;
        const double error =
            std::ldexp(share * input.given_epsilon * first.potential / 4, levels.first - level);
        bool spoilt = error > input.given_bounds.force * found.force;
        for (int axis = 0; axis < 3; ++axis)
            spoilt |= found.component[axis] > least_sampled_component * found.force &&
                      error > allowed_error(input.given_bounds, found, axis);
        return spoilt;
    }
};

}  // namespace poisson_gravity::detail
