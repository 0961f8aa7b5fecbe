// The errors that wait() throws for a solve that has failed.
#pragma once

#include <optional>
#include <utility>

#include "detail/failure.hpp"

namespace poisson_gravity::detail {

// Does nothing if the log is empty.
void throw_if_failed(const FailureLog& of_batches);

// The wait() of a batch's solver or of a kicker.
template <class Solver>
Timings wait_for_patches(Solver& solver) {
    const std::optional<Timings> timings = solver.wait();
    if (timings) throw_if_failed(std::exchange(*solver.failure_log(), {}));
    return timings.value_or(Timings{});
}

// `failure` is not converged. It has cycles only if the composite solve made it.
[[noreturn]] void throw_failure(const Convergence& failure, Scheme scheme, bool distributed,
                                const char* noun);

}  // namespace poisson_gravity::detail
