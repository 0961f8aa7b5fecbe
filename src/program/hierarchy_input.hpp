// The hierarchy that the options ask for: a snapshot or the nested problem, with the flags applied.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "files/snapshot.hpp"
#include "problems/hierarchy_problem.hpp"
#include "program/options.hpp"

namespace poisson_gravity::app {

constexpr double value_bytes(Precision precision) {
    return precision == Precision::float32 ? sizeof(float) : sizeof(double);
}

// What a snapshot's own potential is good for.
enum class StoredPotential {
    absent,
    other_problem,  // a flag changed the equations
    stale,          // shown, but a difference is no failure
    current,
};

struct HierarchyInput {
    // Refuses flags that do not apply and sizes beyond the host's memory, before allocating.
    explicit HierarchyInput(const Options& options);

    bool shows_stored() const {
        return stored == StoredPotential::stale || stored == StoredPotential::current;
    }

    // The lower of the run's precision and the stored potential's.
    Precision stored_precision() const {
        return snapshot && shows_stored() ? std::min(precision, snapshot->potential_precision())
                                          : precision;
    }

    std::string name;
    std::optional<Snapshot> snapshot;  // without one, the problem is nested
    HierarchyProblem problem;
    Precision precision = Precision::float32;
    StoredPotential stored = StoredPotential::absent;
};

}  // namespace poisson_gravity::app
