#pragma once

#include <optional>

#include "poisson_gravity/hierarchy.hpp"
#include "program/measure/harness.hpp"

namespace poisson_gravity::app {

// The median seconds to replace all refined levels, from the mesh's mirror image to the mesh. It is
// empty if there are none, or if the memory does not suffice for a second set of tables.
template <class Real>
std::optional<double> time_regrid(const Harness& harness, HierarchyPlan<Real>& plan,
                                  const Hierarchy& hierarchy) {
    if (hierarchy.levels.size() == 1) return std::nullopt;
    const std::vector refined(hierarchy.levels.begin() + 1, hierarchy.levels.end());
    std::vector mirrored = refined;
    for (std::size_t level = 1; level <= mirrored.size(); ++level)
        for (Corner& corner : mirrored[level - 1])
            corner[0] =
                (std::int64_t{hierarchy.root_cells[0]} << level) - hierarchy.patch_size - corner[0];
    const auto timed = [&] {
        Run run;
        const Stopwatch watch;
        plan.regrid(1, refined);
        run.wall = watch.seconds();
        return run;
    };
    try {
        return summarise(harness.time([&] { plan.regrid(1, mirrored); }, timed), &Run::wall).median;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::out_of_memory) throw;
        return std::nullopt;
    }
}

}  // namespace poisson_gravity::app
