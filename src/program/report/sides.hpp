#pragma once

#include <functional>
#include <string>

#include "program/measure/findings.hpp"
#include "program/report/table.hpp"

namespace poisson_gravity::app {

// The results of one scheme, side by side. One of them may be null.
struct Sides {
    using Time = std::function<Timing(const Result&)>;

    Sides(const Report& report, Scheme scheme)
        : cpu(report.find(scheme, Backend::cpu)), gpu(report.find(scheme, Backend::gpu)) {}

    // The result that a table shows where it has one column for both backends.
    const Result& shown() const { return gpu != nullptr ? *gpu : *cpu; }

    // Both sides give the same kind of time, so that they did the same work.
    std::string speedup(const Time& time) const {
        if (cpu == nullptr || gpu == nullptr) return no_value;
        return format_ratio(time(*cpu).median / time(*gpu).median);
    }

    const Result* cpu;
    const Result* gpu;
};

inline std::string format_timing(const Result* side, const Sides::Time& time) {
    return side != nullptr ? format_timing(time(*side)) : no_value;
}

}  // namespace poisson_gravity::app
