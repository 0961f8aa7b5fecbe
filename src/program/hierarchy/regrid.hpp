#pragma once

#include <optional>
#include <utility>

#include "problems/share.hpp"
#include "program/measure/harness.hpp"

namespace poisson_gravity::app {

inline Hierarchy mirror_image(Hierarchy hierarchy) {
    for (std::size_t level = 0; level < count_levels(hierarchy); ++level) {
        const auto cells = std::int64_t{hierarchy.root_cells[0]} << depth_of(hierarchy, level);
        if (has_patches(hierarchy))
            for (Corner& corner : hierarchy.levels[level])
                corner[0] = cells - hierarchy.patch_size - corner[0];
        else
            for (Box& box : hierarchy.boxes[level])
                box.first[0] = cells - std::exchange(box.end[0], cells - box.first[0]);
    }
    return hierarchy;
}

inline Hierarchy levels_from(std::size_t first, Hierarchy hierarchy) {
    if (has_patches(hierarchy))
        hierarchy.levels.erase(hierarchy.levels.begin(), hierarchy.levels.begin() + first);
    else
        hierarchy.boxes.erase(hierarchy.boxes.begin(), hierarchy.boxes.begin() + first);
    return hierarchy;
}

// The median seconds to replace all refined levels, from the mesh's mirror image to the mesh. It is
// empty if there are none, or if the memory does not suffice for a second set of tables.
template <class Real>
std::optional<double> time_regrid(const Harness& harness, HierarchyPlan<Real>& plan,
                                  const Hierarchy& whole, const Share& share) {
    if (count_levels(whole) == 1) return std::nullopt;
    // A root with holes under finer boxes has to move with them.
    const std::size_t first = count_cells(whole, 0) == count_root_cells(whole) ? 1 : 0;
    const Hierarchy given = levels_from(first, share.own());
    const Hierarchy mirrored = levels_from(first, Share(mirror_image(whole), harness.ranks).own());
    const auto regrid = [&](const Hierarchy& to) {
        has_patches(to) ? plan.regrid(first, to.levels) : plan.regrid_boxes(first, to.boxes);
    };
    const auto prepare = [&] {
        harness.ranks.barrier();
        regrid(mirrored);
    };
    const auto timed = [&] {
        Run run;
        const Stopwatch watch;
        regrid(given);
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
