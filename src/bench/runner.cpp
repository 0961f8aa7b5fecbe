#include "bench/runner.hpp"

#include <fmt/format.h>

#include <limits>
#include <stdexcept>

#include "bench/require_accurate.hpp"
#include "problems/host_memory.hpp"
#include "program/batch/checks.hpp"

namespace poisson_gravity::bench {
namespace {

using app::ns_per_patch;

Placement placement_of(Path path) {
    if (path == Path::cpu) return Placement::pageable;
    return path == Path::host ? Placement::pinned : Placement::device;
}

void require_right(const Outcome& outcome, double bound) {
    if (outcome.failed_patches > 0)
        throw std::runtime_error(fmt::format("{} patches failed", outcome.failed_patches));
    require_accurate(outcome.error, bound);
}

}  // namespace

void Runner::run(benchmark::State& state, const Case& timed) {
    report_failure(state, [&] {
        if (timed.precision == app::Precision::float32)
            measure<float>(state, timed);
        else
            measure<double>(state, timed);
    });
}

void Runner::run(benchmark::State& state, const HierarchyCase& timed) {
    workloads_.clear();
    report_failure(state, [&] { timed.measure(state, options_); });
}

void Runner::run(benchmark::State& state, const KickCase& timed) {
    workloads_.clear();
    report_failure(state, [&] { timed.measure(state, options_, machine_); });
}

void Runner::run(benchmark::State& state, const RootCase& timed) {
    workloads_.clear();
    report_failure(state, [&] { timed.measure(state, options_, machine_); });
}

void Runner::run(benchmark::State& state, const MeshCase& timed) {
    workloads_.clear();
    report_failure(state, [&] { timed.measure(state, options_, machine_, patch_costs_); });
}

void Runner::report_failure(benchmark::State& state, const std::function<void()>& work) {
    try {
        work();
    } catch (const std::exception& error) {
        all_passed_ = false;
        state.SkipWithError(error.what());
    }
}

template <class Real>
void Runner::measure(benchmark::State& state, const Case& timed) {
    Workload<Real>& workload = workload_for<Real>(timed, placement_of(timed.path));
    BatchConfig config = timed.config(machine_.device_id());
    config.solver.interpolation = workload.settings().interpolation;
    BatchPlan<Real> plan(config);
    const auto [timing, outcome] = time_and_check(plan, timed, workload);

    state.SetLabel(plan.info().kernel);
    state.counters = {{"ns_per_patch", ns_per_patch(timing.median, timed.patches)},
                      {"spread", timing.spread},
                      {"mean_iterations", outcome.mean_iterations},
                      {"error", outcome.error}};
    if (timed.path == Path::host) {
        const double seconds =
            time_and_check(plan, timed, workload_for<Real>(timed, Placement::pageable))
                .timing.median;
        state.counters["pageable_ns_per_patch"] = ns_per_patch(seconds, timed.patches);
        state.counters["pageable_share"] = timing.median / seconds;
    }
    add_limits(state, timed, sizeof(Real));
    // Google Benchmark would average its iterations, so its only one is the median.
    while (state.KeepRunning()) state.SetIterationTime(timing.median);
}

template <class Real>
Runner::Measurement Runner::time_and_check(BatchPlan<Real>& plan, const Case& timed,
                                           Workload<Real>& workload) const {
    Batch<Real> batch;
    const app::Runs runs = app::time_runs(
        options_.repeat, [&] { batch = workload.next_batch(timed.patches); },
        [&] { return app::timed_solve(plan, batch); });
    const app::Timing timing = timed.path == Path::device ? summarise(runs, app::kernel_seconds)
                                                          : summarise(runs, &app::Run::wall);
    const Outcome outcome = workload.check();
    SolverOptions solver = timed.config(machine_.device_id()).solver;
    solver.interpolation = workload.settings().interpolation;
    require_right(outcome, app::accuracy_bound(solver, timed.geometry, timed.precision));
    return {timing, outcome};
}

template <class Real>
Workload<Real>& Runner::workload_for(const Case& timed, Placement placement) {
    auto& kept = workloads_[placement];
    auto* const current = std::get_if<Workload<Real>>(&kept);
    if (current != nullptr && current->settings().geometry == timed.geometry) return *current;

    if (placement != Placement::device)
        app::require_host_memory(
            double(full_batch(timed.geometry) * moved_size(timed.geometry) * sizeof(Real)),
            "a full batch");
    app::Options options = options_;
    options.discretisation.reset();  // a batch has none
    options.patch_size = timed.geometry.cells;
    options.pot_ghost = timed.geometry.pot_ghost;
    options.gra_ghost = timed.geometry.gra_ghost;
    kept = std::monostate{};
    return kept.emplace<Workload<Real>>(app::BatchSource(options), placement, machine_.device_id());
}

// The time of moving the same bytes and doing nothing else, measured in this run.
void Runner::add_limits(benchmark::State& state, const Case& timed, std::size_t value_bytes) {
    if (timed.path == Path::cpu || !machine_.limits) return;
    const std::size_t up = timed.patches * input_size(timed.geometry) * value_bytes;
    const std::size_t down = timed.patches * timed.geometry.output_size() * value_bytes;
    if (timed.path == Path::device) {
        const double bandwidth = machine_.limits->device;
        state.counters["device_gb_per_s"] = bandwidth / 1e9;
        state.counters["floor_ns_per_patch"] =
            ns_per_patch(double(up + down) / bandwidth, timed.patches);
        return;
    }
    if (!copy_seconds_.contains(up))
        copy_seconds_[up] = measure_two_way_copy(machine_.device_id(), up, down,
                                                 std::numeric_limits<std::size_t>::max());
    state.counters["copy_ns_per_patch"] = ns_per_patch(copy_seconds_[up], timed.patches);
}

}  // namespace poisson_gravity::bench
