// Whether the patch method has failed anywhere, once all its levels are solved. An item is a block,
// counted from the first that was solved.
#pragma once

#include <array>
#include <limits>

#include "detail/failure.hpp"
#include "detail/mesh/block_tree.hpp"
#include "detail/passes/particles.hpp"

namespace poisson_gravity::detail {

// All members are maxima, over threads and over ranks.
struct PatchSurvey {
    double from_first_failure;  // a FailureLog's key, counted down from keys
    std::array<double, max_levels> potential;
    std::array<double, max_levels> slope;       // of the potential, in a cell
    std::array<double, max_levels> from_first;  // the name of a level's first block, counted down

    static constexpr double keys = global_names * FailureLog::statuses;

    // A level takes its boundary from the rounded potential of the coarser one. That moves the
    // force by up to a quarter of a unit in the last place over h, which must stay below the
    // method's own error of 1%.
    PG_INLINE bool is_imprecise(int level) const {
        return std::numeric_limits<float>::epsilon() * potential[level] / 4 > 0.01 * slope[level];
    }
};

struct SolvedBlocks {
    Tiling tiling;
    int first_level;
    std::array<std::uint32_t, max_levels + 1> first;  // of each level, and the end
    int rank;
    int last_level;

    PG_INLINE std::size_t block(std::size_t item) const { return first[first_level] + item; }

    PG_INLINE int level_of(std::size_t block) const {
        int level = first_level;
        while (block >= first[level + 1]) ++level;
        return level;
    }
};

template <class Real>
struct SurveyPatches {
    static constexpr int parts = 1;
    SolvedBlocks solved;
    const Real* potential;
    const PatchStatus* status;
    FailureWatch watch;
    PatchSurvey* survey;

    PG_INLINE void operator()(std::size_t item, int) const {
        const Tiling tiling = solved.tiling;
        const std::size_t block = solved.block(item);
        const int level = solved.level_of(block);
        const SolveStatus outcome = as_solve_status(status[tiling.patches(block)]);
        const Word name = GlobalName{level, solved.rank, block - solved.first[level]}.number();
        if (block == solved.first[level])
            atomic_max_magnitude(survey->from_first[level], double(global_names - name));
        if (watch.reports(outcome)) {
            atomic_max_magnitude(
                survey->from_first_failure,
                PatchSurvey::keys - double(name * FailureLog::statuses + Word(outcome)));
        }
        if (sizeof(Real) > sizeof(float) || level == 0 || outcome == SolveStatus::not_finite)
            return;

        constexpr int span = block_side - 2;
        const Real* phi = potential + tiling.index(tiling.cell(block, {1, 1, 1}));
        const auto rise = [&](int i, int j, int k) {
            return std::fabs(double(phi[tiling.offset(i, j, k)]) - *phi);
        };
        atomic_max_magnitude(survey->potential[level], *phi);
        atomic_max_magnitude(
            survey->slope[level],
            std::fmax(std::fmax(rise(span, 0, 0), rise(0, span, 0)), rise(0, 0, span)) / span);
    }
};

// It has one more item, which writes the log.
struct JudgePatches {
    static constexpr int parts = 1;
    SolvedBlocks solved;
    const PatchSurvey* survey;
    const ParticleSurvey* particles;  // null without any
    std::size_t particle_count;
    PatchStatus* status;
    FailureWatch watch;

    PG_INLINE void operator()(std::size_t item, int) const {
        const std::size_t block = solved.block(item);
        if (block == solved.first[solved.last_level + 1]) return log_failure();
        const std::size_t patch = solved.tiling.patches(block);
        if (block == solved.tiling.blocks(patch) && survey->is_imprecise(solved.level_of(block)) &&
            status[patch] == PatchStatus::converged)
            status[patch] = PatchStatus::imprecise;
    }

    PG_INLINE void log_failure() const {
        if (particles != nullptr && particles->from_first_bad > 0)
            return log(SolveStatus::bad_particle, particles->first_bad(particle_count));
        if (survey->from_first_failure > 0) {
            const auto key = Word(PatchSurvey::keys - survey->from_first_failure);
            return log(SolveStatus(key % FailureLog::statuses), key / FailureLog::statuses);
        }
        for (int level = solved.first_level; level <= solved.last_level; ++level)
            if (survey->is_imprecise(level))
                return log(SolveStatus::imprecise, global_names - Word(survey->from_first[level]));
    }

    PG_INLINE void log(SolveStatus outcome, std::size_t index) const {
        if (watch.reports(outcome) && watch.log->empty()) watch.report(outcome, index);
    }
};

}  // namespace poisson_gravity::detail
