// A BlockCoord counts blocks on a level's grid, whether or not the level has one there. Along one
// axis:
//
//   coarser blocks   |       0       |       1       |
//   blocks           |   0   |   1   |   2   |   3   |     block 2 is the lower child of block 1
//   cells            |0     7|8    15|16   23|24   31|     and its corner is cell 16
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "detail/mesh/block.hpp"

namespace poisson_gravity::detail {

using BlockCoord = std::array<std::int64_t, 3>;

inline constexpr int directions = 27;  // to the blocks around one, and to itself
inline constexpr int octants = 8;

PG_INLINE constexpr bool same_coord(const BlockCoord& a, const BlockCoord& b) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

// The block that holds a cell.
PG_INLINE constexpr BlockCoord block_of(const Corner& cell) {
    return {blocks_to(cell[0]), blocks_to(cell[1]), blocks_to(cell[2])};
}

PG_INLINE constexpr Corner corner_of(const BlockCoord& coord) {
    return {coord[0] * block_side, coord[1] * block_side, coord[2] * block_side};
}

PG_INLINE constexpr Corner moved(const Corner& cell, const Cell& by) {
    return {cell[0] + by[0], cell[1] + by[1], cell[2] + by[2]};
}

PG_INLINE constexpr BlockCoord parent_of(const BlockCoord& coord) {
    return {coord[0] >> 1, coord[1] >> 1, coord[2] >> 1};
}

PG_INLINE constexpr BlockCoord child_of(const BlockCoord& coord, int octant) {
    return moved({2 * coord[0], 2 * coord[1], 2 * coord[2]}, cell_of<2>(octant));
}

// Which of its parent's children a block is: bits 0, 1 and 2 for the upper one along x, y and z.
PG_INLINE constexpr int octant_of(const BlockCoord& coord) {
    return int((coord[0] & 1) | (coord[1] & 1) << 1 | (coord[2] & 1) << 2);
}

// Directions are in array order.
PG_INLINE constexpr BlockCoord neighbour_of(const BlockCoord& coord, int direction,
                                            int distance = 1) {
    const Cell step = cell_of<3>(direction);
    const auto along = [&](int axis) { return coord[axis] + (step[axis] - 1) * distance; };
    return {along(0), along(1), along(2)};
}

// Of a step of -1, 0 or 1 blocks along each axis.
PG_INLINE constexpr int direction_of(int x, int y, int z) { return 13 + x + 3 * y + 9 * z; }

PG_INLINE constexpr int count_bits(std::uint32_t bits) {
    int count = 0;
    for (; bits != 0; bits &= bits - 1) ++count;
    return count;
}

// All the blocks that a level could have.
struct BlockGrid {
    BlockCoord extent;
    std::array<bool, 3> wraps;

    // For blocks less than one domain away.
    PG_INLINE BlockCoord wrapped(BlockCoord coord) const {
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            if (wraps[axis] && coord[axis] < 0) coord[axis] += extent[axis];
            if (wraps[axis] && coord[axis] >= extent[axis]) coord[axis] -= extent[axis];
        }
        return coord;
    }

    PG_INLINE BlockCoord nearest_inside(BlockCoord coord) const {
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            if (coord[axis] < 0) coord[axis] = 0;
            if (coord[axis] >= extent[axis]) coord[axis] = extent[axis] - 1;
        }
        return coord;
    }

    PG_INLINE bool contains(const BlockCoord& coord) const {
        return same_coord(coord, nearest_inside(coord));
    }

    // A bit for each face that a block lies on, and that is not periodic.
    PG_INLINE std::uint8_t faces_of(const BlockCoord& coord) const {
        unsigned faces = 0;
        PG_UNROLL
        for (int face = 0; face < 6; ++face)
            if (!wraps[face / 2] && coord[face / 2] == face % 2 * (extent[face / 2] - 1))
                faces |= 1U << face;
        return std::uint8_t(faces);
    }

    // The domain's blocks are numbered in array order.
    PG_INLINE std::size_t size() const { return extent[0] * extent[1] * extent[2]; }

    PG_INLINE std::size_t number_of(const BlockCoord& coord) const {
        return coord[0] + extent[0] * (coord[1] + extent[1] * coord[2]);
    }

    // For a domain that is full of blocks, whose numbers fit in 32 bits.
    PG_INLINE BlockCoord coord_numbered(std::size_t number) const {
        const unsigned block = unsigned(number) / unsigned(extent[0]);
        return {unsigned(number) % unsigned(extent[0]), block % unsigned(extent[1]),
                block / unsigned(extent[1])};
    }
};

// The 2 x 2 x 2 blocks of the coarser level nearest to a block. They hold its coarse cube: the
// cells under it, and coarse_ghost more on each side. Along one axis:
//
//   lower child  |....gggg|uuuugggg|      upper child  |gggguuuu|gggg....|
struct CoarseBlocks {
    std::array<Slot, octants> slots;
    int octant;  // of the block

    PG_INLINE int cube_start(int axis) const {
        return ((octant >> axis & 1) != 0 ? octant_side : block_side) - coarse_ghost;
    }

    // Cell (i, j, k) of the coarse cube.
    PG_INLINE Address find(int i, int j, int k) const {
        return address_in<2>(slots, i + cube_start(0), j + cube_start(1), k + cube_start(2));
    }
};

// One of them: the parent of a diagonal neighbour.
PG_INLINE BlockCoord nearest_coarser(BlockCoord coord, int octant) {
    for (int axis = 0; axis < 3; ++axis) coord[axis] += 2 * cell_of<2>(octant)[axis] - 1;
    return parent_of(coord);
}

template <class FindSlot>
PG_INLINE CoarseBlocks coarse_blocks(const BlockCoord& coord, const FindSlot& find_slot) {
    CoarseBlocks blocks{{}, octant_of(coord)};
    for (int octant = 0; octant < octants; ++octant)
        blocks.slots[octant] = find_slot(nearest_coarser(coord, octant));
    return blocks;
}

}  // namespace poisson_gravity::detail
