// Which cells of other ranks' blocks the passes of a rank touch.
#pragma once

#include <vector>

#include "detail/mesh/reach.hpp"
#include "src/library/ranks/neighbourhood.hpp"

namespace poisson_gravity::detail {

struct GhostRequest {
    Slot block;  // as the neighbourhood numbers it
    std::array<CellMask, all_halos.size()> cells{};
};

// What passes of these reaches touch on one level, from the rank's own blocks on any.
std::vector<GhostRequest> ghost_requests(const Neighbourhood& mesh, std::span<const Reach> reaches,
                                         int level);

}  // namespace poisson_gravity::detail
