// One rank's share of the covering blocks, as its solver takes it.
#pragma once

#include "src/library/mesh/covering_level.hpp"

namespace poisson_gravity::detail {

// Returns the corners of the rank's blocks. What the cover says of all ranks is so far of this one,
// and it exports nothing.
std::vector<std::vector<Corner>> list_overlaps(BoxCover& cover, const KnownBoxes& boxes,
                                               const CoveringLevels& levels, const Domain& domain);

void describe_all_ranks(BoxCover& cover, Ranks& ranks);

// Notes the blocks that take cells of a box for which the caller can have no guess yet.
void list_renewed(BoxCover& cover, const CoveringLevels& levels, const CoveringLevels& before,
                  const Domain& domain);

}  // namespace poisson_gravity::detail
