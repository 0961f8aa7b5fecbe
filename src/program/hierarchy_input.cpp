#include "program/hierarchy_input.hpp"

#include <fmt/format.h>

#include <cmath>

#include "problems/host_memory.hpp"
#include "problems/nested.hpp"

namespace poisson_gravity::app {
namespace {

void refuse_if(bool given, const std::string& message) {
    if (given) throw Error(ErrorKind::invalid_argument, message);
}

void refuse_batch_flags(const Options& options) {
    refuse_if(options.patch_groups.has_value(),
              "-n is for batches: a snapshot, or --root-size and --levels, size a hierarchy");
    refuse_if(options.patch_size.value_or(patch_side) != patch_side,
              "--patch-size must be 8 for a hierarchy");
    refuse_if(options.pot_ghost && options.pot_ghost != hierarchy_geometry.pot_ghost,
              "--pot-ghost must be 5 for a hierarchy");
    refuse_if(options.gra_ghost == 0, "--gra-ghost must be 1 or 2 for a hierarchy");
}

// Doubles, so that no product overflows.
struct Extent {
    double patches = 0;
    double root_cells = 0;
    double particles = 0;
    bool isolated = false;
};

void require_memory(const Options& options, const Extent& extent, Precision precision,
                    const std::string& name) {
    const bool on_cpu = options.backend != BackendChoice::gpu;
    const bool on_both = options.backend.value_or(BackendChoice::both) == BackendChoice::both;
    // A solution is four fields. The first is kept, and a scheme's CPU one until its GPU one
    // exists.
    const int solutions = 1 + (options.schemes.size() > 1 ? 1 : 0) + (on_both ? 1 : 0);
    const int fields = 2 + 4 * solutions;
    // An isolated root is padded to twice its size, and has a kernel besides.
    const int root_grids = !on_cpu ? 0 : extent.isolated ? 12 : 2;
    constexpr double table_bytes_per_patch = 400;
    constexpr double bytes_per_particle = 5 * sizeof(double);
    require_host_memory((fields * extent.patches * patch_cells + root_grids * extent.root_cells) *
                                value_bytes(precision) +
                            extent.patches * table_bytes_per_patch +
                            extent.particles * bytes_per_particle,
                        fmt::format("{}, with {:.0f} patches,", name, extent.patches));
}

void open_snapshot(const Options& options, const std::filesystem::path& path,
                   HierarchyInput& input) {
    const Snapshot& snapshot = input.snapshot.emplace(path);
    input.name = path.string();
    input.precision = options.precision.value_or(snapshot.precision());
    const Hierarchy& box = snapshot.settings().problem.hierarchy;
    const auto root_patches = static_cast<double>(snapshot.settings().levels.front().patches);
    require_memory(
        options,
        {static_cast<double>(snapshot.patches()), root_patches * patch_cells,
         static_cast<double>(snapshot.particles()), box.root_gravity == RootGravity::isolated},
        input.precision, input.name);
    input.problem = snapshot.read_problem();

    if (!snapshot.has_potential()) return;
    if (options.interpolation && options.interpolation != input.problem.config.solver.interpolation)
        input.stored = StoredPotential::other_problem;
    else
        input.stored =
            snapshot.settings().stale ? StoredPotential::stale : StoredPotential::current;
}

void make_nested(const Options& options, HierarchyInput& input) {
    NestedSize size;
    size.root_cells = options.root_size.value_or(size.root_cells);
    size.refined_levels = options.levels.value_or(size.refined_levels);
    input.name = "nested";
    input.precision = options.precision.value_or(input.precision);
    require_memory(
        options, {static_cast<double>(size.most_patches()), std::pow(size.root_cells, 3), 0, true},
        input.precision, "the nested problem");
    input.problem = nested_problem(size);
}

}  // namespace

HierarchyInput::HierarchyInput(const Options& options) {
    refuse_batch_flags(options);
    if (options.input)
        open_snapshot(options, *options.input, *this);
    else
        make_nested(options, *this);
    SolverOptions& solver = problem.config.solver;
    solver.interpolation = options.interpolation.value_or(solver.interpolation);
    solver.gradient = options.gradient.value_or(solver.gradient);
}

}  // namespace poisson_gravity::app
