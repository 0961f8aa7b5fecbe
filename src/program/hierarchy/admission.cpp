#include "program/hierarchy/admission.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "files/faces.hpp"

namespace poisson_gravity::app {
namespace {

void refuse_if(bool given, const std::string& message) {
    if (given) refuse(message);
}

// The rule that the mesh breaks, if any.
std::optional<std::string> mesh_fault(const HierarchyInput& input, Scheme scheme) {
    try {
        validate(input.problem.hierarchy, scheme);
        return std::nullopt;
    } catch (const Error& error) {
        return error.what();
    }
}

// Validation builds the whole mesh's tables, so one rank does it for all.
void admit_mesh(const HierarchyInput& input, Scheme scheme) {
    if (input.is_nested() || !input.ranks.is_first()) return;
    if (const std::optional<std::string> fault = mesh_fault(input, scheme))
        refuse(fmt::format(
            "{}: {}{}", input.name, *fault,
            mesh_fault(input, Scheme::composite) ? "" : "; --scheme composite solves this mesh"));
}

void admit_faces_to_patch_method(const Options& options, HierarchyInput& input) {
    const Hierarchy& hierarchy = input.problem.hierarchy;
    const std::string gravity = faces_text(*hierarchy.gravity_faces);
    refuse_if(!is_periodic_or_isolated(hierarchy),
              fmt::format("sor, mg and direct need six periodic or six open faces, and these are "
                          "'{}'; --scheme composite solves them",
                          gravity));

    const bool periodic = potential_floats(hierarchy);
    if (std::all_of(hierarchy.gas_faces.begin(), hierarchy.gas_faces.end(),
                    [periodic](Boundary gas) {
                        return periodic ? gas == Boundary::periodic
                                        : gas != Boundary::periodic && gas != Boundary::reflecting;
                    }))
        return;
    const std::string gas = faces_text(hierarchy.gas_faces);
    refuse_if(options.faces.has_value(),
              fmt::format("--faces {}: sor, mg and direct take their ghost cells from the gas's "
                          "faces, which are '{}'; --scheme composite does not need them",
                          gravity, gas));
    input.notices.push_back(
        fmt::format("The gas's faces are '{}'. Like GAMER, the patch method solved the root as {}, "
                    "and used them only for the ghost cells of refined patches. --scheme composite "
                    "with --faces gives gravity its own faces, such as a mirror or a slab.",
                    gas,
                    periodic ? "periodic on every axis"
                             : "alone in space, without mirror images or periodic copies"));
}

}  // namespace

void refuse_batch_flags(const Options& options) {
    refuse_if(options.patch_groups.has_value(),
              "-n is for batches: a file, or --root-size and --levels, size a hierarchy");
    refuse_if(options.pot_ghost && options.pot_ghost != hierarchy_geometry.pot_ghost,
              fmt::format("--pot-ghost must be {} for a hierarchy", hierarchy_geometry.pot_ghost));
    refuse_if(options.gra_ghost == 0, "--gra-ghost must be 1 or 2 for a hierarchy");
}

void admit(const Options& options, HierarchyInput& input) {
    refuse_if(options.patch_size && !has_patches(input.problem.hierarchy),
              fmt::format("--patch-size: {} holds boxes that are not patches", input.name));
    options.require_patch_size(input.problem.hierarchy.patch_size);
    if (options.runs(Method::composite))
        admit_mesh(input, Scheme::composite);
    else if (options.discretisation)
        input.notices.emplace_back(
            "--discretisation is the composite solve's; sor, mg and direct do not use it.");
    if (options.runs(Method::patch)) {
        admit_faces_to_patch_method(options, input);
        admit_mesh(input, Scheme::direct);
    } else if (options.interpolation || options.gradient || options.pre_smoothing ||
               options.post_smoothing) {
        input.notices.emplace_back(
            "-i, -p, -b and -a are the patch method's; the composite solve does not use them.");
    }
}

}  // namespace poisson_gravity::app
