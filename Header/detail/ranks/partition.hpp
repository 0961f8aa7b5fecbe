// One rank's share of a mesh, and the lists of what it exchanges with the others.
//
// Every rank knows all blocks, and numbers those of a level so:
//
//   |    own    |   ghosts   |        the rest        |
//   <-- they have fields --->
//
// A ghost block is another rank's, of which this one holds the cells that its passes touch.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "detail/mesh/mesh.hpp"
#include "detail/mesh/reach.hpp"
#include "detail/passes/composite/transforms.hpp"
#include "detail/passes/halo_copies.hpp"
#include "detail/passes/tables/surroundings.hpp"
#include "detail/ranks/ranks.hpp"
#include "detail/ranks/slabs.hpp"

namespace poisson_gravity::detail {

// In the order of the ranks, and of the values in their messages.
struct CopyList {
    Buffer<BoxCopy> copies;
    std::vector<std::size_t> cells_before;  // each rank, and the end; even, to align any value
    Buffer<std::size_t> cells_before_for_passes;
};

// What this rank asks of the others, and what they ask of it.
struct CopyPlan {
    CopyList ghosts;
    CopyList owned;

    std::size_t most_cells() const {
        return std::max(ghosts.cells_before.back(), owned.cells_before.back());
    }
};

struct SharedLevel {
    const CopyPlan& operator[](Halo halo) const { return plans[int(halo)]; }

    std::vector<std::size_t> starts;  // of each rank's blocks, as all ranks number them
    std::array<CopyPlan, all_halos.size()> plans;

    Buffer<Slot> order;    // of its own blocks: first those that touch nothing of another rank's
    Slot interior = 0;     // their count
    BlockCounts totals{};  // of all ranks

    // For a level below the root, which the mesh does not have.
    Buffer<Corner> corners;
    Buffer<Slot> slots;  // of each block
    Slot ghosts = 0;
};

// The way between blocks and the slabs of a convolution. The slabs count as the owners.
struct SlabCopies {
    CopyPlan cells;  // of the grid
    // The composite solve first collects the layers of blocks that a slab holds images of.
    CopyPlan images;
    FullLevel layers{};
    Buffer<std::byte> layer_values;
};

// That of a plan which is not distributed has only empty lists.
struct Partition {
    Partition() = default;
    explicit Partition(int added_levels)
        : coarsest(-added_levels), levels(added_levels + max_levels) {}

    const SharedLevel& operator[](int level) const { return levels[level - coarsest]; }
    SharedLevel& operator[](int level) { return levels[level - coarsest]; }

    int coarsest = 0;
    std::vector<SharedLevel> levels;
    std::vector<std::vector<Corner>> corners;  // as Mesh::replace() takes them
    std::vector<LevelShare> shares;

    SlabCopies root;
    SlabCopies bottom;
    Buffer<Slot> bottom_slots;  // of each block
    Slot bottom_blocks = 0;     // that have one

    Buffer<int> owners;  // of the blocks or patches, level by level; only if there are particles
    std::size_t most_bytes = 0;  // of an exchange, but for that of the outputs
};

// How the engine's convolutions are shared. Either may be null.
struct GridSlabs {
    const Slabs* root;
    const Slabs* bottom;
};

// What makes a plan distributed. divide() takes the rank's own corners, and checks the mesh.
struct Sharing {
    std::shared_ptr<Ranks> ranks;
    std::function<Partition(MemorySpace&, LevelCorners, GridSlabs)> divide;
};

}  // namespace poisson_gravity::detail
