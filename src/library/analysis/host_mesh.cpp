#include "src/library/analysis/host_mesh.hpp"

#include "CPU_Solver/team/team.hpp"
#include "src/library/mesh/caller_mesh.hpp"
#include "src/library/settings.hpp"

namespace poisson_gravity::detail {

std::vector<std::vector<Box>> boxes_of(const Hierarchy& hierarchy) {
    std::vector<std::vector<Box>> levels = hierarchy.boxes;
    for (const std::vector<Corner>& patches : hierarchy.levels)
        levels.push_back(as_boxes(patches, hierarchy.patch_size));
    return levels;
}

HostMesh::HostMesh(const Hierarchy& hierarchy, const HierarchyConfig& config)
    : threads(cpu::thread_count(checked_execution(config.execution))) {
    require(config.execution.memory == Memory::host,
            "memory is device, and this call takes host arrays; copy them, and set it to host");
    CallerMesh mesh(hierarchy, Scheme::composite, nullptr);
    domain = mesh.frame().domain;
    faces = mesh.frame().faces;
    const std::vector<std::vector<Box>> levels = boxes_of(hierarchy);
    mesh.replace(0, std::span(levels), [&](const MeshUpdate& update) {
        solver_corners_.assign(update.corners.begin(), update.corners.end());
        margins_ = update.cover->margins;
        block_level = update.cover->block_level;
    });
    for (std::size_t level = 0; level < levels.size(); ++level)
        for (const Box& box : levels[level])
            boxes.push_back({block_level[level], {box.first, box.end}});
}

BlockLevels HostMesh::ringed_blocks(int ring) const {
    BlockLevels blocks(domain);
    for (auto [level, cells] : boxes) {
        for (; level > 0; --level) {
            blocks.cover(level, cells.grown(ring));
            for (int axis = 0; axis < 3; ++axis) {
                cells.first[axis] /= 2;
                cells.end[axis] = (cells.end[axis] + 1) / 2;
            }
        }
    }
    return blocks;
}

BlockLevels HostMesh::solver_blocks() const {
    BlockLevels blocks(domain);
    for (int level = 1; level < std::ssize(solver_corners_); ++level) {
        for (Corner corner : solver_corners_[level]) {
            for (int axis = 0; axis < 3; ++axis)
                corner[axis] -= std::int64_t(margins_[2 * axis]) << level;
            const CellBox inside =
                CellBox::cube(corner, block_side).cut_to(CellBox::of(domain, level));
            if (!inside.empty()) blocks.cover(level, inside);
        }
    }
    return blocks;
}

}  // namespace poisson_gravity::detail
