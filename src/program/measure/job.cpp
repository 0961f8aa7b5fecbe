#include "program/measure/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "files/names.hpp"
#include "problems/host_memory.hpp"
#include "program/cli/text.hpp"
#include "program/measure/stored_results.hpp"

namespace poisson_gravity::app {
namespace {

void note_round_off_floor(const Options& options, Precision precision, Report& report) {
    const double floor = precision == Precision::float32 ? multigrid_tolerance_floor<float>
                                                         : multigrid_tolerance_floor<double>;
    const double tolerance = options.tolerance.value_or(floor);
    if (tolerance < floor && std::count(options.schemes.begin(), options.schemes.end(), Scheme::mg))
        report.notices.push_back(
            fmt::format("-e {} is beyond {} precision; mg stopped at the round-off floor, {}.",
                        tolerance, name_of(precision), format_error(floor)));
}

// A failure that the user asked for should not read as a fault of the solver.
void note_loose_tolerance(const Options& options, Report& report) {
    const auto mg_differs = [](const Result& result) {
        return result.scheme == Scheme::mg &&
               (result.failed(Check::agreement) || result.failed(Check::stored_potential) ||
                result.failed(Check::stored_fluid));
    };
    if (options.tolerance && std::any_of(report.results.begin(), report.results.end(), mg_differs))
        report.notices.emplace_back(
            "mg's difference may come from a loose -e; that bound is for the default tolerance.");
}

void sort_by_scheme(const std::vector<Scheme>& order, std::vector<Result>& results) {
    const auto place = [&order](const Result& result) {
        return std::find(order.begin(), order.end(), result.scheme);
    };
    std::stable_sort(results.begin(), results.end(),
                     [&place](const Result& a, const Result& b) { return place(a) < place(b); });
}

}  // namespace

Report run_job(Job&& job, const Options& options, const Communicator& ranks) {
    const Progress progress(ranks.is_first());
    progress.show("Looking at the machine");
    Report report;
    report.machine = set_up_machine(options, ranks);
    progress.show("Preparing the patches");
    job.load(report);
    note_round_off_floor(options, job.precision(), report);

    const Harness harness{options, report.machine, ranks};
    const std::vector<Backend>& backends = report.machine.backends;
    for (const Scheme scheme : job.solving_order(options))
        for (const Backend backend : backends) {
            Result& result = report.results.emplace_back();
            result.scheme = scheme;
            result.backend = backend;
            progress.show(fmt::format("[{}/{}] {}", report.results.size(),
                                      options.schemes.size() * backends.size(),
                                      describe(scheme, backend)));
            job.solve(harness, result);
        }
    doubt_stored_potential(options, report);
    for (const Result& result : report.results)
        for (const FailedCheck& failure : result.failures)
            report.failures.push_back(describe(result.scheme, result.backend) + ": " +
                                      failure.text);
    sort_by_scheme(options.schemes, report.results);

    job.finish(report);
    note_loose_tolerance(options, report);
    report.peak_resident_bytes = ranks.largest(peak_resident_bytes());
    return report;
}

}  // namespace poisson_gravity::app
