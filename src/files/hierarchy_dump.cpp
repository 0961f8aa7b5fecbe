#include "files/hierarchy_dump.hpp"

#include <cstdint>
#include <vector>

namespace poisson_gravity::app {

HierarchyDump::HierarchyDump(OutputFile& output, const HierarchyProblem& problem)
    : output_(output), file_(hdf5::File::create(output)), patches_(problem.hierarchy.patches()) {
    const Hierarchy& hierarchy = problem.hierarchy;
    file_.set_attribute("format_version", batch_format_version);
    file_.set_attribute("root_cell_size", hierarchy.root_cell_size);
    file_.set_attribute("interpolation", name_of(problem.config.solver.interpolation));
    file_.set_attribute("gradient_points", static_cast<int>(problem.config.solver.gradient));

    std::vector<std::int64_t> corners;
    std::vector<std::int32_t> levels;
    for (std::size_t level = 0; level < hierarchy.levels.size(); ++level)
        for (const Corner& corner : hierarchy.levels[level]) {
            corners.insert(corners.end(), corner.begin(), corner.end());
            levels.push_back(static_cast<std::int32_t>(level));
        }
    file_.write("/hierarchy/root_cells", {3}, hierarchy.root_cells.data());
    file_.write("/hierarchy/corner", {patches_, 3}, corners.data());
    file_.write("/hierarchy/level", {patches_}, levels.data());
}

void HierarchyDump::commit() {
    file_.close();
    output_.commit();
}

}  // namespace poisson_gravity::app
