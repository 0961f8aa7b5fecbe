// Works out the rows of a level of the composite solve.
#pragma once

#include "detail/atomics.hpp"
#include "detail/mesh/halves.hpp"
#include "detail/mesh/patch_tree.hpp"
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
        Slot row = order != nullptr ? starts[item] : 0;
        for (Slot parent = Slot(item) * group; parent < Slot(item + 1) * group; ++parent) {
            if (parent == parent_count) break;
            const auto children = read<octants>(index + entry_of(parents[parent].slot(), 0), 1);
            PG_UNROLL
            for (const Slot child : children) {
                if (child != no_slot && order != nullptr) order[row] = child;
                if (child != no_slot) ++row;
            }
        }
        if (order == nullptr) starts[item] = row;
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

struct RowCounts {
    std::int32_t at_coarse_leaves;
    std::int32_t at_box_faces;
    std::int32_t box_faces;
    std::int32_t fixed_faces;  // of patches, beyond which the potential is given
};

// The level under the coarsest. Its cells need not fill whole patches, so it does not wrap: along a
// periodic axis it has one more place on each side.
struct BottomBox {
    LevelBox box;
    Cell origin;  // its cell at which the caller's box starts

    PG_INLINE Slot find(Place place) const {
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) place[axis] += patches_to(origin[axis]);
        return box.contains(place) ? Slot(box.number_of(place)) : no_slot;
    }
};

// All that a row knows without the finer level. An item is a row.
struct FindSurroundings {
    static constexpr int parts = 1;
    PatchTree tree;
    int level;
    GravityFaces faces;
    const Slot* order;  // null on a level that fills its box, whose rows are in array order
    const Corner* corners;
    bool above_bottom;
    BottomBox bottom;
    // Below the root: the slot of each place here and on the coarser level; null for array order.
    const Slot* slots;
    const Slot* coarser_slots;
    Surroundings* rows;
    std::int32_t* rows_at_coarse_leaves;
    std::int32_t* rows_at_box_faces;
    RowCounts* counts;

    PG_INLINE void operator()(std::size_t item, int) const {
        const LevelBox box = tree.box(level);
        Surroundings& row = rows[item];
        const Place place =
            order != nullptr ? place_of(corners[order[item]]) : box.place_numbered(item);
        row = {};
        row.place = place;
        row.coarse = coarse_patches(place, [&](const Place& under) {
            return slot_in(coarser_slots,
                           above_bottom ? bottom.find(under) : tree.find(level - 1, under));
        });
        std::uint32_t present = 0;
        for (int direction = 0; direction < directions; ++direction) {
            const Slot slot = slot_in(slots, tree.find(level, neighbour_of(place, direction)));
            row.beside[direction] = slot;
            if (slot != no_slot) present |= 1U << direction;
        }
        row.present = present;
        PG_UNROLL
        for (int face = 0; face < 6; ++face) {
            const int axis = face / 2;
            if (!box.wraps[axis] && place[axis] == (face % 2 == 0 ? 0 : box.extent[axis] - 1))
                row.box_faces |= 1U << face;
        }
        if (level >= 0) list(row, std::int32_t(item));
    }

    PG_INLINE static Slot slot_in(const Slot* slots, Slot found) {
        return slots != nullptr && found != no_slot ? slots[found] : found;
    }

    PG_INLINE void list(Surroundings& row, std::int32_t item) const {
        int at_coarse_leaves = 0;
        int with_values = 0;
        PG_UNROLL
        for (int face = 0; face < 6; ++face) {
            if (row.meets_coarse_leaves(face / 2, face % 2)) ++at_coarse_leaves;
            if (row.on_box_face(face) && faces[face] != GravityFace::mirror) ++with_values;
        }
        if (at_coarse_leaves > 0)
            rows_at_coarse_leaves[atomic_take(counts->at_coarse_leaves)] = item;
        if (at_coarse_leaves + with_values > 0)
            atomic_take(counts->fixed_faces, at_coarse_leaves + with_values);
        if (row.box_faces == 0) return;
        rows_at_box_faces[atomic_take(counts->at_box_faces)] = item;
        row.first_box_face = atomic_take(counts->box_faces, count_bits(row.box_faces));
    }
};

// What a row knows of the finer level. An item is a row.
struct MarkCover {
    static constexpr int parts = 1;
    Surroundings* rows;
    const Slot* children;  // null if all its cells count as leaves
    bool added;            // below the root, all are covered

    PG_INLINE void operator()(std::size_t item, int) const {
        Surroundings& row = rows[item];
        row.covered = covered(row.slot());
        bool plain = row.covered == 0;
        bool feeds_finer = false;
        for (int direction = 0; direction < directions; ++direction) {
            const Cell step = cell_of<3>(direction);
            const int axes =
                (step[0] != 1 ? 1 : 0) + (step[1] != 1 ? 1 : 0) + (step[2] != 1 ? 1 : 0);
            const unsigned next = row.has(direction) ? covered(row.beside[direction]) : 0;
            if (axes == 1 && (!row.has(direction) || next != 0)) plain = false;
            if ((next & Halves::facing(direction).octants_held()) != 0) feeds_finer = true;
        }
        row.plain = plain;
        row.feeds_finer = feeds_finer;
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
