// The scalars of a composite solve. They stay with the side that computes, so that no cycle waits
// for the host.
#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "detail/failure.hpp"
#include "detail/mesh/block_tree.hpp"
#include "detail/passes/particles.hpp"
#include "detail/state_access.hpp"

namespace poisson_gravity::detail {

// The errors that a converged solve may have.
struct ErrorBounds {
    double residual;   // over the largest source
    double potential;  // over the largest potential
    double force;      // on each level, over its largest force
    double component;  // of the force on each level, over that component's largest value

    // Those of the precision's default tolerance, in proportion.
    template <class Real>
    static ErrorBounds at(double tolerance) {
        const double looser = tolerance / default_composite_tolerance<Real>;
        const bool single = sizeof(Real) == sizeof(float);
        return {tolerance, looser * (single ? 1e-5 : 1e-9), looser * (single ? 3e-4 : 1e-7),
                looser * 1e-2};
    }
};

// What the caller asks for.
struct SolveInput {
    const void* density;  // in packed blocks; in double if it includes particles
    std::array<double, max_levels> coefficient;  // 4 pi G a
    double background;
    bool floats;  // nothing fixes the potential
    ErrorBounds bounds;
    bool stops_at_mesh;  // if that comes first: see mesh_error.hpp
    double absolute_tolerance;
    int max_cycles;
    bool may_need_no_cycle;
    bool evaluates_only;
    bool may_be_incremental;
    bool starts_from_convolution;
    double farthest_reach;  // of an error on the first level, in units of its h
    // The most error that a residual leaves within a block, in the potential or in the force times
    // h.
    double error_per_residual;
    double error_per_change;  // that is left after a cycle, at most
    // The epsilon of the given level under the first, and what rounding to it may cost. It is 0 in
    // double precision, or if no level is given.
    double given_epsilon;
    ErrorBounds given_bounds;
    int finest_level;
    std::size_t particles;
    double root_cells;  // their count
    double root_cell_size;
};

PG_INLINE bool is_bad_input(SolveStatus status) {
    return status == SolveStatus::not_finite || status == SolveStatus::bad_particle;
}

// How far it has come.
struct SolveProgress {
    std::int32_t running = 1;
    SolveStatus status = SolveStatus::converged;
    int cycles = 0;
    int incremental = 0;   // so many cycles come next: see FindResidual
    Word worst_block = 0;  // its GlobalName
    // Falls with the first block whose results do not fit; a double, for its atomic maximum.
    double overflow = 0;
    double residual = 0;
    double absolute_residual = 0;

    PG_INLINE bool overflowed() const { return overflow > 0 && !is_bad_input(status); }
    PG_INLINE SolveStatus outcome() const {
        return overflowed() ? SolveStatus::not_finite : status;
    }
    PG_INLINE std::size_t named_block() const {
        return overflowed() ? global_names - Word(overflow) : worst_block;
    }
};

struct SourceRule {
    double coefficient = 1;
    double background = 0;
    double rest = 0;  // apart, since it may be below the background's last digit

    // In double, or in a vector of them.
    template <class Value>
    PG_INLINE auto operator()(Value density) const {
        return coefficient * ((density - background) - rest);
    }
};

// What a cycle adds to the potential.
struct PotentialUpdate {
    double unit;
    double constant;

    PG_INLINE double operator()(double potential, float correction) const {
        return (potential - constant) + unit * correction;
    }
};

struct SolveState {
    SolveInput input;
    SolveProgress progress;
    ParticleSurvey particles;

    MeanDensity removed;  // the background, unless the domain has no open or dirichlet face
    double largest_source;
    double largest_given;    // of the potential of the level under the coarsest that is solved
    double smooth_residual;  // of a warm start: its largest mean over a block of the first level
    bool all_zero;           // the source and all that is given, and so the solution
    double unit;             // a power of two that brings the fields into the range of a float
    double per_unit;
    double first_potential;  // the largest, after the first exact cycle
    double mean_potential;
    double constant;  // that the next cycle takes out of the potential, to which it costs digits
    std::array<double, 128> residual_by_cycle;

    template <class Real>
    PG_INLINE const Real* density_of(const LevelShape& level, Slot slot, const Cell& at) const {
        return static_cast<const Real*>(input.density) +
               Address{Slot(level.first) + slot, cell_index(at[0], at[1], at[2])}.index();
    }

    PG_INLINE SourceRule source_rule(int level) const {
        return {input.coefficient[level], removed.mean, removed.rest[level]};
    }

    PG_INLINE bool is_incremental() const { return progress.incremental > 0; }
    PG_INLINE PotentialUpdate update() const { return {unit, constant}; }

    // A solve that met bad input must not leave a potential that looks like one.
    PG_INLINE double offset_of_results() const {
        if (is_bad_input(progress.status)) return std::numeric_limits<double>::quiet_NaN();
        return input.floats && !input.evaluates_only ? mean_potential : 0;
    }

    // The first bad particle, or else the block that the outcome names.
    PG_INLINE std::size_t culprit() const {
        return progress.status == SolveStatus::bad_particle ? particles.first_bad(input.particles)
                                                            : progress.named_block();
    }
};

struct StartSolve {
    static constexpr int parts = 1;
    SolveInput input;
    SolveState* state;
    const MeanDensity* of_root;  // null unless a range takes it from there

    PG_INLINE void operator()(std::size_t, int) const {
        *state = {};
        state->input = input;
        state->removed.mean = input.background;
        if (of_root != nullptr) state->removed = *of_root;
    }
};

// Turns a solve that has ended into an evaluation.
struct StartEvaluation {
    static constexpr int parts = 1;
    SolveState* state;

    PG_INLINE void operator()(std::size_t, int) const {
        state->input.evaluates_only = true;
        if (!is_bad_input(state->progress.status)) state->progress = {};
    }
};

// Hands the state to the host, a word for each part. A copy would make a GPU wait longer.
struct ReportOutcome {
    static constexpr int parts = sizeof(SolveState) / sizeof(Word);
    const SolveState* state;
    SolveState* on_host;
    FailureWatch watch;

    PG_INLINE void operator()(std::size_t, int word) const {
        using AnyWord [[gnu::may_alias]] = Word;
        reinterpret_cast<AnyWord*>(on_host)[word] = reinterpret_cast<const AnyWord*>(state)[word];
        if (word == 0) log_failure();
    }

    PG_INLINE void log_failure() const {
        const SolveProgress& progress = state->progress;
        if (!watch.reports(progress.outcome()) || !watch.log->empty()) return;
        watch.report(progress.outcome(), state->culprit());
        watch.log->cycles = progress.cycles;
        watch.log->residual = progress.residual;
    }
};

}  // namespace poisson_gravity::detail
