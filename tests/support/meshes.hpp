// Small hierarchies, and how fields on them are compared.
#pragma once

#include <array>
#include <vector>

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::test {

inline constexpr int patch_cells = 512;
using Faces = std::array<Boundary, 6>;
inline constexpr Faces periodic_faces{};
inline constexpr Faces mixed_faces{Boundary::reflecting, Boundary::outflow,    Boundary::diode,
                                   Boundary::reflecting, Boundary::reflecting, Boundary::outflow};

// A root level alone, in array order.
Hierarchy root_level(std::array<int, 3> cells, Faces faces, GravityFace gravity);
// Appends the first `count` children of a patch.
void add_children(const Corner& parent, std::vector<Corner>& level, int count = 8);
// Up to three refined levels, with their patches in random order and some groups incomplete.
Hierarchy random_hierarchy(std::array<int, 3> cells, Faces faces, GravityFace gravity,
                           unsigned seed);
// The same mesh, with each patch of 8 cells a side grown to this size.
Hierarchy enlarged(Hierarchy hierarchy, int patch_size);

// max|a - b| / max|b| on the level where that is largest; NaN if any value is.
double worst_level_error(const Hierarchy& hierarchy, const std::vector<double>& a,
                         const std::vector<double>& b);

}  // namespace poisson_gravity::test
