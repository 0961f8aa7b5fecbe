// Which cells of other ranks' blocks the passes of a rank touch.
#pragma once

#include <map>
#include <vector>

#include "detail/mesh/reach.hpp"
#include "src/library/mesh/cell_box.hpp"
#include "src/library/ranks/global_mesh.hpp"

namespace poisson_gravity::detail {

// Boxes of cells, by the block that they lie in.
struct GhostRequests {
    std::map<Slot, std::vector<CellBox>> boxes;

    // Two boxes become one if that has no more cells than both together. So boxes that do not
    // overlap never gain a cell.
    void add(Slot block, CellBox cells);
};

// For the blocks of one level, as the global mesh numbers them; one for each Halo.
using LevelRequests = std::array<GhostRequests, all_halos.size()>;

// What passes of these reaches touch, from the rank's own blocks. It starts with the coarsest
// level, which may lie below the root.
std::vector<LevelRequests> ghost_requests(const GlobalMesh& mesh,
                                          const std::vector<Reach>& reaches);

}  // namespace poisson_gravity::detail
