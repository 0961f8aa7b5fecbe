// What the composite solve works out once about the blocks around a block.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "detail/mesh/block_coords.hpp"
#include "detail/numerics/faces.hpp"

namespace poisson_gravity::detail {

// (x, y, z) from the coordinates along an axis and along its two tangents.
template <class T>
PG_INLINE constexpr std::array<T, 3> oriented(int axis, T normal, T first, T second) {
    return {axis == 0 ? normal : first,
            axis == 0   ? first
            : axis == 1 ? normal
                        : second,
            axis == 2 ? normal : second};
}

PG_INLINE constexpr int direction_through(int axis, int side) {
    const Cell step = oriented(axis, 2 * side - 1, 0, 0);
    return direction_of(step[0], step[1], step[2]);
}

// Of the block that holds a cell, which counts from the middle block's first.
PG_INLINE constexpr int direction_to(const Cell& cell) {
    return direction_of(blocks_to(cell[0]), blocks_to(cell[1]), blocks_to(cell[2]));
}

// Calls visit(axis, side) with std::integral_constants, which keep small arrays in registers.
template <int Face = 0, class Visit>
PG_INLINE void for_each_face(const Visit& visit) {
    visit(std::integral_constant<int, Face / 2>{}, std::integral_constant<int, Face % 2>{});
    if constexpr (Face < 5) for_each_face<Face + 1>(visit);
}

template <class Visit>
PG_INLINE void for_each_axis(const Visit& visit) {
    for_each_face([&](auto axis, auto side) {
        if constexpr (side == 0) visit(axis);
    });
}

struct Surroundings {
    BlockCoord coord;
    std::array<Slot, directions> beside;  // no_slot where the level has no block
    CoarseBlocks coarse;                  // no_slot beyond the domain
    std::uint32_t present;                // a bit for each of `beside` that is a block
    std::uint32_t lacking;                // the same for those that are not, but could be
    std::int32_t first_domain_face;       // among those of the level's blocks
    std::uint8_t domain_faces;            // a bit for each non-periodic face that it touches
    std::uint8_t covered;                 // a bit for each octant that has a child
    // The cells from its first to the domain's end; at most 127, and below 1 if all is padding.
    std::array<std::int8_t, 3> to_end;
    bool is_enclosed;  // it has all its neighbours, and their nearest cells end at no wall
    bool plain;        // all that its cells touch are leaves of its level
    bool feeds_finer;  // the next level interpolates from it

    PG_INLINE Slot slot() const { return beside[direction_of(0, 0, 0)]; }
    PG_INLINE bool has(int direction) const { return (present >> direction & 1) != 0; }
    PG_INLINE bool enclosed() const { return is_enclosed; }
    PG_INLINE bool has_leaves() const { return covered != (1U << octants) - 1; }
    PG_INLINE bool covers(int octant) const { return (covered >> octant & 1) != 0; }
    PG_INLINE bool on_domain_face(int face) const { return (domain_faces >> face & 1) != 0; }

    PG_INLINE bool is_padded() const {
        return to_end[0] < block_side || to_end[1] < block_side || to_end[2] < block_side;
    }
    PG_INLINE bool in_domain(const Cell& cell) const {
        return cell[0] < to_end[0] && cell[1] < to_end[1] && cell[2] < to_end[2];
    }
    // Along an axis on whose upper face the block lies.
    PG_INLINE int last_cell(int axis) const {
        return std::min<int>(to_end[axis], int{block_side}) - 1;
    }

    // Whether a step of -1, 0 or 1 blocks along an axis leaves the domain.
    PG_INLINE bool leaves_domain(int axis, int step) const {
        return step != 0 && on_domain_face(face_number(axis, step > 0 ? 1 : 0));
    }

    PG_INLINE bool meets_coarse_leaves(int axis, int side) const {
        return !has(direction_through(axis, side)) && !on_domain_face(face_number(axis, side));
    }

    // Where the values on one of its domain faces start, in the level's array of them.
    PG_INLINE std::size_t domain_face_start(int face) const {
        int earlier = first_domain_face;
        for (int other = 0; other < face; ++other) earlier += on_domain_face(other) ? 1 : 0;
        return std::size_t(earlier) * block_area;
    }

    // Coarse cells count from the first one under the block.
    PG_INLINE Address coarse_address(const Cell& cell) const {
        return coarse.find(cell[0] + coarse_ghost, cell[1] + coarse_ghost, cell[2] + coarse_ghost);
    }
    PG_INLINE std::size_t coarse_index(const Cell& cell) const {
        return coarse_address(cell).index();
    }

    // Whether the block over such a cell, at most a block away, is in the level's grid but absent.
    PG_INLINE bool lacks_block_over(const Cell& cell) const {
        const int direction =
            direction_of(blocks_to(2 * cell[0]), blocks_to(2 * cell[1]), blocks_to(2 * cell[2]));
        return (lacking >> direction & 1) != 0;
    }
};

}  // namespace poisson_gravity::detail
