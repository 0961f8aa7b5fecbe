// The suite's whole hierarchies: the nested problem, timed and checked as the program does it.
#pragma once

#include <benchmark/benchmark.h>

#include <string>
#include <vector>

#include "program/cli/options.hpp"

namespace poisson_gravity::bench {

struct HierarchyCase {
    Scheme scheme;
    Backend backend;
    app::Precision precision;
    int root_cells;
    int levels;
    const char* family = "nested";
    std::optional<GravityFaces> faces{};
    int particles = 0;  // in each leaf
    bool stops_at_mesh = false;

    // Such as nested/composite/gpu/double/root:256/levels:4
    std::string name() const;
    // Throws if a check fails. The options give the hardware and the number of runs.
    void measure(benchmark::State& state, app::Options options) const;
};

std::vector<HierarchyCase> hierarchy_cases(Backend backend);

}  // namespace poisson_gravity::bench
