// Times and checks one case at a time, and reports it to Google Benchmark.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <variant>

#include "bench/cases.hpp"
#include "bench/hierarchy_cases.hpp"
#include "bench/kick_cases.hpp"
#include "bench/mesh_cases.hpp"
#include "bench/root_cases.hpp"
#include "bench/workload.hpp"
#include "program/measure/machine.hpp"
#include "program/measure/timing.hpp"

namespace poisson_gravity::bench {

class Runner {
public:
    Runner(app::Options options, app::Machine machine)
        : options_(std::move(options)), machine_(std::move(machine)) {}

    void run(benchmark::State& state, const Case& timed);
    void run(benchmark::State& state, const HierarchyCase& timed);
    void run(benchmark::State& state, const KickCase& timed);
    void run(benchmark::State& state, const RootCase& timed);
    void run(benchmark::State& state, const MeshCase& timed);
    bool all_passed() const { return all_passed_; }

private:
    struct Measurement {
        app::Timing timing;
        Outcome outcome;
    };

    void report_failure(benchmark::State& state, const std::function<void()>& work);
    template <class Real>
    void measure(benchmark::State& state, const Case& timed);
    template <class Real>
    Measurement time_and_check(BatchPlan<Real>& plan, const Case& timed,
                               Workload<Real>& workload) const;
    template <class Real>
    Workload<Real>& workload_for(const Case& timed, Placement placement);
    void add_limits(benchmark::State& state, const Case& timed, std::size_t value_bytes);

    app::Options options_;
    app::Machine machine_;
    std::map<Placement, std::variant<std::monostate, Workload<float>, Workload<double>>> workloads_;
    std::map<std::size_t, double> copy_seconds_;  // by the bytes uploaded
    PatchCosts patch_costs_;
    bool all_passed_ = true;
};

}  // namespace poisson_gravity::bench
