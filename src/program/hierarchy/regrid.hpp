#pragma once

#include <optional>

#include "problems/share.hpp"
#include "program/measure/harness.hpp"

namespace poisson_gravity::app {

inline std::vector<std::vector<Corner>> refined_levels(const Share& share) {
    return {share.own().levels.begin() + 1, share.own().levels.end()};
}

inline Hierarchy mirror_image(Hierarchy hierarchy) {
    for (std::size_t level = 0; level < hierarchy.levels.size(); ++level)
        for (Corner& corner : hierarchy.levels[level])
            corner[0] =
                (std::int64_t{hierarchy.root_cells[0]} << level) - hierarchy.patch_size - corner[0];
    return hierarchy;
}

// The median seconds to replace all refined levels, from the mesh's mirror image to the mesh. It is
// empty if there are none, or if the memory does not suffice for a second set of tables.
template <class Real>
std::optional<double> time_regrid(const Harness& harness, HierarchyPlan<Real>& plan,
                                  const Hierarchy& whole, const Share& share) {
    if (whole.levels.size() == 1) return std::nullopt;
    const std::vector refined = refined_levels(share);
    const std::vector mirrored = refined_levels(Share(mirror_image(whole), harness.ranks));
    const auto prepare = [&] {
        harness.ranks.barrier();
        plan.regrid(1, mirrored);
    };
    const auto timed = [&] {
        Run run;
        const Stopwatch watch;
        plan.regrid(1, refined);
        run.wall = watch.seconds();
        return run;
    };
    try {
        return summarise(harness.time(prepare, timed), &Run::slowest).median;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::out_of_memory) throw;
        return std::nullopt;
    }
}

}  // namespace poisson_gravity::app
