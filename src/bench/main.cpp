// PoissonGravityBench: the Google Benchmark suite.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <string_view>

#include "bench/runner.hpp"
#include "poisson_gravity/names.hpp"
#include "program/cli/process.hpp"

namespace poisson_gravity::bench {
namespace {

void print_help() {
    fmt::print(R"(Times batches, hierarchies and kicks, and checks their results.

  --input FILE    use a batch file's patches and shape, not clumps in several shapes
  --backend NAME  cpu, gpu or both (default: both, or the CPU alone without a GPU)
  -g ID           GPU (default: 0)
  -t N            most CPU threads (default: all)
  --repeat N      timed runs of each case (default: enough for a steady median)
  --discretisation NAME  of the composite solves: polished (default) or amrex

Cases are named PATH/SCHEME/KERNEL/PRECISION/cells:N/ghost:N/patches:N. PATH is device (the kernel
alone, timed by events), host (with transfers) or cpu. Without --input, whole hierarchies follow,
as nested/SCHEME/BACKEND/PRECISION/root:N/levels:N and, in harder forms, shape/...; kicks, as
kick/KIND/BACKEND/PRECISION/GRAVITY/patches:N, roots, as root/isolated/BACKEND/single/side:N, and
boxes, odd roots, stretched cells and ranges, as mesh/BACKEND/PRECISION/FACES/root:N/levels:N/...
A host case is timed on pinned arrays, and its pageable_share is the speed from ordinary ones. A
mesh's time_ratio and memory_ratio are for each cell, against the nearest aligned cubic patches.
For example:

  PoissonGravityBench --benchmark_filter='^device/direct/.*/cells:8/ghost:5/'
  PoissonGravityBench --benchmark_filter='^nested/composite/'
  PoissonGravityBench --benchmark_filter='^kick/unsplit/'
  PoissonGravityBench --benchmark_filter='^mesh/.*/widths:'

Google Benchmark's own flags:
)");
    benchmark::PrintDefaultHelp();
}

// The flags are the main program's, less those that the cases decide.
app::Options parse(const std::vector<std::string>& arguments) {
    constexpr std::array<std::string_view, 6> allowed{"--input",          "--backend", "--repeat",
                                                      "--discretisation", "-g",        "-t"};
    for (const std::string& argument : arguments) {
        const bool flag = argument.starts_with("-") &&
                          argument.find_first_not_of("-0123456789") != std::string::npos;
        const auto names_it = [&](std::string_view name) { return argument.starts_with(name); };
        if (flag && std::none_of(allowed.begin(), allowed.end(), names_it))
            throw Error(ErrorKind::invalid_argument,
                        fmt::format("unknown flag {}; allowed: {} and --benchmark_*; see --help",
                                    argument, fmt::join(allowed, ", ")));
    }
    app::Options options = app::parse_options(arguments);
    if (!options.input) options.problem = app::Problem::clumps;
    return options;
}

void add_context(const app::Options& options, const app::Machine& machine) {
    benchmark::AddCustomContext("problem",
                                options.input ? options.input->filename().string() : "clumps");
    benchmark::AddCustomContext(
        "discretisation",
        name_of(options.discretisation.value_or(HierarchyConfig().discretisation)));
    benchmark::AddCustomContext("cpu", machine.host.cpu);
    if (machine.device) benchmark::AddCustomContext("gpu", machine.device->name);
    if (!machine.no_gpu_reason.empty())
        benchmark::AddCustomContext("no_gpu", machine.no_gpu_reason);
}

template <class Timed>
void register_cases(Runner& runner, const std::vector<Timed>& cases) {
    for (const Timed& timed : cases) {
        const auto measure = [&runner, timed](benchmark::State& state) {
            runner.run(state, timed);
        };
        benchmark::RegisterBenchmark(timed.name().c_str(), measure)
            ->Iterations(1)
            ->UseManualTime()
            ->Unit(benchmark::kMicrosecond);
    }
}

int run(const std::vector<std::string>& arguments) {
    if (std::count(arguments.begin(), arguments.end(), "-h") > 0) {
        print_help();
        return 0;
    }
    const app::Options options = parse(arguments);
    const Geometries geometries = options.input
                                      ? Geometries{app::BatchSource(options).settings().geometry}
                                      : usual_geometries();
    const app::Machine machine = app::set_up_machine(options);
    add_context(options, machine);

    Runner runner(options, machine);
    for (const Backend backend : machine.backends)
        register_cases(runner, backend == Backend::gpu
                                   ? gpu_cases(geometries, machine.device_id())
                                   : cpu_cases(geometries, machine.host.threads));
    if (!options.input)
        for (const Backend backend : machine.backends) {
            register_cases(runner, hierarchy_cases(backend));
            register_cases(runner, kick_cases(backend));
            register_cases(runner, root_cases(backend));
            register_cases(runner, mesh_cases(backend));
        }
    const std::size_t matched = benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
    if (matched == 0) return 2;
    return runner.all_passed() ? 0 : 1;
}

}  // namespace
}  // namespace poisson_gravity::bench

int main(int argc, char** argv) {
    using namespace poisson_gravity;
    benchmark::Initialize(&argc, argv, bench::print_help);
    const app::GuardedProcess guarded;
    try {
        return bench::run({argv + 1, argv + argc});
    } catch (const Error& error) {
        fmt::print(stderr, "PoissonGravityBench: {}\n", error.what());
        return error.kind() == ErrorKind::invalid_argument ? 2 : 3;
    }
}
