// The solver's domain, and the blocks that each level can have. It is the caller's, the given one,
// with a margin of empty cells beyond those open faces that fine structure may reach.
//
// A level need not be whole blocks long. The rest of its last blocks is padding, which holds images
// of the domain's cells, so that a stencil need not know where the domain ends. With 10 cells:
//
//   closed     |0 1 2 3 4 5 6 7|8 9 : 9'8'7'. . .|      : is the end of the domain
//   periodic   |0 1 2 3 4 5 6 7|8 9 : 0 1 2 7 8 9|      and the blocks wrap round
//
// From level 3 on, every level is whole blocks long.
#pragma once

#include <algorithm>

#include "detail/mesh/block_coords.hpp"
#include "detail/numerics/stencil_weights.hpp"

namespace poisson_gravity::detail {

// The layers of padding that hold images, if there are so many. A periodic axis has at least two
// for each end.
inline constexpr int image_layers = 3;
inline constexpr int least_periodic_padding = 4;

using Margins = std::array<int, 6>;  // in root cells, for each face

struct Domain {
    Cell cells;      // of the root
    Vector3 widths;  // of those
    Vector3 origin;  // of the given domain
    std::array<bool, 3> wraps;
    Margins margins{};

    bool has_margins() const { return margins != Margins{}; }

    // Of a domain that has none.
    Domain with(const Margins& added) const {
        Domain grown = *this;
        grown.margins = added;
        for (int face = 0; face < 6; ++face) grown.cells[face / 2] += added[face];
        return grown;
    }

    PG_INLINE int given_cells(int axis) const {
        return cells[axis] - margins[2 * axis] - margins[2 * axis + 1];
    }
    PG_INLINE std::int64_t given_first(int axis, int level) const {
        return std::int64_t(margins[2 * axis]) << level;
    }
    PG_INLINE std::int64_t given_end(int axis, int level) const {
        return std::int64_t(cells[axis] - margins[2 * axis + 1]) << level;
    }

    PG_INLINE Corner nearest_given(Corner cell, int level) const {
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            cell[axis] =
                std::clamp(cell[axis], given_first(axis, level), given_end(axis, level) - 1);
        return cell;
    }
    // Padding is not.
    PG_INLINE bool in_margin(const Corner& cell, int level) const {
        bool beyond = false, inside = true;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            beyond |= cell[axis] < given_first(axis, level) || cell[axis] >= given_end(axis, level);
            inside &= cell[axis] < cells_along(axis, level);
        }
        return beyond && inside;
    }

    // The h of the formulas.
    PG_INLINE double least_width() const { return least_of(widths); }
    PG_INLINE double cell_count() const { return double(cells[0]) * cells[1] * cells[2]; }

    // Levels below the root have negative numbers, and no padding.
    PG_INLINE std::int64_t cells_along(int axis, int level) const {
        return level < 0 ? cells[axis] >> -level : std::int64_t(cells[axis]) << level;
    }

    PG_INLINE bool is_padded(int axis, int level) const {
        return within_block(cells_along(axis, level)) != 0;
    }
    PG_INLINE bool is_padded(int level) const {
        return is_padded(0, level) || is_padded(1, level) || is_padded(2, level);
    }

    PG_INLINE BlockGrid grid(int level) const {
        BlockGrid grid{{}, wraps};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const int least = wraps[axis] && is_padded(axis, level) ? least_periodic_padding : 0;
            grid.extent[axis] = blocks_to(cells_along(axis, level) + least + block_side - 1);
        }
        return grid;
    }
};

}  // namespace poisson_gravity::detail
