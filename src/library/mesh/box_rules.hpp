// The rules of Hierarchy for boxes. A broken one throws Error (invalid_argument).
#pragma once

#include "src/library/mesh/covering_level.hpp"

namespace poisson_gravity::detail {

// Before their blocks are listed.
void require_inside(const KnownBoxes& boxes, const Domain& domain);

// These two look at the rank's own blocks, whose shadows are complete.
void require_whole_cover(const KnownBoxes& boxes, const CoveringLevels& levels);
void require_no_gap(const CoveringLevel& root, const Domain& domain, Ranks* ranks);

}  // namespace poisson_gravity::detail
