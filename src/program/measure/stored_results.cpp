#include "program/measure/stored_results.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "problems/hierarchy_problem.hpp"
#include "program/cli/text.hpp"
#include "program/measure/checks.hpp"

namespace poisson_gravity::app {
namespace {

constexpr double little = 1e-3;   // a stale potential or a wrong setting is further off
constexpr double both_sides = 2;  // our result and the stored one may each be off by one bound

bool passes_own_checks(const Result& result) {
    return std::ranges::all_of(result.failures, [](const FailedCheck& failure) {
        return failure.check == Check::stored_potential || failure.check == Check::stored_fluid;
    });
}

bool has_given_tolerance(const Options& options, Scheme scheme) {
    return options.tolerance && (scheme == Scheme::mg || scheme == Scheme::composite);
}

// By a solve that does not iterate, a checked residual, or a second scheme.
bool is_confirmed(const Report& report, const Result& result) {
    return result.scheme == Scheme::direct || result.residual ||
           std::ranges::any_of(report.results, [&result](const Result& other) {
               return other.scheme != result.scheme &&
                      method_of(other.scheme) == method_of(result.scheme);
           });
}

}  // namespace

bool outranks_stored(const Options& options, const Report& report, const Result& result) {
    return passes_own_checks(result) && !has_given_tolerance(options, result.scheme) &&
           std::ranges::none_of(report.results,
                                [](const Result& other) { return other.failed(Check::agreement); });
}

void doubt_stored_potential(const Options& options, Report& report) {
    if (!std::ranges::all_of(report.results, passes_own_checks)) return;
    bool in_doubt = false;
    double difference = 0;
    double excess = 0;
    for (const Result& result : report.results) {
        for (const FailedCheck& failure : result.failures) excess = worse(excess, failure.excess);
        if (!result.failed(Check::stored_potential)) continue;
        in_doubt =
            in_doubt || (outranks_stored(options, report, result) && is_confirmed(report, result));
        difference = worse(difference, result.expected_error.value_or(0));
    }
    if (!(in_doubt && difference <= little)) return;

    const bool tolerated = excess <= both_sides;
    report.notices.push_back(fmt::format(
        "The stored potential may be unconverged: it differs by only {}, {} twice the bound, and "
        "our results pass every other check. GAMER's SOR, for one, can stop early; a larger "
        "SOR_MIN_ITER prevents that.",
        format_error(difference), tolerated ? "which is within" : "though that is above"));
    if (tolerated)
        for (Result& result : report.results) result.failures.clear();
}

}  // namespace poisson_gravity::app
