// Finds the patch at a place, by walking down from the root.
#pragma once

#include <array>
#include <cstddef>

#include "detail/mesh/places.hpp"
#include "detail/mesh/tiling.hpp"

namespace poisson_gravity::detail {

// What every pass may know of a level. It says nothing of the finer ones. On a distributed plan,
// its patches are the rank's own: see ranks/partition.hpp.
struct LevelShape {
    int number;
    std::size_t first;  // the number of its first patch among those of all levels
    Slot patches;
    double cell_size;
    LevelBox box;
    Tiling tiling{};
    Slot borrowed = 0;
    std::size_t first_borrowed = 0;  // among those of all levels
    std::size_t first_name = 0;      // as `first`, but among the patches of all ranks

    PG_INLINE std::size_t end() const { return first + patches; }
    PG_INLINE Slot held() const { return patches + borrowed; }
};

// Where a refined level's index lists a place.
PG_INLINE constexpr std::size_t entry_of(Slot parent, int octant) {
    return std::size_t(parent) * octants + octant;
}

struct PatchTree {
    LevelBox root_box;
    double root_cell_size;
    int finest;
    Tiling tiling;
    // The root's lists its places in array order, and the others are read by entry_of().
    std::array<const Slot*, max_levels> index;
    // As in LevelShape, with the end of the last level. The borrowed patches count on from there.
    std::array<std::uint32_t, max_levels + 1> first;
    std::array<std::uint32_t, max_levels> first_borrowed;

    // Levels below the root fill their box, and number their patches in array order.
    PG_INLINE LevelBox box(int level) const {
        LevelBox box = root_box;
        PG_UNROLL
        for (std::int64_t& places : box.extent)
            places = level < 0 ? places >> -level : places << level;
        return box;
    }

    PG_INLINE std::int64_t cells_along(int axis, int level) const {
        return root_box.extent[axis] * patch_side << level;
    }

    // A patch of some level.
    struct Node {
        int level;
        Slot slot;
    };

    // The patch at a place inside the box, or else the finest one that lies under it.
    PG_INLINE Node descend(int level, const Place& place) const {
        const auto on = [&](int coarser) {
            const int times = level - coarser;
            return Place{place[0] >> times, place[1] >> times, place[2] >> times};
        };
        Node node{0, index[0][root_box.number_of(on(0))]};
        while (node.level < level && node.level < finest && node.slot != no_slot) {
            const Slot slot = child(node, octant_of(on(node.level + 1)));
            if (slot == no_slot) break;
            node = {node.level + 1, slot};
        }
        return node;
    }

    PG_INLINE Slot child(Node node, int octant) const {
        return node.level < finest ? index[node.level + 1][entry_of(node.slot, octant)] : no_slot;
    }

    // The place may lie up to a box beyond any face.
    PG_INLINE Slot find(int level, const Place& anywhere) const {
        const LevelBox within = box(level);
        const Place place = within.wrapped(anywhere);
        if (!within.contains(place)) return no_slot;
        if (level < 0) return Slot(within.number_of(place));
        const Node node = descend(level, place);
        return node.level == level ? node.slot : no_slot;
    }

    PG_INLINE bool owns(Node node) const {
        return first[node.level] + node.slot < first[node.level + 1];
    }

    // Among those of all levels. It is an own or a borrowed one.
    PG_INLINE std::size_t patch_of(Node node) const {
        const std::uint32_t if_own = first[node.level] + node.slot;
        return owns(node) ? if_own : first_borrowed[node.level] + (if_own - first[node.level + 1]);
    }
};

}  // namespace poisson_gravity::detail
