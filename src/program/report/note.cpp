// The record that is appended to the file Note. Scripts search it, so its keys never change.
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <ctime>

#include "files/names.hpp"
#include "program/cli/text.hpp"
#include "program/report/report.hpp"
#include "program/report/sides.hpp"

namespace poisson_gravity::app {
namespace {

std::string line(const std::string& key, const std::string& value) {
    return fmt::format("{:<19} : {}\n", key, printable(value));
}

std::string milliseconds(double seconds) { return fmt::format("{:.6e} ms", 1e3 * seconds); }

std::string current_time() { return fmt::format("{:%F %T} UTC", fmt::gmtime(std::time(nullptr))); }

std::string processing_time(const Result& result, double cells_per_patch) {
    const double per_patch = result.total.median / static_cast<double>(result.patches);
    return line(
        upper_case(name_of(result.backend)) + " Processing Time",
        fmt::format("{}, {}/patch/step, {:.6e} grids/sec", milliseconds(result.total.median),
                    milliseconds(per_patch), cells_per_patch / per_patch));
}

std::string performance(const Report& report, Scheme scheme) {
    const auto [cpu, gpu] = Sides(report, scheme);
    std::string text;
    if (const Result* counted = cpu != nullptr ? cpu : gpu)
        text += line("Average Iteration", fmt::format("{:.3f}", counted->mean_iterations));
    for (const Result* result : {cpu, gpu})
        if (result != nullptr && result->convergence)
            text += line(upper_case(name_of(result->backend)) + " Residual",
                         format_error(result->residual));
    for (const Result* result : {cpu, gpu})
        if (result != nullptr) text += processing_time(*result, report.cells_per_patch);
    if (cpu != nullptr && gpu != nullptr)
        text += line("Speedup Ratio", fmt::format("{:.3f}", cpu->total.median / gpu->total.median));
    return text;
}

std::string concurrency(const Concurrency& test) {
    return line("CPU Only  Time", milliseconds(test.cpu_only)) +
           line("GPU Only  Time", milliseconds(test.gpu_only)) +
           line("CPU + GPU Time", milliseconds(test.together)) +
           line("Overlap   Time", milliseconds(test.overlap()));
}

}  // namespace

std::string note_text(const Report& report, const Options& options) {
    std::string text = line("Program", version_text()) + line("Date", current_time()) +
                       line("Command", options.command) + line("Host", report.machine.host.name);
    if (report.machine.device) text += line("Device", report.machine.device->name);
    for (const auto& [label, value] : report.heading) text += line(label, value);
    text += line("Checks", report.passed() ? "passed" : "FAILED");

    for (const Scheme scheme : options.schemes) {
        text += '\n';
        text += line("POT_SCHEME", upper_case(name_of(scheme)));
        if (options.performance_test) text += performance(report, scheme);
        for (const Concurrency& test : report.concurrency)
            if (test.scheme == scheme) text += concurrency(test);
    }
    return text + std::string(screen_width, '-') + "\n";
}

}  // namespace poisson_gravity::app
