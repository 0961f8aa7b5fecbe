// How a solve that fails tells wait(). A solve that succeeds touches none of this.
#pragma once

#include "detail/atomics.hpp"
#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::detail {

// Since the last wait(). On a GPU it lies in pinned memory, which kernels write.
struct FailureLog {
    static constexpr Word none = ~Word{0};
    static constexpr Word statuses = 8;

    Word key = none;
    int cycles = 0;  // these two are a composite solve's
    double residual = 0;

    PG_INLINE bool empty() const { return key == none; }
    SolveStatus status() const { return SolveStatus(key % statuses); }
    std::size_t index() const { return key / statuses; }  // of the patch, or of a bad particle

    // It keeps the lowest index, whatever the order of the threads.
    PG_INLINE void add(SolveStatus status, std::size_t index) {
        atomic_keep_least(key, index * statuses + Word(status));
    }
};

// The two share their numbers.
PG_INLINE SolveStatus as_solve_status(PatchStatus status) { return SolveStatus(status); }

// Which failures of one submission go to the log.
struct FailureWatch {
    FailureLog* log = nullptr;  // null if the caller has taken charge of them
    bool fixed_count = false;   // of cycles or iterations
    std::size_t first = 0;      // the index of what the solver counts as 0

    PG_INLINE bool reports(SolveStatus status) const {
        return log != nullptr && status != SolveStatus::converged &&
               !(fixed_count && status == SolveStatus::cycle_limit);
    }

    PG_INLINE void report(SolveStatus status, std::size_t index) const {
        if (reports(status)) log->add(status, first + index);
    }

    // For a part of a batch.
    FailureWatch from(std::size_t patch) const { return {log, fixed_count, first + patch}; }
};

inline bool has_fixed_count(const SolverOptions& options) {
    const auto without_tolerance = [](const auto& cycles) {
        return cycles.max_cycles && cycles.tolerance == 0.0;
    };
    if (options.scheme == Scheme::composite) return without_tolerance(options.composite);
    if (options.scheme == Scheme::mg) return without_tolerance(options.multigrid);
    return options.sor.max_iterations && options.sor.min_iterations == options.sor.max_iterations;
}

}  // namespace poisson_gravity::detail
