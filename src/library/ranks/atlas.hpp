// Where all ranks' patches lie. Every rank makes the same one, for as long as it divides a mesh.
#pragma once

#include <vector>

#include "detail/mesh/mesh.hpp"
#include "detail/ranks/ranks.hpp"

namespace poisson_gravity::detail {

// It numbers a level's pieces rank by rank. A piece of a level below the root belongs to the rank
// that has the first piece over it.
class Atlas {
public:
    struct Level {
        std::vector<std::size_t> starts;  // of each rank's pieces
        std::vector<Corner> patches;      // of all ranks, as the callers gave them
        std::vector<Corner> own_pieces;
        std::vector<Slot> index;  // as in PatchTree; below the root, as the root's
    };

    // Each rank checks its own patches.
    Atlas(Ranks& ranks, const MeshFrame& frame, LevelCorners own, int added_levels);

    const Level& operator[](int level) const { return levels_[level - coarsest_]; }
    const PatchTree& tree() const { return tree_; }

    Slot find(int level, const Place& place) const {
        const Slot found = tree_.find(level, place);
        return level < 0 && found != no_slot ? (*this)[level].index[found] : found;
    }

    bool is_own(int level, Slot piece) const {
        const std::vector<std::size_t>& starts = (*this)[level].starts;
        return starts[rank_] <= std::size_t(piece) && std::size_t(piece) < starts[rank_ + 1];
    }

private:
    void index_and_check(int number, Nesting nesting);
    void add_level(int number);

    int rank_;
    int coarsest_;
    std::vector<Level> levels_;
    PatchTree tree_;
};

}  // namespace poisson_gravity::detail
