#include "program/batch/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "files/names.hpp"
#include "problems/host_memory.hpp"
#include "program/measure/checks.hpp"
#include "program/report/ranks.hpp"
#include "program/report/sides.hpp"

namespace poisson_gravity::app {
namespace {

// Of the CPU's result and the GPU's.
std::optional<double> worst(const Sides& sides, std::optional<double> Result::*error) {
    if (sides.cpu == nullptr || !(sides.cpu->*error)) return sides.shown().*error;
    return worse((sides.cpu->*error).value_or(0), (sides.shown().*error).value_or(0));
}

std::string time_table(const Options& options, const Report& report) {
    const std::string side = report.machine.device ? "kernel" : "CPU";
    Table table({"Time", "CPU", "GPU, with\ntransfers", "GPU\nkernel", "speedup\noverall",
                 "speedup\nkernel", side + "\nper patch", side + "\ncells/s"});
    for (const Scheme scheme : options.schemes) {
        const Sides sides(report, scheme);
        const double per_patch =
            sides.shown().compute.median / static_cast<double>(sides.shown().patches);
        table.add_row({name_of(scheme), format_timing(sides.cpu, &Result::total),
                       format_timing(sides.gpu, &Result::total),
                       format_timing(sides.gpu, &Result::compute), sides.speedup(&Result::total),
                       sides.speedup(&Result::compute), format_seconds(per_patch),
                       format_rate(report.cells_per_patch / per_patch)});
    }
    return table.text();
}

std::string accuracy_table(const Options& options, const Report& report) {
    Table table({"Accuracy", "iterations\nCPU", "iterations\nGPU", "residual",
                 "CPU-GPU\ndifference", "analytic\nmean error", "analytic\nmax error",
                 "difference\nfrom file"});
    for (const Scheme scheme : options.schemes) {
        const Sides sides(report, scheme);
        const auto iterations = [scheme](const Result* result) {
            if (result == nullptr || scheme == Scheme::direct) return no_value;
            return fmt::format("{:.1f}", result->mean_iterations);
        };
        table.add_row({name_of(scheme), iterations(sides.cpu), iterations(sides.gpu),
                       format_error(worst(sides, &Result::residual)),
                       format_error(sides.shown().cpu_difference),
                       format_error(worst(sides, &Result::analytic_mean_error), 4),
                       format_error(worst(sides, &Result::analytic_max_error), 4),
                       format_error(worst(sides, &Result::expected_error))});
    }
    return table.text();
}

std::string phase_table(const Report& report) {
    Table table({"GPU", "kernel\ndesign", "upload", "kernel", "download", "submit", "overlap",
                 "overall, of a\nplain copy", "kernel, of\nbandwidth"});
    for (const Result& result : report.results) {
        if (!result.transfers) continue;
        const Transfers& transfers = *result.transfers;
        table.add_row(
            {name_of(result.scheme), result.plan.kernel, format_seconds(transfers.phases.upload),
             format_seconds(transfers.phases.kernel), format_seconds(transfers.phases.download),
             format_seconds(transfers.submit), format_share(transfers.overlap()),
             format_share(transfers.plain_copy / result.total.median),
             format_share(bandwidth_share(result, report.machine).value_or(0))});
    }
    return table.text();
}

std::string concurrency_table(const Report& report) {
    Table table({"At once", "CPU\npatches", "CPU\nalone", "GPU\nalone", "together", "overlap",
                 "of the\nshorter"});
    for (const Concurrency& test : report.concurrency)
        table.add_row({name_of(test.scheme), format_count(test.cpu_patches),
                       format_seconds(test.cpu_only), format_seconds(test.gpu_only),
                       format_seconds(test.together), format_seconds(test.overlap()),
                       format_share(test.overlap() / std::min(test.cpu_only, test.gpu_only))});
    return table.text();
}

std::string settings_line(const BatchSettings& settings) {
    return fmt::format(
        "ghost layers: {} in the solve, {} in the output; {} interpolation; {}",
        settings.geometry.pot_ghost, settings.geometry.gra_ghost, name_of(settings.interpolation),
        settings.has_fluid ? fmt::format("{}-point kick", static_cast<int>(settings.gradient))
                           : "no kick");
}

std::string run_line(const Report& report) {
    std::vector<std::string> parts;
    if (!report.ranks.empty()) parts.push_back(fmt::format("{} ranks", report.ranks.size()));
    const Result& first = report.results.front();
    if (first.backend == Backend::cpu) parts.push_back(first.plan.kernel + " on the CPU");
    std::size_t device_bytes = 0;
    int fewest_runs = first.total.runs;
    for (const Result& result : report.results) {
        device_bytes = std::max(device_bytes, result.plan.device_bytes);
        fewest_runs = std::min(fewest_runs, result.total.runs);
    }
    if (const int streams = report.results.back().plan.streams; report.machine.device)
        parts.push_back(fmt::format("{} stream{} and {} on the GPU", streams,
                                    streams == 1 ? "" : "s", format_bytes(device_bytes)));
    parts.push_back(fewest_runs > 1 ? fmt::format("medians of {}+ runs", fewest_runs)
                                    : "one timed run");
    return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace

void describe_batch(const Options& options, const BatchSource& source, Report& report) {
    const BatchSettings& settings = source.settings();
    const PatchGeometry geometry = settings.geometry;
    const std::size_t patches = report.results.front().patches;
    const auto with_fluid = [&](const Value& value) {
        return settings.has_fluid ? value : Value();
    };
    report.cells_per_patch = cubed(geometry.cells);
    report.settings = {{"problem", options.input ? Value() : source.kind()},
                       {"patches", static_cast<std::int64_t>(patches)},
                       {"precision", name_of(source.precision())},
                       {"patch_size", geometry.cells},
                       {"pot_ghost", geometry.pot_ghost},
                       {"gra_ghost", geometry.gra_ghost},
                       {"interpolation", name_of(settings.interpolation)},
                       {"gradient_points", with_fluid(static_cast<int>(settings.gradient))},
                       {"cell_size", settings.cell_size},
                       {"poisson_coefficient", settings.poisson_coefficient},
                       {"time_step", with_fluid(settings.time_step)}};
    report.heading = {
        {"Problem",
         fmt::format("{}: {} patch{} of {}^3 cells, {} precision",
                     options.input ? options.input->string() : source.kind(), format_count(patches),
                     patches == 1 ? "" : "es", geometry.cells, name_of(source.precision()))},
        {"Settings", settings_line(settings)},
        {"Run", run_line(report)}};

    std::vector<std::string> tables;
    if (options.performance_test) tables.push_back(time_table(options, report));
    tables.push_back(accuracy_table(options, report));
    if (options.performance_test && report.machine.device) tables.push_back(phase_table(report));
    if (!report.concurrency.empty()) tables.push_back(concurrency_table(report));
    if (!report.ranks.empty()) tables.push_back(rank_table(report));
    report.tables = fmt::format("{}", fmt::join(tables, "\n"));
}

}  // namespace poisson_gravity::app
