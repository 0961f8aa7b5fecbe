// Where all ranks' blocks lie. Every rank makes the same one, for as long as it divides a mesh.
#pragma once

#include <vector>

#include "detail/mesh/mesh.hpp"
#include "detail/ranks/ranks.hpp"

namespace poisson_gravity::detail {

// It numbers a level's blocks rank by rank. A block of a level below the root belongs to the rank
// that has the first block over it.
class GlobalMesh {
public:
    struct Level {
        std::vector<std::size_t> starts;  // of each rank's blocks
        std::vector<Corner> patches;      // of all ranks, as the callers gave them
        std::vector<Corner> own_blocks;
        std::vector<Slot> index;  // as in BlockTree; below the root, as the root's
    };

    // Each rank checks its own blocks.
    GlobalMesh(Ranks& ranks, const MeshFrame& frame, LevelCorners own, int added_levels);

    const Level& operator[](int level) const { return levels_[level - coarsest_]; }
    int coarsest() const { return coarsest_; }
    const BlockTree& tree() const { return tree_; }

    Slot find(int level, const BlockCoord& coord) const {
        const Slot found = tree_.find(level, coord);
        return level < 0 && found != no_slot ? (*this)[level].index[found] : found;
    }

    bool is_own(int level, Slot block) const {
        const std::vector<std::size_t>& starts = (*this)[level].starts;
        return starts[rank_] <= std::size_t(block) && std::size_t(block) < starts[rank_ + 1];
    }

private:
    void index_and_check(int number, Nesting nesting);
    void add_level(int number);

    int rank_;
    int coarsest_;
    std::vector<Level> levels_;
    BlockTree tree_;
};

}  // namespace poisson_gravity::detail
