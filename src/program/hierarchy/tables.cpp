#include "program/hierarchy/tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "files/names.hpp"
#include "problems/host_memory.hpp"
#include "program/report/ranks.hpp"
#include "program/report/sides.hpp"

namespace poisson_gravity::app {
namespace {

std::vector<std::string> level_row(const Sides& sides, std::size_t index) {
    const bool by_patches = !sides.shown().convergence;
    const auto timing = [index](const Result& side) { return side.levels[index].compute; };
    const auto time = [&](const Result* side) {
        return side != nullptr && by_patches ? format_seconds(timing(*side).median) : no_value;
    };
    const LevelResult& level = sides.shown().levels[index];
    return {index == 0 ? name_of(sides.shown().scheme) : "",
            index == 0 && by_patches ? "FFT 0" : std::to_string(index),
            format_count(level.patches),
            time(sides.cpu),
            time(sides.gpu),
            by_patches ? sides.speedup(timing) : no_value,
            by_patches && level.mean_iterations > 0 ? fmt::format("{:.1f}", level.mean_iterations)
                                                    : no_value,
            format_error(level.cpu_difference),
            format_error(level.expected_error),
            format_error(level.analytic_mean_error),
            format_error(level.analytic_max_error),
            format_error(level.analytic_acceleration_error)};
}

std::string level_table(const std::vector<Sides>& schemes) {
    Table table({"scheme", "level", "patches", "CPU\ntime", "GPU\ntime", "speedup", "mean\niter.",
                 "CPU-GPU\ndiff.", "stored\ndiff.", "analytic\nmean", "analytic\nmax",
                 "accel.\nrms"});
    for (const Sides& sides : schemes)
        for (std::size_t level = 0; level < sides.shown().levels.size(); ++level)
            table.add_row(level_row(sides, level));
    return table.text();
}

std::string in_place_table(const std::vector<Sides>& schemes) {
    const auto refined = [](const Result* side) {
        const std::optional<double> time =
            side != nullptr ? refined_ns_per_patch(*side) : std::nullopt;
        return time ? format_seconds(1e-9 * *time) : no_value;
    };
    Table table({"potential and\nacceleration", "CPU\nall levels", "GPU\nall levels", "speedup",
                 "CPU per\nref. patch", "GPU per\nref. patch"});
    for (const Sides& sides : schemes)
        table.add_row({name_of(sides.shown().scheme), format_timing(sides.cpu, &Result::compute),
                       format_timing(sides.gpu, &Result::compute), sides.speedup(&Result::compute),
                       refined(sides.cpu), refined(sides.gpu)});
    return table.text();
}

std::string from_host_table(const std::vector<Sides>& schemes, double upload_seconds) {
    Table table({"potential\nalone", "CPU\nall levels", "GPU host\nto host", "speedup",
                 "density\nuploads"});
    for (const Sides& sides : schemes)
        table.add_row(
            {name_of(sides.shown().scheme), format_timing(sides.cpu, &Result::total),
             format_timing(sides.gpu, &Result::total), sides.speedup(&Result::total),
             sides.gpu ? format_ratio(sides.gpu->total.median / upload_seconds) : no_value});
    return table.text();
}

std::string cycle_table(const Sides& sides) {
    Table table({name_of(Scheme::composite), "cycles", "residual", "time a\npatch"});
    for (const Result* side : {sides.cpu, sides.gpu})
        if (side != nullptr && side->convergence)
            table.add_row({upper_case(name_of(side->backend)),
                           std::to_string(side->convergence->cycles), format_error(side->residual),
                           format_seconds(side->compute.median / side->patches)});
    return table.text();
}

std::string mesh_table(const std::vector<Sides>& schemes) {
    Table table({"mesh", "CPU\nplan", "CPU\nregrid", "GPU\nplan", "GPU\nregrid"});
    const auto plan = [](const Result* side) {
        return side != nullptr ? format_seconds(side->plan_seconds) : no_value;
    };
    const auto regrid = [](const Result* side) {
        return side != nullptr && side->regrid_seconds ? format_seconds(*side->regrid_seconds)
                                                       : no_value;
    };
    for (const Sides& sides : schemes)
        table.add_row({name_of(sides.shown().scheme), plan(sides.cpu), regrid(sides.cpu),
                       plan(sides.gpu), regrid(sides.gpu)});
    return table.text();
}

// The schemes of the patch method agree, so one stands for all.
std::string force_table(const Result& result) {
    Table table({"force of " + name_of(result.scheme) + "\nagainst composite", "rms\ndiff.",
                 "largest\ndiff."});
    const auto add = [&table](const std::string& label,
                              const std::optional<ForceDifference>& difference) {
        if (difference)
            table.add_row(
                {label, format_error(difference->rms), format_error(difference->largest)});
    };
    for (std::size_t level = 0; level < result.levels.size(); ++level)
        add(fmt::format("level {}", level), result.levels[level].force_difference);
    add("all leaves", result.force_difference);
    return table.text() + wrap("",
                               "The two methods solve different equations, so this is information "
                               "and not a failure.");
}

std::string message_table(const std::vector<Result>& results) {
    Table table({"sent among\nthe ranks", "in\neach", "most messages\nof a rank",
                 "most bytes\nof a rank", "messages\nof all", "bytes\nof all", "collectives",
                 "through"});
    for (const Result& result : results) {
        const auto add = [&](const char* during, const JobMessages& sent) {
            table.add_row({name_of(result.scheme) + " " + upper_case(name_of(result.backend)),
                           during, format_count(sent.largest.count),
                           format_bytes(sent.largest.bytes), format_count(sent.total.count),
                           format_bytes(sent.total.bytes), format_count(sent.total.collectives),
                           result.communication->through_nccl ? "NCCL" : "MPI"});
        };
        if (!result.communication) continue;
        add("solve", result.communication->solve);
        if (result.communication->cycle) add("cycle", *result.communication->cycle);
    }
    return table.text();
}

std::string gpu_legend(const Result& gpu, double upload_seconds) {
    return wrap("", fmt::format("Host to host is density up and potential down. Uploading the "
                                "density alone takes {}. The plan for {} holds {} bytes of GPU "
                                "memory a patch.",
                                format_seconds(upload_seconds), name_of(gpu.scheme),
                                format_count(gpu.plan.device_bytes / gpu.patches)));
}

}  // namespace

std::optional<double> refined_ns_per_patch(const Result& result) {
    if (result.levels.size() < 2 || result.convergence) return std::nullopt;
    double seconds = 0;
    for (std::size_t level = 1; level < result.levels.size(); ++level)
        seconds += result.levels[level].compute.median;
    return ns_per_patch(seconds, result.patches - result.levels.front().patches);
}

double density_upload_seconds(const Result& result, Precision precision, const Report& report) {
    const std::size_t patches =
        report.ranks.empty() ? result.patches
                             : std::ranges::max(report.ranks, {}, &RankInfo::patches).patches;
    const double bytes = report.cells_per_patch * patches * value_bytes(precision);
    return report.machine.limits ? bytes / report.machine.limits->upload : 0;
}

std::string hierarchy_tables(const std::vector<Scheme>& schemes, Precision precision,
                             const Report& report) {
    std::vector<Sides> sides;
    sides.reserve(schemes.size());
    for (const Scheme scheme : schemes) sides.emplace_back(report, scheme);
    const double upload = density_upload_seconds(report.results.front(), precision, report);
    std::string text = fmt::format("{}\n{}\n{}", level_table(sides), in_place_table(sides),
                                   from_host_table(sides, upload));
    for (const Sides& scheme : sides)
        if (scheme.shown().convergence) text += '\n' + cycle_table(scheme);
    text += '\n' + mesh_table(sides);
    const auto compared = std::find_if(sides.rbegin(), sides.rend(), [](const Sides& scheme) {
        return scheme.shown().force_difference.has_value();
    });
    if (compared != sides.rend()) text += '\n' + force_table(compared->shown());
    if (!report.ranks.empty())
        text += fmt::format("\n{}\n{}", message_table(report.results), rank_table(report));
    if (const Result* gpu = sides.back().gpu) text += '\n' + gpu_legend(*gpu, upload);
    return text;
}

}  // namespace poisson_gravity::app
