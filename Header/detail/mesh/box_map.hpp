// Which cells of the caller's boxes lie in which of the solver's blocks.
#pragma once

#include <cstdint>

#include "detail/mesh/tiling.hpp"

namespace poisson_gravity::detail {

// The cells of a block for which one box is the finest, among those of its level and coarser ones.
// If the box is coarser, the solver has added them. A block's overlaps share no cell.
struct Overlap {
    std::uint32_t box;    // among the rank's boxes of all levels, and then its imported overlaps
    std::uint32_t block;  // among the rank's blocks of all levels
    Cell in_block;        // the first cell
    Cell size;
    Corner in_box;  // the same from the box's first, in cells of the block's level
    Cell box_size;  // in the box's own cells
    int finer_by;   // levels, from the box to the block
    std::array<bool, 3> ends_domain{};  // a patch need not say so

    // Of an overlap with a box of the block's own level.
    PG_INLINE Cell first_in_box() const { return {int(in_box[0]), int(in_box[1]), int(in_box[2])}; }

    PG_INLINE bool starts_box(int axis) const { return in_box[axis] == 0; }
    PG_INLINE bool ends_box(int axis) const {
        return in_box[axis] + size[axis] == std::int64_t(box_size[axis]) << finer_by;
    }

    PG_INLINE bool holds(const Cell& of_block) const {
        bool inside = true;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            inside &= unsigned(of_block[axis] - in_block[axis]) < unsigned(size[axis]);
        return inside;
    }
};

// Where a block lies if the caller's fields stay in place.
struct BlockHome {
    static constexpr std::uint32_t copied = UINT32_MAX;  // as no one box holds it
    std::uint32_t box;
    Cell first;  // in the box; or else [0] numbers the copies
};

// One that has cells in a margin, or the given cells nearest to such.
struct MarginBlock {
    Corner corner;
    int level;
    Slot slot;
    std::uint32_t inner;  // the one, in the same list, that has its nearest given cells
};

// Patches that need no added block have no tables: overlap n is then all of block n.
struct BoxMap {
    Tiling tiling{};
    const Overlap* overlaps = nullptr;             // block by block
    const std::uint32_t* first_overlap = nullptr;  // of each block, and the end
    const BlockHome* homes = nullptr;

    PG_INLINE Overlap operator[](std::size_t number) const {
        if (overlaps != nullptr) return overlaps[number];
        const BoxCell first = tiling.cell(number);
        const int side = tiling.side();
        return {std::uint32_t(first.box),
                std::uint32_t(number),
                {},
                {block_side, block_side, block_side},
                {first.i, first.j, first.k},
                {side, side, side},
                0};
    }

    PG_INLINE std::size_t first_of(std::size_t block) const {
        return overlaps != nullptr ? first_overlap[block] : block;
    }

    PG_INLINE BlockHome home_of(std::size_t block) const {
        if (homes != nullptr) return homes[block];
        const BoxCell first = tiling.cell(block);
        return {std::uint32_t(first.box), {first.i, first.j, first.k}};
    }
};

}  // namespace poisson_gravity::detail
