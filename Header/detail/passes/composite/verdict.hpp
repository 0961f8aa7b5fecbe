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

struct JudgeCycle {
    static constexpr int parts = 1;
    LevelSums<CycleMaxima> levels;
    int cycles;  // since the last judgement
    SolveState* state;

    PG_INLINE void operator()(std::size_t, int) const {
        SolveProgress& progress = state->progress;
        if (progress.running == 0) return;
        const TallySum<CycleMaxima> all = levels.of_all();
        const bool finite = all.worst.score < infinity;
        progress.cycles += cycles;
        progress.absolute_residual = finite ? absolute_residual() : infinity;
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

        const double largest = state->unit * all.largest.potential;
        const Worst worst = worst_level(all.largest.potential);
        progress.worst_block = finite ? levels[worst.level].worst.name : all.worst.name;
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
                  is_as_good_as_the_mesh(all.largest) ||
                  progress.absolute_residual <= state->input.absolute_tolerance))
            stop_converged();
        else if (cycles > 0 && largest > 1000 * state->first_potential)
            stop(*state, SolveStatus::diverged);
        else if (progress.cycles >= state->input.max_cycles)
            stop(*state, SolveStatus::cycle_limit);
        else if (!is_offset && (cycles > 0 || state->input.starts_from_convolution))
            progress.incremental = incremental_cycles(worst.excess, all.largest);
    }

    // So many can neither end the solve, nor bring a level's residual down to the round-off that
    // they gather. That is a float's in the next correction, which is a fraction of the latest.
    // A convolution has left no error that is smooth, so the residual tells the size of the first.
    PG_INLINE int incremental_cycles(double excess, const CycleMaxima& all) const {
        const SolveInput& input = state->input;
        if (!input.may_be_incremental || input.stops_at_mesh) return 0;
        // After three, the residual's own round-off would show.
        int count = std::min(3, input.max_cycles - state->progress.cycles - 1);
        const auto keep_below = [&count](double ratio, double gain_of_cycle) {
            int fitting = 0;
            while (fitting < count && (ratio /= gain_of_cycle) > 1) ++fitting;
            count = fitting;
        };
        constexpr double best_gain = 25, usual_gain = 14;
        keep_below(std::fmin(excess, state->progress.absolute_residual / input.absolute_tolerance),
                   best_gain);
        for (int level = levels.first; level <= levels.last; ++level) {
            const CycleMaxima& found = levels[level].largest;
            const float latest =
                cycles > 0 ? found.potential_change : 5 * larger(all.residual, all.average);
            if (found.residual > 0)
                keep_below(found.residual / (std::numeric_limits<float>::epsilon() * latest),
                           usual_gain);
        }
        return count;
    }

    // The first cycle leaves a larger share of its change than the others do.
    PG_INLINE bool is_as_good_as_the_mesh(const CycleMaxima& all) const {
        if (!state->input.stops_at_mesh || state->progress.cycles < 2) return false;
        bool settled = state->progress.residual <= residual_at_mesh_tolerance &&
                       all.potential_change <= residual_at_mesh_tolerance * all.potential;
        for (int level = levels.first; level <= levels.last; ++level)
            settled &= levels[level].largest.unsettled <= 0;
        return settled;
    }

    struct Worst {
        int level;
        double excess = 0;

        PG_INLINE void add(int at, double found) {
            if (found > excess) *this = {at, found};
        }
    };

    // By the residual, as long as that exceeds the tolerance.
    PG_INLINE Worst worst_level(double largest) const {
        // Round-off reaches all finer levels, and falls off as 1/r on the coarser ones.
        std::array<float, max_levels + 1> of_finer{};
        for (int level = levels.last; level >= levels.first; --level)
            of_finer[level] = larger(levels[level].largest.potential, of_finer[level + 1] / 2);
        double of_coarser = state->largest_given * state->per_unit;
        largest = std::fmax(largest, of_coarser);

        const double given = of_coarser;
        const auto excess_on = [&](int level) {
            of_coarser = std::fmax(of_coarser, levels[level].largest.potential);
            return LevelExcess(*state, level, levels[level].largest,
                               std::fmax(of_coarser, of_finer[level]), largest);
        };
        Worst by_residual{levels.first}, by_errors{levels.first};
        for (int level = levels.first; level <= levels.last; ++level)
            by_residual.add(level, excess_on(level).of_residual());
        if (by_residual.excess > 1) return by_residual;

        of_coarser = given;
        // Before any cycle there is no change, and the residual alone must bound a smooth error.
        const double way = state->input.farthest_reach;
        double force_error = 2 * state->smooth_residual * way;
        double potential_error = state->smooth_residual * way * way / 2;
        for (int level = levels.first; level <= levels.last; ++level) {
            const LevelExcess excess = excess_on(level);
            by_errors.add(level, excess.of_errors());
            if (cycles > 0) continue;
            force_error = force_error / 2 + excess.rough_error();
            potential_error += excess.rough_error();
            by_errors.add(level, excess.of_force_error(force_error));
        }
        if (cycles == 0 && potential_error > 0)
            by_errors.add(levels.first,
                          potential_error / (state->input.bounds.potential * largest));
        return by_errors;
    }

    PG_INLINE double absolute_residual() const {
        double largest = 0;
        for (int level = levels.first; level <= levels.last; ++level)
            largest = std::fmax(largest, std::ldexp(levels[level].largest.residual, 2 * level));
        const double h = state->input.root_cell_size;
        return state->unit * largest / h / h;
    }

    PG_INLINE void stop_converged() const {
        stop(*state, SolveStatus::converged);
        for (int level = levels.last; level >= levels.first; --level) {
            if (!is_spoilt_by_rounding(level)) continue;
            stop(*state, SolveStatus::imprecise);
            state->progress.worst_block = levels[level].worst.name;
        }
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
