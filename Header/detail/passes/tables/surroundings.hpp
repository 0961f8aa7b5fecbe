// Works out the surroundings of the blocks of the composite solve.
#pragma once

#include "detail/atomics.hpp"
#include "detail/mesh/block_tree.hpp"
#include "detail/mesh/halves.hpp"
#include "detail/mesh/surroundings.hpp"

namespace poisson_gravity::detail {

// Blocks are listed in their parents' order, which keeps neighbours together. An item is a group of
// parents.
struct OrderChildren {
    static constexpr int parts = 1;
    static constexpr Slot group = 16;
    const Surroundings* parents;
    Slot parent_count;
    const Slot* index;
    Slot* starts;  // of each group
    Slot* order;   // null while it only counts, into `starts`

    PG_INLINE void operator()(std::size_t item, int) const {
        Slot block = order != nullptr ? starts[item] : 0;
        for (Slot parent = Slot(item) * group; parent < Slot(item + 1) * group; ++parent) {
            if (parent == parent_count) break;
            const auto children = read<octants>(index + entry_of(parents[parent].slot(), 0), 1);
            PG_UNROLL
            for (const Slot child : children) {
                if (child != no_slot && order != nullptr) order[block] = child;
                if (child != no_slot) ++block;
            }
        }
        if (order == nullptr) starts[item] = block;
    }
};

// Turns counts into where each starts.
struct AddUpCounts {
    static constexpr int parts = 1;
    Slot* counts;
    std::size_t size;

    PG_INLINE void operator()(std::size_t, int) const {
        // In runs, since one thread of a GPU would wait for each load in turn.
        constexpr int run = 16;
        Slot sum = 0;
        for (std::size_t first = 0; first < size; first += run) {
            std::array<Slot, run> loaded{};
            PG_UNROLL
            for (int i = 0; i < run; ++i) loaded[i] = first + i < size ? counts[first + i] : 0;
            PG_UNROLL
            for (int i = 0; i < run; ++i) {
                if (first + i < size) counts[first + i] = sum;
                sum += loaded[i];
            }
        }
    }
};

struct BlockCounts {
    std::int32_t at_coarse_leaves;
    std::int32_t at_domain_faces;
    std::int32_t domain_faces;
    std::int32_t padded;
    std::int32_t fixed_faces;  // of blocks, beyond which the potential is given
};

// The level under the coarsest. Its cells need not fill whole blocks, so it does not wrap: along a
// periodic axis, or one that is stretched, it has one more block on each side.
struct BottomGrid {
    BlockGrid grid;
    Cell origin;  // its cell at which the caller's box starts

    PG_INLINE Slot find(BlockCoord coord) const {
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) coord[axis] += blocks_to(origin[axis]);
        return grid.contains(coord) ? Slot(grid.number_of(coord)) : no_slot;
    }
};

// Finds the slots of a level below the root.
struct SlotTable {
    GridWindow window;
    const Slot* slots = nullptr;  // null if the rank has all its blocks, in array order

    PG_INLINE Slot find(const BlockGrid& grid, Slot in_array_order) const {
        if (slots == nullptr || in_array_order == no_slot) return in_array_order;
        return window.find(slots, grid.coord_numbered(in_array_order));
    }
};

// All that a block's surroundings hold without the finer level. An item is one of the rank's own
// blocks, or else the slot of a ghost.
struct FindSurroundings {
    static constexpr int parts = 1;
    BlockTree tree;
    int level;
    GravityFaces faces;
    const Slot* order;  // null on a level that fills its domain, whose blocks are in array order
    const Corner* corners;
    bool above_bottom;
    BottomGrid bottom;
    SlotTable slots;
    SlotTable coarser_slots;
    Slot own;
    Surroundings* surroundings;
    std::int32_t* items_at_coarse_leaves;
    std::int32_t* items_at_domain_faces;
    std::int32_t* padded_items;
    BlockCounts* counts;

