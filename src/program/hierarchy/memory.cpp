#include "program/hierarchy/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "problems/host_memory.hpp"
#include "program/hierarchy/timer.hpp"

namespace poisson_gravity::app {
namespace {

// Counts are doubles, so that no product overflows. They are those of one rank.
double array_bytes(const Options& options, const HierarchyInput& input, std::size_t backends,
                   double cells, double faces, double particles) {
    const bool composite = options.runs(Method::composite);
    // A solution is four fields. Each method's first is kept, and a scheme's on the CPU waits for
    // the GPU's.
    const std::size_t methods = composite && options.runs(Method::patch) ? 2 : 1;
    const std::size_t solutions = backends + std::min(methods, options.schemes.size() - 1);
    // Besides: the density, and a potential to compare with.
    const std::size_t fields = 4 * solutions + 1 + (options.input || options.dump ? 1 : 0);
    const std::size_t value = value_bytes(input.precision);
    // A particle's mass and position, a column being read, and its results.
    const std::size_t particle = 5 * sizeof(double) + (composite ? 4 * backends * value : 0);
    return (cells * fields + faces * solutions) * value + particles * particle;
}

// Every rank has the tables of all boxes, and of all the solver's blocks.
double table_bytes(double boxes, double cells) {
    return 200 * boxes + 200 * cells / cubed(Leaves::block_side);
}

// A rank's cells, with a layer of other ranks' boxes around them as if each level's were a cube.
double cells_with_ghosts(const HierarchyInput& input) {
    const Hierarchy& whole = input.problem.hierarchy;
    double cells = 0;
    for (std::size_t level = 0; level < count_levels(whole); ++level) {
        const double side = std::cbrt(count_boxes(input.share.own(), level));
        const double share =
            std::ceil(std::pow(side + 2, 3)) / std::max<double>(count_boxes(whole, level), 1);
        cells += std::min(share, 1.0) * count_cells(whole, level);
    }
    return cells;
}

// The check of the composite equation keeps each cell's residual and its density of particles, and
// copies the results of ghost boxes.
double audit_bytes(const HierarchyInput& input) {
    const bool has_gradients = input.needs_face_gradients();
    const double own = input.share.own_size(cell_scalars);
    const int of_particles = input.problem.all_particles == 0 ? 0 : has_gradients ? 2 : 1;
    return own * (1 + of_particles) * sizeof(double) +
           (cells_with_ghosts(input) - own) *
               (sizeof(double) + (has_gradients ? 8 : 4) * value_bytes(input.precision));
}

// A plan makes this copy when a solve first asks for face gradients, so its size leaves it out.
double gradient_copy_bytes(const HierarchyInput& input, const HierarchyConfig& config) {
    const bool has_copy = config.solver.scheme == Scheme::composite &&
                          config.execution.backend == Backend::cpu && input.needs_face_gradients();
    if (!has_copy) return 0;
    return 4.0 * input.leaves->blocks_with_margins() * cubed(Leaves::block_side) *
           value_bytes(input.precision);
}

// Finding the whole plan's size builds the whole mesh's tables, so one rank does it for all.
double plan_bytes(const HierarchyInput& input, HierarchyConfig config) {
    const Hierarchy& hierarchy = input.problem.hierarchy;
    config.max_particles = input.problem.all_particles;
    const auto host_bytes = input.precision == Precision::float32
                                ? HierarchyPlan<float>::host_bytes
                                : HierarchyPlan<double>::host_bytes;
    const double whole =
        input.ranks.largest(input.ranks.is_first() ? host_bytes(hierarchy, config) : 0) +
        gradient_copy_bytes(input, config);
    return whole * (cells_with_ghosts(input) / count_cells(hierarchy));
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
                               const MeshSize& mesh, std::size_t particles) {
    const std::size_t backends = options.backend == BackendChoice::both ? 2 : 1;
    const double ranks = input.ranks.size();
    require(table_bytes(mesh.boxes, mesh.cells) +
                array_bytes(options, input, backends, mesh.cells / ranks, 0, particles / ranks),
            input, mesh.boxes);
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
    const Share& share = input.share;
    const std::size_t solved_cells =
        input.leaves ? input.leaves->blocks() * cubed(Leaves::block_side) : 0;
    return passing + table_bytes(problem.hierarchy.patches(), solved_cells) +
           array_bytes(options, input, backends.size(), share.own_size(cell_scalars),
                       input.needs_face_gradients() ? share.own_size(face_scalars) : 0,
                       problem.particle_mass.size());
}

void require_memory_for_run(const Options& options, const HierarchyInput& input,
                            const std::vector<Backend>& backends) {
    require(run_bytes(options, input, backends), input, input.problem.hierarchy.patches());
}

}  // namespace poisson_gravity::app
