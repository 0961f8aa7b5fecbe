// The blocks that right forces call for, though no box does. The frame is the caller's.
#pragma once

#include <span>

#include "src/library/mesh/body_tracker.hpp"
#include "src/library/mesh/covering_level.hpp"

namespace poisson_gravity::detail {

// Whether a block of a refined level ends less than a block from this face, and the face is open.
bool meets_open_face(const BlockCoord& coord, const MeshFrame& frame, int level, int face);

// Continues a refined level for a block beyond each open face that it meets.
void cross_open_faces(CoveringLevel& level, const MeshFrame& frame, int number);

// Gives the root the margins that any rank needs, once the finer levels are complete.
Margins add_margins(CoveringLevels& levels, const MeshFrame& frame, bool clouds_spill,
                    Ranks* ranks);

// Moves the level's edges away from the bodies that are near its blocks.
void surround_bodies(CoveringLevel& level, const Domain& domain, int number,
                     std::span<const HeavyBody> bodies);

}  // namespace poisson_gravity::detail
