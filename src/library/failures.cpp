#include "src/library/failures.hpp"

#include <string>

#include "detail/require.hpp"

namespace poisson_gravity::detail {
namespace {

constexpr const char* at_limit =
    " has not converged at its limit of iterations or cycles; raise that, or ask for status";

}  // namespace

void throw_if_failed(const FailureLog& of_batches) {
    if (of_batches.empty()) return;
    if (of_batches.status() == SolveStatus::cycle_limit)
        fail(ErrorKind::not_converged, "patch ", of_batches.index(), at_limit);
    fail(ErrorKind::invalid_argument, "patch ", of_batches.index(),
         " has a value that is not finite, or a fluid density that is not positive");
}

void throw_failure(const Convergence& failure, Scheme scheme, bool distributed, const char* noun) {
    const std::string of_rank = distributed ? " of rank " + std::to_string(failure.rank) : "";
    const std::string where = "level " + std::to_string(failure.level) + ", " + noun + " " +
                              std::to_string(failure.patch) + of_rank;
    const bool composite = scheme == Scheme::composite;
    switch (failure.status) {
        case SolveStatus::bad_particle:
            fail(ErrorKind::invalid_argument, "particle ", failure.particle, of_rank,
                 " has a mass or position that is not finite, or lies beyond a face that is not "
                 "periodic");
        case SolveStatus::not_finite:
            fail(ErrorKind::invalid_argument, "the density or the potential is not finite on ",
                 where);
        case SolveStatus::imprecise:
            fail(ErrorKind::invalid_argument, "rounding a coarser level's potential to single ",
                 "precision spoils the force on ", where, "; use double precision, or ",
                 composite ? "start the range on a coarser level, or give a larger tolerance"
                           : "the composite scheme");
        case SolveStatus::diverged: fail(ErrorKind::not_converged, "the solve diverged on ", where);
        default: break;
    }
    if (!composite) fail(ErrorKind::not_converged, where, at_limit);
    fail(ErrorKind::not_converged, "the solve stopped at max_cycles = ", failure.cycles,
         " with the residual ", failure.residual, ", and is furthest from converging on ", where,
         "; raise max_cycles, or ask for status");
}

}  // namespace poisson_gravity::detail
