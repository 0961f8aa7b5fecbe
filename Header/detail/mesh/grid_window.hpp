// The part of a level's grid for which a rank keeps a table of all blocks. Along each axis it may
// go on at the grid's start.
#pragma once

#include "detail/mesh/block_coords.hpp"

namespace poisson_gravity::detail {

struct GridWindow {
    static constexpr std::ptrdiff_t outside = -1;

    Cell first;
    Cell length;
    Cell of_grid;

    static GridWindow whole(const BlockGrid& grid) {
        const Cell extent{int(grid.extent[0]), int(grid.extent[1]), int(grid.extent[2])};
        return {{}, extent, extent};
    }

    std::size_t size() const { return std::size_t(length[0]) * length[1] * length[2]; }

    // In array order, for a block of the grid.
    PG_INLINE std::ptrdiff_t number_of(const BlockCoord& coord) const {
        Cell at{};
        bool inside = true;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            at[axis] = int(coord[axis]) - first[axis];
            if (at[axis] < 0) at[axis] += of_grid[axis];
            inside &= at[axis] < length[axis];
        }
        return inside ? at[0] + length[0] * (at[1] + std::ptrdiff_t{length[1]} * at[2]) : outside;
    }

    PG_INLINE Slot find(const Slot* table, const BlockCoord& coord) const {
        const std::ptrdiff_t number = number_of(coord);
        return number != outside ? table[number] : no_slot;
    }
};

}  // namespace poisson_gravity::detail