    PG_INLINE void operator()(std::size_t item, int) const {
        const BlockGrid grid = tree.grid(level);
        Surroundings& block = surroundings[item];
        const bool is_ghost = Slot(item) >= own;
        const BlockCoord coord = order != nullptr ? block_of(corners[is_ghost ? item : order[item]])
                                                  : grid.coord_numbered(item);
        block = {};
        block.coord = coord;
        block.coarse = coarse_blocks(coord, [&](const BlockCoord& under) {
            return above_bottom
                       ? coarser_slots.find(bottom.grid, bottom.find(under))
                       : coarser_slots.find(tree.grid(level - 1), tree.find(level - 1, under));
        });
        std::uint32_t present = 0, lacking = 0;
        for (int direction = 0; direction < directions; ++direction) {
            const Slot slot = slots.find(grid, tree.find(level, neighbour_of(coord, direction)));
            block.beside[direction] = slot;
            if (slot != no_slot)
                present |= 1U << direction;
            else if (grid.contains(grid.wrapped(neighbour_of(coord, direction))))
                lacking |= 1U << direction;
        }
        block.present = present;
        block.lacking = lacking;
        block.is_enclosed = present == (1U << directions) - 1;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t to_end = tree.cells_along(axis, level) - coord[axis] * block_side;
            block.to_end[axis] = std::int8_t(std::min<std::int64_t>(to_end, INT8_MAX));
            block.is_enclosed &= grid.wraps[axis] || to_end > block_side + 1;
        }
        block.domain_faces = grid.faces_of(coord);
        if (level >= 0)
            is_ghost ? list_ghost(block, std::int32_t(item)) : list(block, std::int32_t(item));
    }

    // Its residual arrives before the coarser level's correction has been imposed on it.
    PG_INLINE void list_ghost(const Surroundings& block, std::int32_t item) const {
        bool is_beside_own = false, meets_coarse_leaves = false;
        for (const Slot slot : block.beside) is_beside_own |= slot != no_slot && slot < own;
        for (int face = 0; face < 6; ++face)
            meets_coarse_leaves |= block.meets_coarse_leaves(face / 2, face % 2);
        if (is_beside_own && meets_coarse_leaves)
            items_at_coarse_leaves[atomic_take(counts->at_coarse_leaves)] = item;
    }

    PG_INLINE void list(Surroundings& block, std::int32_t item) const {
        int at_coarse_leaves = 0;
        int with_values = 0;
        PG_UNROLL
        for (int face = 0; face < 6; ++face) {
            if (block.meets_coarse_leaves(face / 2, face % 2)) ++at_coarse_leaves;
            if (block.on_domain_face(face) && faces[face] != GravityFace::mirror) ++with_values;
        }
        if (at_coarse_leaves > 0)
            items_at_coarse_leaves[atomic_take(counts->at_coarse_leaves)] = item;
        if (at_coarse_leaves + with_values > 0)
            atomic_take(counts->fixed_faces, at_coarse_leaves + with_values);
        if (block.is_padded()) padded_items[atomic_take(counts->padded)] = item;
        if (block.domain_faces == 0) return;
        items_at_domain_faces[atomic_take(counts->at_domain_faces)] = item;
        block.first_domain_face = atomic_take(counts->domain_faces, count_bits(block.domain_faces));
    }
};

// What they hold of the finer level. An item is a block.
struct MarkCover {
    static constexpr int parts = 1;
    Surroundings* surroundings;
    const Slot* children;  // null if all its cells count as leaves
    bool is_padded;        // the level
    bool added;            // below the root, all are covered

    PG_INLINE void operator()(std::size_t item, int) const {
        Surroundings& block = surroundings[item];
        block.covered = covered(block.slot());
        bool plain = block.covered == 0 && !block.is_padded();
        // Through its images, a block at either end may feed finer ones at the other.
        bool feeds_finer = false;
        for (int axis = 0; axis < 3 && is_padded && children != nullptr; ++axis)
            feeds_finer |= block.coord[axis] == 0 || block.to_end[axis] < block_side + image_layers;
        for (int direction = 0; direction < directions; ++direction) {
            const Cell step = cell_of<3>(direction);
            const int axes =
                (step[0] != 1 ? 1 : 0) + (step[1] != 1 ? 1 : 0) + (step[2] != 1 ? 1 : 0);
            const unsigned next = block.has(direction) ? covered(block.beside[direction]) : 0;
            if (axes == 1 && (!block.has(direction) || next != 0)) plain = false;
            if ((next & Halves::facing(direction).octants_held()) != 0) feeds_finer = true;
        }
        block.plain = plain;
        block.feeds_finer = feeds_finer;
    }

    PG_INLINE std::uint8_t covered(Slot slot) const {
        if (added) return (1U << octants) - 1;
        unsigned bits = 0;
        PG_UNROLL
        for (int octant = 0; octant < octants; ++octant)
            if (children != nullptr && children[entry_of(slot, octant)] != no_slot)
                bits |= 1U << octant;
        return std::uint8_t(bits);
    }
};

}  // namespace poisson_gravity::detail
