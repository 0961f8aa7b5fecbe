// The suite's isolated roots of many sides, in single precision and with the acceleration, on
// arrays that lie where the backend works.
#pragma once

#include <benchmark/benchmark.h>

#include <string>
#include <vector>

#include "program/cli/options.hpp"
#include "program/measure/machine.hpp"

namespace poisson_gravity::bench {

struct RootCase {
    Backend backend;
    int side;

    // Such as root/isolated/gpu/single/side:560
    std::string name() const;
    // Throws if the result is wrong.
    void measure(benchmark::State& state, const app::Options& options,
                 const app::Machine& machine) const;
};

std::vector<RootCase> root_cases(Backend backend);

}  // namespace poisson_gravity::bench
