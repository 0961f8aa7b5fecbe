// One rank's share of the covering blocks, as its solver takes it.
#pragma once

#include "src/library/mesh/covering_blocks.hpp"

namespace poisson_gravity::detail {

// Completes a cover that has the counts of the rank's boxes, and returns the corners of its blocks.
std::vector<std::vector<Corner>> list_overlaps(BoxCover& cover, const GlobalBoxes& boxes,
                                               const std::vector<CoveringLevel>& levels,
                                               const Domain& domain);

// Notes the blocks that have cells of a box for which the caller can have no guess yet.
void list_renewed(BoxCover& cover, const GlobalBoxes& boxes,
                  const std::vector<CoveringLevel>& levels,
                  const std::vector<CoveringLevel>& before, const Domain& domain);

}  // namespace poisson_gravity::detail
