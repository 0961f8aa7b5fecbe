// Which own blocks lie near those of other ranks. Most do not, and finding that out for each of
// them would take most of a regrid.
#pragma once

#include <vector>

#include "src/library/ranks/global_mesh.hpp"

namespace poisson_gravity::detail {

class BoundaryBlocks {
public:
    explicit BoundaryBlocks(const GlobalMesh& mesh);

    // Leaves out a block if the rank owns its parent, the 26 around that, and all over them.
    std::vector<Corner> blocks(int level) const;

private:
    bool owns_all_around(int level, const BlockCoord& coord) const;

    const GlobalMesh& mesh_;
    std::vector<std::vector<bool>> owned_throughout_;  // a block and all over it, from the root on
};

}  // namespace poisson_gravity::detail
