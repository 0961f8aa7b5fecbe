// One rank's share of a mesh, and the lists of what it exchanges with the others.
//
// A rank knows only the blocks around its own, and numbers those of a level so:
//
//   |    own    |   ghosts   |   others that it knows of   |
//   <-- they have fields --->
//
// A ghost block is another rank's, of which this one holds the cells that its passes touch.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "detail/mesh/box_cover.hpp"
#include "detail/mesh/reach.hpp"
#include "detail/mesh/signposts.hpp"
#include "detail/passes/composite/transforms.hpp"
#include "detail/passes/halo_copies.hpp"
#include "detail/passes/tables/surroundings.hpp"
#include "detail/ranks/ranks.hpp"
#include "detail/ranks/slabs.hpp"

namespace poisson_gravity::detail {

// In the order of the ranks, and of the values in their messages.
struct CopyList {
    CopyTable table{};                      // for passes
    std::vector<std::size_t> cells_before;  // each rank, and the end; even, to align any value
};

// What this rank asks of the others, and what they ask of it.
struct CopyPlan {
    CopyList ghosts;
    CopyList owned;

    // All ranks agree on it.
    bool exists() const { return !ghosts.cells_before.empty(); }
    std::size_t most_cells() const {
        return exists() ? std::max(ghosts.cells_before.back(), owned.cells_before.back()) : 0;
    }
};

struct SharedLevel {
    const CopyPlan& operator[](Halo halo) const { return plans[int(halo)]; }

    std::array<CopyPlan, all_halos.size()> plans;
    const Slot* order = nullptr;  // of its own blocks: first those of which nothing travels
    Slot interior = 0;            // their count

    // For a level below the root, which the mesh does not have.
    const Corner* corners = nullptr;
    SlotTable slots{};

    Buffer<std::byte> tables;  // that all these point into
};

// The way between blocks and the slabs of a convolution. The slabs count as the owners.
struct SlabCopies {
    CopyPlan cells;  // of the grid
    // The composite solve first collects the layers of blocks that a slab holds images of.
    CopyPlan images;
    CopyPlan open_layers;  // see ReadOpenFaces
    FullLevel layers{};
    Cell first_cell{};  // of this rank's slab
    Buffer<std::byte> layer_values;

    // Of the bottom, whose blocks no rank owns. Each has a slot for those that it reaches.
    SlotTable slots{};
    Slot blocks = 0;

    Buffer<std::byte> tables;
};

// What the host keeps of a level.
struct LevelBlocks {
    std::vector<Corner> corners;  // as Mesh::replace() takes them
    LevelShare share{};
    std::vector<int> owners;  // of those after its own; see ParticleOwner
};

// What a regrid does not change, the next partition shares. That of a plan which is not distributed
// has no lists.
class Partition {
public:
    explicit Partition(int added_levels = 0)
        : coarsest(-added_levels),
          root(std::make_shared<SlabCopies>()),
          bottom(root),
          levels_(1 + added_levels + max_levels, std::make_shared<SharedLevel>()),
          blocks_(levels_.size()) {}

    // These take the bottom too, as the level under the coarsest.
    const SharedLevel& operator[](int level) const { return *levels_[number_of(level)]; }
    const LevelBlocks& blocks(int level) const { return blocks_[number_of(level)]; }
    LevelBlocks& blocks(int level) { return blocks_[number_of(level)]; }

    void set(int level, SharedLevel&& shared) {
        levels_[number_of(level)] = std::make_shared<SharedLevel>(std::move(shared));
    }
    void keep(int level, const Partition& former) {
        levels_[number_of(level)] = former.levels_[number_of(level)];
    }

    // Those that have changed.
    template <class Engine>
    void replace_levels_of(Mesh& mesh, Engine& engine, int rank) const {
        MeshShare share{rank, root_window, {}};
        std::vector<std::vector<Corner>> corners;
        for (int level = first_changed; level < levels; ++level) {
            corners.push_back(blocks(level).corners);
            share.levels.push_back(blocks(level).share);
        }
        mesh.replace(engine, first_changed, corners, &share);
    }

    int coarsest;
    int levels = 0;         // from the root on
    int first_changed = 0;  // of those, in what the rank knows or exchanges
    GridWindow root_window{};
    std::shared_ptr<const SlabCopies> root;
    std::shared_ptr<const SlabCopies> bottom;

    // For the own blocks of each level that has changed, the age that they had on any rank.
    std::vector<std::vector<RegridAge>> ages;
    Buffer<int> owners;          // of the patches, level by level; only if there are particles
    std::size_t most_bytes = 0;  // of an exchange, but for that of the outputs

private:
    int number_of(int level) const { return level - coarsest + 1; }

    std::vector<std::shared_ptr<const SharedLevel>> levels_;
    std::vector<LevelBlocks> blocks_;
};

// How the engine's convolutions are shared. Either may be null.
struct GridSlabs {
    const Slabs* root;
    const Slabs* bottom;
};

// A rank's part in a new mesh.
struct NewShare {
    int first;            // of the levels that are replaced
    LevelCorners levels;  // its own patches from there on
    const Partition& former;
    std::span<const std::vector<RegridAge>> ages;  // of its former own blocks, from there on
    GridSlabs slabs;
    std::span<const SharedOverlap> exported{};  // its particles may lie in these blocks too
};

// Who owns each leaf. A rank keeps one part of it, which has about its share of all patches.
struct LeafDirectory {
    std::vector<Signpost> keepers;  // of all parts
    std::vector<Signpost> owners;   // in this rank's
};

// What makes a plan distributed.
struct Sharing {
    std::shared_ptr<Ranks> ranks;
    std::function<Partition(MemorySpace&, const NewShare&)> divide;
    std::function<LeafDirectory(const Partition&)> share_leaf_directory{};  // with all ranks
    // Every rank has all of this level and those under it, which may be just the bottom, or none.
    int gathered = INT_MIN;
};

}  // namespace poisson_gravity::detail
