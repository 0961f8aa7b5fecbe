// From a caller's Hierarchy to what a method needs of its domain. A bad one throws Error
// (invalid_argument).
#pragma once

#include "detail/hierarchy_solver.hpp"

namespace poisson_gravity::detail {

void validate_gravity_faces(const GravityFaces& faces);

// Without `automatic`.
std::array<Boundary, 6> gas_faces(const Hierarchy& hierarchy);

inline bool solves_all_levels_at_once(Scheme scheme) {
    return scheme == Scheme::composite || scheme == Scheme::automatic;
}

// Validates all but the boxes.
MeshFrame mesh_frame(const Hierarchy& hierarchy, Scheme scheme);

// Before anything of the root's size is allocated.
void require_root_tiled(const BlockGrid& root_grid, Tiling tiling, std::size_t root_patches);

PatchLayout patch_layout(const Hierarchy& hierarchy, const HierarchyConfig& config);
CompositeLayout composite_layout(const MeshFrame& frame, const HierarchyConfig& config);

}  // namespace poisson_gravity::detail
