#include "program/hierarchy/admission.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <sstream>

#include "files/faces.hpp"

namespace poisson_gravity::app {
namespace {

void refuse_if(bool given, const std::string& message) {
    if (given) refuse(message);
}

// The library counts a level's patches from 0, in "patch 3 of level 1, ... overlaps patch 2".
std::string in_file_numbering(const std::string& message, const HierarchyInput& input) {
    std::istringstream words(message);
    std::string first;
    std::string skipped;
    std::string rule;
    std::size_t patch = 0;
    std::size_t level = 0;
    words >> first >> patch >> skipped >> skipped >> level;
    if (first != "patch" || !std::getline(words, rule)) return message;
    const auto row = [&](std::size_t on_level) {
        return input.order.row_of(first_patch(input.problem.hierarchy, level) + on_level);
    };
    const std::string overlap = "overlaps patch ";
    if (const std::size_t at = rule.find(overlap); at != std::string::npos)
        rule = rule.substr(0, at) + overlap +
               std::to_string(row(std::stoul(rule.substr(at + overlap.size()))));
    return fmt::format("patch {} of the file, on level {}{}", row(patch), level, rule);
}

// The rule that the mesh breaks, if any.
std::optional<std::string> mesh_fault(const HierarchyInput& input, Scheme scheme) {
    try {
        validate(input.problem.hierarchy, scheme);
        return std::nullopt;
    } catch (const Error& error) {
        return input.file ? in_file_numbering(error.what(), input) : error.what();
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
    options.require_patch_size(input.problem.hierarchy.patch_size);
    if (options.runs(Method::composite)) admit_mesh(input, Scheme::composite);
    if (options.runs(Method::patch)) {
        admit_faces_to_patch_method(options, input);
        admit_mesh(input, Scheme::direct);
    } else if (options.interpolation || options.gradient || options.multigrid.pre_smoothing ||
               options.multigrid.post_smoothing) {
        input.notices.emplace_back(
            "-i, -p, -b and -a are the patch method's; the composite solve does not use them.");
    }
}

}  // namespace poisson_gravity::app
