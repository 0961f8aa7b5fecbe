// The properly nested blocks that cover the caller's boxes, and where each takes its cells from.
// A rank knows only those that its own boxes call for.
#pragma once

#include <optional>
#include <span>

#include "src/library/mesh/body_tracker.hpp"
#include "src/library/ranks/block_directory.hpp"

namespace poisson_gravity::detail {

struct ParticleNeeds {
    bool spill = false;  // the plan has some, whose clouds may cross open faces
    std::span<const HeavyBody> heavy_bodies{};
};

// All ranks call the same functions, as work that is done together(). `ranks` is null unless the
// plan is distributed.
class Covering {
public:
    // It throws if the boxes break a rule of Hierarchy.
    Covering(KnownBoxes boxes, const MeshFrame& frame, const ParticleNeeds& particles,
             Ranks* ranks);

    // Completes a cover that has the counts of the rank's boxes, and returns the corners of its
    // blocks. `former` is null for a plan's first mesh.
    std::vector<std::vector<Corner>> describe(BoxCover& cover, KnownBoxes* former,
                                              bool had_whole_blocks);

private:
    KnownBoxes boxes_;
    Ranks* ranks_;
    std::optional<BlockDirectory> directory_;
    CoveringLevels levels_;  // in the caller's coordinates, so those of a lower margin are negative
    Domain domain_;          // with the margins
};

}  // namespace poisson_gravity::detail
