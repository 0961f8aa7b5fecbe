// What it takes to divide a mesh among ranks, apart from any field.
#pragma once

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::test {

// Each is that of the rank that has the most, for each patch of a mean share.
struct DivisionCost {
    double table_bytes;   // that depend on other ranks: the index, the corners and the copy lists
    double regrid_bytes;  // that it sends to replace all refined levels
};

DivisionCost cost_of_dividing(const Hierarchy& whole, int ranks);

// The bytes that such a rank receives to cover all levels anew as boxes, with margins.
double cost_of_covering(const Hierarchy& whole, int ranks);

// The same, to keep its part of the directory that far particles need.
double cost_of_leaf_directory(const Hierarchy& whole, int ranks);

// The patches that balance_patches() gives each rank.
std::vector<Hierarchy> balanced_shares(const Hierarchy& whole, int ranks);

}  // namespace poisson_gravity::test
