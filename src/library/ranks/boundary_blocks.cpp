#include "src/library/ranks/boundary_blocks.hpp"

#include <optional>

namespace poisson_gravity::detail {

BoundaryBlocks::BoundaryBlocks(const GlobalMesh& mesh)
    : mesh_(mesh), owned_throughout_(mesh.tree().finest + 1) {
    for (int level = mesh.tree().finest; level >= 0; --level)
        for (Slot block = 0; block < Slot(mesh[level].starts.back()); ++block) {
            bool owned = mesh.is_own(level, block);
            for (int octant = 0; owned && octant < octants; ++octant) {
                const Slot child = mesh.tree().child({level, block}, octant);
                owned = child == no_slot || owned_throughout_[level + 1][child];
            }
            owned_throughout_[level].push_back(owned);
        }
}

std::vector<Corner> BoundaryBlocks::blocks(int level) const {
    // Across padding, a block's neighbours need not lie beside its parent.
    if (level <= 0 || mesh_.tree().domain.is_padded(level - 1)) return mesh_[level].own_blocks;
    std::vector<std::optional<bool>> is_interior(owned_throughout_[level - 1].size());  // by parent
    std::vector<Corner> near_others;
    for (const Corner& corner : mesh_[level].own_blocks) {
        const BlockCoord parent = parent_of(block_of(corner));
        std::optional<bool>& interior = is_interior[mesh_.find(level - 1, parent)];
        if (!interior) interior = owns_all_around(level - 1, parent);
        if (!*interior) near_others.push_back(corner);
    }
    return near_others;
}

bool BoundaryBlocks::owns_all_around(int level, const BlockCoord& coord) const {
    for (int direction = 0; direction < directions; ++direction) {
        const Slot block = mesh_.find(level, neighbour_of(coord, direction));
        if (block != no_slot && !owned_throughout_[level][block]) return false;
    }
    return true;
}

}  // namespace poisson_gravity::detail
