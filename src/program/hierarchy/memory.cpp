#include "program/hierarchy/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "problems/host_memory.hpp"
#include "program/hierarchy/timer.hpp"

namespace poisson_gravity::app {
namespace {

// Counts are doubles, so that no product overflows. These are of one rank.
double array_bytes(const Options& options, const HierarchyInput& input, std::size_t backends,
                   double patches, double particles) {
    const bool composite = options.runs(Method::composite);
    // A solution is four fields. Each method's first is kept, and a scheme's on the CPU waits for
    // the GPU's.
    const std::size_t methods = composite && options.runs(Method::patch) ? 2 : 1;
    const std::size_t solutions = backends + std::min(methods, options.schemes.size() - 1);
    // Besides: the density, and a potential to compare with.
    const std::size_t fields = 4 * solutions + 1 + (options.input || options.dump ? 1 : 0);
    const std::size_t value = value_bytes(input.precision);
    const std::size_t patch_cells = cells_per_patch(input.problem.hierarchy);
    // A particle's mass and position, a column being read, and its results.
    const std::size_t particle = 5 * sizeof(double) + (composite ? 4 * backends * value : 0);
    return patches * fields * patch_cells * value + particles * particle;
}

// Every rank has each patch's corner, row, owner and leaves.
double table_bytes(double all_patches) { return 256 * all_patches; }

// A rank's patches, with a layer of other ranks' around them as if each level's were a cube.
double patches_with_ghosts(const HierarchyInput& input) {
    double patches = 0;
    for (std::size_t level = 0; level < input.problem.hierarchy.levels.size(); ++level) {
        const double side = std::cbrt(input.share.own().levels[level].size());
        patches += std::min<double>(std::ceil(std::pow(side + 2, 3)),
                                    input.problem.hierarchy.levels[level].size());
    }
    return patches;
}

// The check of the composite equation keeps five doubles for each parent cell of two levels, a
// double for each cell if there are particles, and the potential of the ghost patches.
double audit_bytes(const HierarchyInput& input) {
    const Hierarchy& own = input.share.own();
    std::size_t on_two_levels = 0;
    for (std::size_t level = 1; level < own.levels.size(); ++level)
        on_two_levels = std::max(on_two_levels, own.levels[level].size() +
                                                    (level > 1 ? own.levels[level - 1].size() : 0));
    const double doubles =
        5.0 / 8 * on_two_levels + (input.problem.all_particles > 0 ? own.patches() : 0);
    const double ghosts = patches_with_ghosts(input) - own.patches();
    return cells_per_patch(own) *
           (doubles * sizeof(double) + ghosts * value_bytes(input.precision));
}

// Finding the whole plan's size builds the whole mesh's tables, so one rank does it for all.
double plan_bytes(const HierarchyInput& input, HierarchyConfig config) {
    const Hierarchy& hierarchy = input.problem.hierarchy;
    config.max_particles = input.problem.all_particles;
    const auto host_bytes = input.precision == Precision::float32
                                ? HierarchyPlan<float>::host_bytes
                                : HierarchyPlan<double>::host_bytes;
    const std::size_t whole =
        input.ranks.largest(input.ranks.is_first() ? host_bytes(hierarchy, config) : 0);
    // Every rank indexes the whole mesh, in pieces of 8^3 cells, three times during a regrid.
    const double index = input.ranks.size() > 1 ? 3 * 80.0 * count_cells(hierarchy) / cubed(8) : 0;
    return whole * (patches_with_ghosts(input) / hierarchy.patches()) + index;
}

void require(double own_bytes, const HierarchyInput& input, std::size_t patches) {
    struct Need {
        int node;
        double bytes;
    };
    const Communicator& ranks = input.ranks;
    double on_node = 0;
    for (const Need& need : ranks.gather(Need{ranks.node(), own_bytes}))
        on_node += need.node == ranks.node() ? need.bytes : 0;
    const std::string share = ranks.size() > 1 ? fmt::format(" and {} of {} ranks on this node",
                                                             ranks.ranks_in_node(), ranks.size())
                                               : "";
    require_host_memory(on_node, fmt::format("{}, with {} patches{},", input.name, patches, share));
}

}  // namespace

void require_memory_for_arrays(const Options& options, const HierarchyInput& input,
                               std::size_t patches, std::size_t particles) {
    const std::size_t backends = options.backend == BackendChoice::both ? 2 : 1;
    const double ranks = input.ranks.size();
    require(table_bytes(patches) +
                array_bytes(options, input, backends, patches / ranks, particles / ranks),
            input, patches);
}

// One plan exists at a time, and none during a check.
double run_bytes(const Options& options, const HierarchyInput& input,
                 const std::vector<Backend>& backends) {
    const HierarchyProblem& problem = input.problem;
    double passing = options.runs(Method::composite) ? audit_bytes(input) : 0;
    for (const Scheme scheme : options.schemes)
        for (const Backend backend : backends) {
            const HierarchyConfig config =
                plan_config(options, problem, scheme, options.execution(backend));
            passing = std::max(passing, plan_bytes(input, config));
        }
    return passing + table_bytes(problem.hierarchy.patches()) +
           array_bytes(options, input, backends.size(), input.share.own().patches(),
                       problem.particle_mass.size());
}

void require_memory_for_run(const Options& options, const HierarchyInput& input,
                            const std::vector<Backend>& backends) {
    require(run_bytes(options, input, backends), input, input.problem.hierarchy.patches());
}

}  // namespace poisson_gravity::app
