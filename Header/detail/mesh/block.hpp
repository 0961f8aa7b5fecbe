// The cells of a mesh's blocks. Every extent derives from hierarchy_geometry.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "detail/portability.hpp"
#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::detail {

inline constexpr int block_side = hierarchy_geometry.cells;
inline constexpr int block_area = block_side * block_side;
inline constexpr int block_cells = cubed(block_side);
inline constexpr int octant_side = block_side / 2;  // the coarse cells under a block

// The layers that the cubes of a block's solve add around its own cells.
inline constexpr int density_ghost = (hierarchy_geometry.density_side() - block_side) / 2;
inline constexpr int coarse_ghost = (hierarchy_geometry.coarse_side() - octant_side) / 2;

using Cell = std::array<int, 3>;

// Numbers a level's blocks. The patch method's halos, which a level lacks, count on from there.
using Slot = std::int32_t;
inline constexpr Slot no_slot = -1;

// Along one axis: how many blocks away a cell lies, rounded down, and where in that block.
template <class Integer>
PG_INLINE constexpr Integer blocks_to(Integer cell) {
    constexpr int bits = std::countr_zero(unsigned{block_side});
    return cell >> bits;
}

template <class Integer>
PG_INLINE constexpr int within_block(Integer cell) {
    return int(cell & (block_side - 1));
}

PG_INLINE constexpr int cell_index(int i, int j, int k) {
    return i + block_side * (j + block_side * k);
}

// Of a cell that is counted from the first cell of any block of its level.
template <class Integer>
PG_INLINE constexpr int index_within_block(Integer i, Integer j, Integer k) {
    return cell_index(within_block(i), within_block(j), within_block(k));
}

// The inverse of numbering a cube in array order.
template <unsigned Side>
PG_INLINE constexpr Cell cell_of(unsigned index) {
    return {int(index % Side), int(index / Side % Side), int(index / (Side * Side))};
}

// Reading several values before writing any lets their loads overlap, or become one vector.
template <int Count, class Real>
PG_INLINE std::array<Real, Count> read(const Real* first, std::size_t stride) {
    std::array<Real, Count> values;
    PG_UNROLL
    for (int index = 0; index < Count; ++index) values[index] = first[index * stride];
    return values;
}

struct Address {
    Slot slot;
    int cell;

    // Within one of the plan's own fields. Tiling::index is for the caller's.
    PG_INLINE std::size_t index() const { return std::size_t(slot) * block_cells + cell; }
};

// Cell (i, j, k) of a block of blocks, `Side` a side.
template <int Side>
PG_INLINE Address address_in(const std::array<Slot, cubed(Side)>& slots, int i, int j, int k) {
    return {slots[blocks_to(i) + Side * (blocks_to(j) + Side * blocks_to(k))],
            index_within_block(i, j, k)};
}

}  // namespace poisson_gravity::detail
