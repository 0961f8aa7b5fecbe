// The scalars of a composite solve. They stay with the side that computes, so that no cycle waits
// for the host.
#pragma once

#include <array>
#include <cstdint>

#include "detail/mesh/patch_tree.hpp"

namespace poisson_gravity::detail {

// What the caller asks for.
struct SolveInput {
    const void* density;                         // in the plan's precision, particles included
    std::array<double, max_levels> coefficient;  // 4 pi G a
    double background;
    double tolerance;
    double accuracy;  // of the potential, over its largest value
    double epsilon;   // of the plan's precision
    int max_cycles;
    int finest_level;
    std::size_t particles;
    double root_cells;  // their count
    double root_cell_size;
    double longest_side;  // of the box
};

PG_INLINE bool is_bad_input(SolveStatus status) {
    return status == SolveStatus::not_finite || status == SolveStatus::bad_particle;
}

// How far it has come.
struct SolveProgress {
    std::int32_t running = 1;
    SolveStatus status = SolveStatus::converged;
    int cycles = 0;
    std::uint32_t worst_patch = 0;  // among those of all levels and ranks
    double bad_particles = 0;  // those from the first bad one on; a double, for its atomic maximum
    double overflow = 0;       // likewise, falling with the first patch whose results do not fit
    double residual = 0;

    PG_INLINE bool overflowed() const { return overflow > 0 && !is_bad_input(status); }
    PG_INLINE SolveStatus outcome() const {
        return overflowed() ? SolveStatus::not_finite : status;
    }
    std::size_t named_patch() const {
        return overflowed() ? max_hierarchy_patches - std::size_t(overflow) : worst_patch;
    }
};

struct SourceRule {
    double coefficient;
    double background;
    double mean;

    PG_INLINE double operator()(double density) const {
        return coefficient * (density - background) - mean;
    }
};

// The solve that found the mean source. Together they give the mean density.
struct MeanOrigin {
    std::array<double, max_levels> coefficient;
    double background;
    int finest_level;
    std::int32_t removed;  // whether a mean was taken out

    // Relative, of a level's coefficient since then.
    PG_INLINE double growth(int level, double new_coefficient) const {
        const double former = coefficient[level < finest_level ? level : finest_level];
        return former == 0 ? 0 : new_coefficient / former - 1;
    }
};

struct SolveState {
    SolveInput input;
    SolveProgress progress;

    MeanOrigin mean_origin;
    std::array<double, max_levels> mean_change;  // since then, by a new coefficient
    double mean_source;   // taken out if no face fixes the potential, or else 0
    double source_noise;  // what round-off leaves of that mean
    double largest_source;
    double largest_given;  // of the potential of the level under the coarsest that is solved
    bool all_zero;         // the source and all that is given, and so the solution
    double unit;           // a power of two that brings the fields into the range of a float
    double per_unit;
    double first_potential;  // the largest, after one cycle
    double largest_potential;
    double mean_potential;
    std::array<double, 128> residual_by_cycle;

    template <class Real>
    PG_INLINE const Real* density_of(const LevelShape& level, Slot slot, const Cell& at) const {
        return static_cast<const Real*>(input.density) +
               level.tiling.index(level.tiling.cell(level.first + slot, at));
    }

    PG_INLINE SourceRule source_rule(int level) const {
        return {input.coefficient[level], input.background, mean_source + mean_change[level]};
    }
};

struct StartSolve {
    static constexpr int parts = 1;
    SolveInput input;
    SolveState* state;
    bool keeps_mean;  // density, since the scale factor may have changed
    bool removes_mean;

    PG_INLINE void operator()(std::size_t, int) const {
        const double mean_source = keeps_mean ? state->mean_source : 0;
        const MeanOrigin origin = keeps_mean ? state->mean_origin
                                             : MeanOrigin{input.coefficient, input.background,
                                                          input.finest_level, removes_mean};
        *state = {};
        state->input = input;
        state->mean_source = mean_source;
        state->mean_origin = origin;
        if (origin.removed != 0) state->input.background = origin.background;
        for (int level = 0; keeps_mean && level <= input.finest_level; ++level)
            state->mean_change[level] =
                origin.growth(level, input.coefficient[level]) * mean_source;
    }
};

}  // namespace poisson_gravity::detail
