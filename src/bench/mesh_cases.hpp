// The suite's boxes, odd roots, stretched cells and ranges, each against aligned cubic patches.
#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <string>
#include <vector>

#include "bench/mesh_shape.hpp"
#include "program/cli/options.hpp"
#include "program/measure/machine.hpp"
#include "program/measure/timing.hpp"

namespace poisson_gravity::bench {

struct MeshCost {
    app::Timing timing;
    double plan_seconds = 0;
    double bytes = 0;  // the plan's on the GPU, or its peak on the CPU
    int cycles = 0;
    double error = 0;
};

// By name, so that a run times each mesh of patches once, however many cases it stands beside.
using PatchCosts = std::map<std::string, MeshCost>;

// A cold composite solve with the acceleration, on arrays that lie where the backend works.
struct MeshCase {
    Backend backend;
    app::Precision precision;
    MeshShape shape;

    // Such as mesh/gpu/double/periodic/root:250/levels:2/boxes:64
    std::string name() const;
    // Throws if the solve fails or its result is wrong.
    void measure(benchmark::State& state, const app::Options& options, const app::Machine& machine,
                 PatchCosts& patch_costs) const;
};

std::vector<MeshCase> mesh_cases(Backend backend);

}  // namespace poisson_gravity::bench
