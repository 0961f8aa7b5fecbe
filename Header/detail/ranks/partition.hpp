// One rank's share of a mesh, and the lists of what it exchanges with the others.
//
// Every rank knows all patches, and numbers those of a level so:
//
//   |    own    |  borrowed  |        the rest        |
//   <-- they have fields --->
//
// A borrowed patch is another rank's, of which this one holds the cells that its passes touch.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "detail/mesh/mesh.hpp"
#include "detail/passes/composite/transforms.hpp"
#include "detail/passes/parts.hpp"
#include "detail/passes/tables/surroundings.hpp"
#include "detail/ranks/ranks.hpp"
#include "detail/ranks/slabs.hpp"

namespace poisson_gravity::detail {

// In the order of the ranks, and of the values in their messages.
struct PartList {
    Buffer<Part> parts;
    std::vector<std::size_t> cells_before;  // each rank, and the end; even, to align any value
    Buffer<std::size_t> cells_before_for_passes;
};

// What this rank asks of the others, and what they ask of it.
struct Pattern {
    PartList borrowed;
    PartList lent;

    std::size_t most_cells() const {
        return std::max(borrowed.cells_before.back(), lent.cells_before.back());
    }
};

struct SharedLevel {
    std::vector<std::size_t> starts;  // of each rank's pieces, as all ranks number them

    Pattern
        beside;     // the cells beside the level's patches, and the coarse leaves beside finer ones
    Pattern under;  // those under and around the finer level's patches
    Pattern outputs;  // what particles and the caller's ghost cells read
    Pattern octants;  // exactly those under the finer level's patches
    // These two are the composite solve's.
    Pattern fluxes;  // of the finer level's patches, into this one's leaves
    Pattern cubes;   // one cell of each patch beside an own one

    Buffer<Slot> order;  // of its rows: first those that touch nothing of another rank's
    Slot inner = 0;
    RowCounts totals{};  // of all ranks

    // For a level below the root, which the mesh does not have.
    Buffer<Corner> corners;
    Buffer<Slot> slots;  // of each place
    Slot borrowed = 0;
};

// The way between patches and the slabs of a convolution. The slabs' side is the one that lends.
struct SlabPatterns {
    Pattern cells;  // of the grid
    // The composite solve first collects the layers of patches that a slab holds images of.
    Pattern images;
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
    std::vector<std::vector<Corner>> corners;  // these two for the mesh
    std::vector<LevelShare> shares;

    SlabPatterns root;
    SlabPatterns bottom;
    Buffer<Slot> bottom_slots;  // of each place
    Slot bottom_places = 0;     // that have one

    Buffer<int> owners;  // of the caller's patches, level by level; only if there are particles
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
