#include "program/hierarchy/memory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "problems/host_memory.hpp"
#include "program/hierarchy/timer.hpp"

namespace poisson_gravity::app {
namespace {

// Counts are doubles, so that no product overflows.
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
    constexpr std::size_t tables = 256;  // a patch's corner, row, leaves and statuses
    // A particle's mass and position, a column being read, and its results.
    const std::size_t particle = 5 * sizeof(double) + (composite ? 4 * backends * value : 0);
    return patches * (fields * patch_cells * value + tables) + particles * particle;
}

// The check of the composite equation keeps a double for each parent cell, and for each cell if
// there are particles.
double audit_bytes(const HierarchyProblem& problem) {
    const double per_cell = 1.0 / 8 + (problem.particle_mass.empty() ? 0 : 1);
    return per_cell * count_cells(problem.hierarchy) * sizeof(double);
}

double plan_bytes(const Hierarchy& hierarchy, const HierarchyConfig& config, Precision precision) {
    return precision == Precision::float32 ? HierarchyPlan<float>::host_bytes(hierarchy, config)
                                           : HierarchyPlan<double>::host_bytes(hierarchy, config);
}

void require(double bytes, const HierarchyInput& input, std::size_t patches) {
    require_host_memory(bytes, fmt::format("{}, with {} patches,", input.name, patches));
}

}  // namespace

void require_memory_for_arrays(const Options& options, const HierarchyInput& input,
                               std::size_t patches, std::size_t particles) {
    const std::size_t backends = options.backend == BackendChoice::both ? 2 : 1;
    require(array_bytes(options, input, backends, patches, particles), input, patches);
}

// One plan exists at a time, and none during a check.
double run_bytes(const Options& options, const HierarchyInput& input,
                 const std::vector<Backend>& backends) {
    const HierarchyProblem& problem = input.problem;
    double passing = options.runs(Method::composite) ? audit_bytes(problem) : 0;
    for (const Scheme scheme : options.schemes)
        for (const Backend backend : backends) {
            const HierarchyConfig config =
                plan_config(options, problem, scheme, options.execution(backend));
            passing = std::max(passing, plan_bytes(problem.hierarchy, config, input.precision));
        }
    return passing + array_bytes(options, input, backends.size(), problem.hierarchy.patches(),
                                 problem.particle_mass.size());
}

void require_memory_for_run(const Options& options, const HierarchyInput& input,
                            const std::vector<Backend>& backends) {
    require(run_bytes(options, input, backends), input, input.problem.hierarchy.patches());
}

}  // namespace poisson_gravity::app
