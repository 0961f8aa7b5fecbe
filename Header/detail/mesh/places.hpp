// Where patches lie. A place is a position on a level's grid of patches, whether or not the level
// has a patch there. Along one axis, with patches of 8 cells:
//
//   coarser places   |       0       |       1       |
//   places           |   0   |   1   |   2   |   3   |     place 2 is the lower child of place 1
//   cells            |0     7|8    15|16   23|24   31|     and its corner is cell 16
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "detail/mesh/patch.hpp"

namespace poisson_gravity::detail {

using Place = std::array<std::int64_t, 3>;

inline constexpr int directions = 27;  // to the places around one, and to itself
inline constexpr int octants = 8;

PG_INLINE constexpr bool same_place(const Place& a, const Place& b) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

// The place that holds a cell.
PG_INLINE constexpr Place place_of(const Corner& cell) {
    return {patches_to(cell[0]), patches_to(cell[1]), patches_to(cell[2])};
}

PG_INLINE constexpr Place parent_of(const Place& place) {
    return {place[0] >> 1, place[1] >> 1, place[2] >> 1};
}

// Which of its parent's children a place is: bits 0, 1 and 2 for the upper one along x, y and z.
PG_INLINE constexpr int octant_of(const Place& place) {
    return int((place[0] & 1) | (place[1] & 1) << 1 | (place[2] & 1) << 2);
}

// Directions are in array order.
PG_INLINE constexpr Place neighbour_of(const Place& place, int direction, int distance = 1) {
    const Cell step = cell_of<3>(direction);
    const auto along = [&](int axis) { return place[axis] + (step[axis] - 1) * distance; };
    return {along(0), along(1), along(2)};
}

// Of a step of -1, 0 or 1 places along each axis.
PG_INLINE constexpr int direction_of(int x, int y, int z) { return 13 + x + 3 * y + 9 * z; }

PG_INLINE constexpr int count_bits(std::uint32_t bits) {
    int count = 0;
    for (; bits != 0; bits &= bits - 1) ++count;
    return count;
}

// The box, counted in the places of one level.
struct LevelBox {
    Place extent;
    std::array<bool, 3> wraps;

    // For places less than one box away.
    PG_INLINE Place wrapped(Place place) const {
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            if (wraps[axis] && place[axis] < 0) place[axis] += extent[axis];
            if (wraps[axis] && place[axis] >= extent[axis]) place[axis] -= extent[axis];
        }
        return place;
    }

    PG_INLINE Place nearest_inside(Place place) const {
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            if (place[axis] < 0) place[axis] = 0;
            if (place[axis] >= extent[axis]) place[axis] = extent[axis] - 1;
        }
        return place;
    }

    PG_INLINE bool contains(const Place& place) const {
        return same_place(place, nearest_inside(place));
    }

    // The box's places are numbered in array order.
    PG_INLINE std::size_t size() const { return extent[0] * extent[1] * extent[2]; }

    PG_INLINE std::size_t number_of(const Place& place) const {
        return place[0] + extent[0] * (place[1] + extent[1] * place[2]);
    }

    // For a box that is full of patches, whose numbers fit in 32 bits.
    PG_INLINE Place place_numbered(std::size_t number) const {
        const unsigned row = unsigned(number) / unsigned(extent[0]);
        return {unsigned(number) % unsigned(extent[0]), row % unsigned(extent[1]),
                row / unsigned(extent[1])};
    }
};

// The 2 x 2 x 2 patches of the coarser level nearest to a place. They hold its coarse cube: the
// cells under it, and coarse_ghost more on each side. Along one axis:
//
//   lower child  |....gggg|uuuugggg|      upper child  |gggguuuu|gggg....|
struct CoarsePatches {
    std::array<Slot, octants> slots;
    int octant;  // of the place

    PG_INLINE int cube_start(int axis) const {
        return ((octant >> axis & 1) != 0 ? octant_side : patch_side) - coarse_ghost;
    }

    // Cell (i, j, k) of the coarse cube.
    PG_INLINE Address find(int i, int j, int k) const {
        return address_in<2>(slots, i + cube_start(0), j + cube_start(1), k + cube_start(2));
    }
};

// The place of one of them: the parent of a diagonal neighbour.
PG_INLINE Place nearest_coarser(Place place, int octant) {
    for (int axis = 0; axis < 3; ++axis) place[axis] += 2 * cell_of<2>(octant)[axis] - 1;
    return parent_of(place);
}

template <class FindSlot>
PG_INLINE CoarsePatches coarse_patches(const Place& place, const FindSlot& find_slot) {
    CoarsePatches patches{{}, octant_of(place)};
    for (int octant = 0; octant < octants; ++octant)
        patches.slots[octant] = find_slot(nearest_coarser(place, octant));
    return patches;
}

}  // namespace poisson_gravity::detail
