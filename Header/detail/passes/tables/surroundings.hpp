// Works out the rows of a level of the composite solve.
#pragma once

#include "detail/atomics.hpp"
#include "detail/mesh/block_tree.hpp"
#include "detail/mesh/halves.hpp"
#include "detail/mesh/surroundings.hpp"

namespace poisson_gravity::detail {

// Rows follow their parents' rows, which keeps neighbours together. An item is a group of parents.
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
    std::int32_t at_box_faces;
    std::int32_t box_faces;
    std::int32_t fixed_faces;  // of blocks, beyond which the potential is given
};

// The level under the coarsest. Its cells need not fill whole blocks, so it does not wrap: along a
// periodic axis it has one more position on each side.
struct BottomBox {
    LevelBox box;
    Cell origin;  // its cell at which the caller's box starts

    PG_INLINE Slot find(BlockCoord coord) const {
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) coord[axis] += blocks_to(origin[axis]);
        return box.contains(coord) ? Slot(box.number_of(coord)) : no_slot;
    }
};

// All that a row knows without the finer level. An item is a row.
struct FindSurroundings {
    static constexpr int parts = 1;
    BlockTree tree;
    int level;
    GravityFaces faces;
    const Slot* order;  // null on a level that fills its box, whose rows are in array order
    const Corner* corners;
    bool above_bottom;
    BottomBox bottom;
    // Below the root: the slot of each position here and on the coarser level; null for array
    // order.
    const Slot* slots;
    const Slot* coarser_slots;
    Surroundings* surroundings;
    std::int32_t* items_at_coarse_leaves;
    std::int32_t* items_at_box_faces;
    BlockCounts* counts;

    PG_INLINE void operator()(std::size_t item, int) const {
        const LevelBox box = tree.box(level);
        Surroundings& block = surroundings[item];
        const BlockCoord coord =
            order != nullptr ? block_of(corners[order[item]]) : box.coord_numbered(item);
        block = {};
        block.coord = coord;
        block.coarse = coarse_blocks(coord, [&](const BlockCoord& under) {
            return slot_in(coarser_slots,
                           above_bottom ? bottom.find(under) : tree.find(level - 1, under));
        });
        std::uint32_t present = 0;
        for (int direction = 0; direction < directions; ++direction) {
            const Slot slot = slot_in(slots, tree.find(level, neighbour_of(coord, direction)));
            block.beside[direction] = slot;
            if (slot != no_slot) present |= 1U << direction;
        }
        block.present = present;
        PG_UNROLL
        for (int face = 0; face < 6; ++face) {
            const int axis = face / 2;
            if (!box.wraps[axis] && coord[axis] == (face % 2 == 0 ? 0 : box.extent[axis] - 1))
                block.box_faces |= 1U << face;
        }
        if (level >= 0) list(block, std::int32_t(item));
    }

    PG_INLINE static Slot slot_in(const Slot* slots, Slot found) {
        return slots != nullptr && found != no_slot ? slots[found] : found;
    }

    PG_INLINE void list(Surroundings& block, std::int32_t item) const {
        int at_coarse_leaves = 0;
        int with_values = 0;
        PG_UNROLL
        for (int face = 0; face < 6; ++face) {
            if (block.meets_coarse_leaves(face / 2, face % 2)) ++at_coarse_leaves;
            if (block.on_box_face(face) && faces[face] != GravityFace::mirror) ++with_values;
        }
        if (at_coarse_leaves > 0)
            items_at_coarse_leaves[atomic_take(counts->at_coarse_leaves)] = item;
        if (at_coarse_leaves + with_values > 0)
            atomic_take(counts->fixed_faces, at_coarse_leaves + with_values);
        if (block.box_faces == 0) return;
        items_at_box_faces[atomic_take(counts->at_box_faces)] = item;
        block.first_box_face = atomic_take(counts->box_faces, count_bits(block.box_faces));
    }
};

// What a row knows of the finer level. An item is a row.
struct MarkCover {
    static constexpr int parts = 1;
    Surroundings* surroundings;
    const Slot* children;  // null if all its cells count as leaves
    bool added;            // below the root, all are covered

    PG_INLINE void operator()(std::size_t item, int) const {
        Surroundings& block = surroundings[item];
        block.covered = covered(block.slot());
        bool plain = block.covered == 0;
        bool feeds_finer = false;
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
