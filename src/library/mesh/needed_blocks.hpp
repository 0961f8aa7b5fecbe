// The blocks that a rank's own boxes call for. Each rule leads from one block to others, so those
// of the whole mesh are the union of what all ranks find, each by itself. A rank that needs a block
// at a face needs those beyond it, and the other way round.
#pragma once

#include <span>

#include "src/library/mesh/body_tracker.hpp"
#include "src/library/mesh/covering_level.hpp"

namespace poisson_gravity::detail {

// Only those that they overlap, on their own levels.
CoveringLevels overlapped_blocks(const KnownBoxes& boxes);

// Properly nested, but without the root's margins.
CoveringLevels needed_blocks(const KnownBoxes& boxes, const MeshFrame& frame,
                             std::span<const HeavyBody> heavy_bodies);

}  // namespace poisson_gravity::detail
