#include "files/known_items.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "files/faces.hpp"
#include "files/file_mesh.hpp"
#include "files/misplaced_items.hpp"

namespace poisson_gravity::app {
namespace {

using enum hdf5::ItemKind;

KnownItem common_word(KnownItem item) {
    item.is_common_word = true;
    return item;
}

KnownItem only_with(const char* path, KnownItem item) {
    item.only_with = path;
    return item;
}

// A group comes before its members, so that a message names the group if that is at fault.
std::vector<KnownItem> with_shared_items(std::vector<KnownItem> items) {
    items.insert(items.begin(), {common_word({attribute, "/format_version"}),
                                 {attribute, "/interpolation"},
                                 {group, "/expected"},
                                 common_word({dataset, "/expected/potential"})});
    return items;
}

}  // namespace

void check_batch_names(const hdf5::File& file) {
    refuse_misplaced_items(file, with_shared_items({
                                     {attribute, "/patch_size"},
                                     {attribute, "/pot_ghost"},
                                     {attribute, "/gra_ghost"},
                                     {attribute, "/cell_size"},
                                     {attribute, "/poisson_coefficient"},
                                     {dataset, "/density"},
                                     {dataset, "/coarse_potential"},
                                     {dataset, "/fluid"},
                                     only_with("/fluid", {attribute, "/time_step", {"dt"}}),
                                     only_with("/fluid", {attribute, "/gradient_points"}),
                                     common_word({dataset, "/expected/fluid"}),
                                 }));
}

void check_hierarchy_names(const hdf5::File& file, int version) {
    const auto of_expected = [](const std::string& name) {
        return only_with("/expected/potential",
                         common_word({attribute, "/expected/potential/" + name}));
    };
    std::vector<KnownItem> items = with_shared_items({
        {group, "/hierarchy"},
        {dataset, "/hierarchy/root_cells"},
        {dataset, "/hierarchy/level"},
        {dataset, "/hierarchy/corner"},
        {dataset, "/hierarchy/density"},
        {attribute, "/root_cell_size"},
        {attribute, "/gravity_faces"},
        {attribute, "/discretisation", {"discretization"}},
        {attribute,
         "/gravitational_constant",
         {"G", "newton_g", "g_newton", "newton_constant", "gravity_constant", "grav_constant",
          "grav_const", "gravitational_const"}},
        {attribute, "/scale_factor", {"a", "expansion_factor", "aexp"}},
        {dataset, "/hierarchy/scale_factors"},
        {attribute, "/background_density", {"rho_b", "rho_background", "density_background"}},
        {group, "/particles"},
        {.kind = dataset,
         .path = "/particles/mass",
         .aliases = {"particle_mass"},
         .is_common_word = true,
         .partner = "/particles/position"},
        only_with("/particles",
                  common_word({dataset,
                               "/particles/position",
                               {"pos", "coordinates", "position_x", "particle_position"}})),
        {.kind = attribute,
         .path = "/deposit",
         .aliases = {"deposition", "deposit_scheme", "mass_assignment"},
         .other_owner = "/particles"},
        common_word({group, "/faces"}),
        of_expected("method"),
        of_expected("stale"),
        of_expected("precision"),
        {attribute, "/gradient_points"},
        {attribute, "/self_cell_weight"},
        {attribute, "/limiter"},
        {attribute, "/density_floor"},
        {attribute, "/gas_faces"},
        {attribute, "/source_as_in_gamer"},
    });
    if (version >= any_mesh_version)
        items.insert(
            items.end(),
            {common_word(
                 {dataset, "/hierarchy/end", {"hi", "high", "upper", "upper_corner", "stop"}}),
             {dataset,
              "/hierarchy/ratios",
              {"ref_ratio", "refinement_ratio", "refinement_factor", "refine_by"}},
             {dataset, "/hierarchy/origin", {"domain_origin", "domain_left_edge", "prob_lo"}}});
    refuse_misplaced_items(file, items);
}

void check_face_names(const hdf5::File& file, const std::vector<std::string>& absent) {
    for (const hdf5::Item& item : hdf5::list_items(file, "/faces"))
        if (item.kind != attribute && std::ranges::count(face_names, item.name) == 0)
            file.fail(fmt::format("'{}' is not read; /faces holds only the datasets {}",
                                  item.path(), fmt::join(face_names, ", ")));
    if (absent.empty()) return;
    std::vector<KnownItem> faces{common_word({group, "/faces"})};
    for (const std::string& path : absent) faces.push_back({dataset, path});
    refuse_misplaced_items(file, faces);
}

void check_names_of_kinds(const hdf5::File& file) {
    refuse_misplaced_items(file, {{group, "/hierarchy"},
                                  {dataset, "/hierarchy/root_cells"},
                                  {dataset, "/coarse_potential"},
                                  common_word({dataset, "/density"})});
}

}  // namespace poisson_gravity::app
