// Which blocks get a tile, and which blocks a tile reads.
#pragma once

#include "detail/atomics.hpp"
#include "detail/mesh/box_map.hpp"
#include "detail/mesh/level_view.hpp"

namespace poisson_gravity::detail {

// A block with leaves, and a lacking or a covered cell within four. A margin needs no force, and a
// single layer of cells has no ghost rule of its own.
PG_INLINE bool needs_tile(const Surroundings& block, const Domain& domain,
                          const GravityFaces& faces, int level) {
    const Corner corner = corner_of(block.coord);
    bool needs = block.has_leaves() && (block.lacking != 0 || block.feeds_finer) &&
                 same_coord(block_of(domain.nearest_given(corner, level)), block.coord);
    PG_UNROLL
    for (int face = 0; face < 6; ++face)
        needs &= has_images(faces[face]) || domain.cells_along(face / 2, level) > 1;
    return needs;
}

// The blocks of a level that hold a tile's cells. Along an axis they are a block, its two
// neighbours, and a fourth where a periodic axis ends within a block.
struct BlockWindow {
    static constexpr int side = 4;
    static constexpr int size = cubed(side);
    BlockCoord centre;
    BlockCoord last;  // of the domain

    PG_INLINE BlockWindow(const BlockCoord& coord, const Domain& domain, int level)
        : centre(coord),
          last(block_of({domain.cells_along(0, level) - 1, domain.cells_along(1, level) - 1,
                         domain.cells_along(2, level) - 1})) {}

    PG_INLINE int place_of(int axis, std::int64_t block) const {
        const std::int64_t step = block - centre[axis];
        if (-1 <= step && step <= 1) return int(step) + 1;
        return centre[axis] == 0 && block == last[axis] ? 0 : 3;
    }

    // Returns whether a tile may reach that place.
    PG_INLINE bool find(int place, const Domain& domain, BlockCoord& coord) const {
        bool exists = true;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const int at = cell_of<side>(place)[axis];
            const bool starts = centre[axis] == 0;
            const bool is_across = at == 3 || (at == 0 && starts);
            coord[axis] = !is_across ? centre[axis] + at - 1
                          : !starts  ? 0
                          : at == 0  ? last[axis]
                                     : last[axis] - 1;
            exists &=
                0 <= coord[axis] && coord[axis] <= last[axis] &&
                place_of(axis, coord[axis]) == at &&
                (!is_across || (domain.wraps[axis] && (starts || centre[axis] + 1 >= last[axis])));
        }
        return exists;
    }
};

// An item is a block of the level.
struct ListTiles {
    static constexpr int parts = 1;
    LevelView level;
    Domain domain;
    GravityFaces faces;
    Slot* items;
    std::int32_t* count;
    BlockHome* face_homes;  // by slot: where its face values lie, seen as planes of one box

    PG_INLINE void operator()(std::size_t item, int) const {
        const Surroundings& block = level.surroundings[item];
        face_homes[block.slot()] = {0, {0, 0, block.first_domain_face}};
        if (needs_tile(block, domain, faces, level.shape.number))
            items[atomic_take(*count)] = Slot(item);
    }
};

// A rim block is one that a level lacks and a tile reaches. It holds the mass of particles there.
struct RimIndex {
    Slot* numbers;                                // no_slot elsewhere
    std::array<std::uint32_t, max_levels> first;  // of each level: the blocks of the coarser ones

    PG_INLINE Slot& over(BlockTree::Node parent, int octant) const {
        return numbers[entry_of(Slot(first[parent.level]) + parent.slot, octant)];
    }
};

// An item is a tile, and a part is a place of its window.
struct MarkRims {
    static constexpr int parts = BlockWindow::size;
    BlockTree tree;
    LevelView level;
    const Slot* items;
    RimIndex rims;

    PG_INLINE void operator()(std::size_t tile, int place) const {
        const int number = level.shape.number;
        const BlockWindow window(level.surroundings[items[tile]].coord, tree.domain, number);
        BlockCoord coord{};
        if (!window.find(place, tree.domain, coord)) return;
        const BlockTree::Node node = tree.descend(number, coord);
        if (node.level == number - 1) atomic_keep_least(rims.over(node, octant_of(coord)), 0);
    }
};

// An item is an entry of the index.
struct NumberRims {
    static constexpr int parts = 1;
    Slot* numbers;
    std::int32_t* count;

    PG_INLINE void operator()(std::size_t entry, int) const {
        if (numbers[entry] != no_slot) numbers[entry] = atomic_take(*count);
    }
};

}  // namespace poisson_gravity::detail
