// The caller's domain, and the blocks that each level can have.
//
// A level need not be whole blocks long. The rest of its last blocks is padding, which holds images
// of the domain's cells, so that a stencil need not know where the domain ends. With 10 cells:
//
//   closed     |0 1 2 3 4 5 6 7|8 9 : 9'8'7'. . .|      : is the end of the domain
//   periodic   |0 1 2 3 4 5 6 7|8 9 : 0 1 2 7 8 9|      and the blocks wrap round
//
// From level 3 on, every level is whole blocks long.
#pragma once

#include "detail/mesh/block_coords.hpp"
#include "detail/numerics/stencil_weights.hpp"

namespace poisson_gravity::detail {

// The layers of padding that hold images, if there are so many. A periodic axis has at least two
// for each end.
inline constexpr int image_layers = 3;
inline constexpr int least_periodic_padding = 4;

struct Domain {
    Cell cells;      // of the root
    Vector3 widths;  // of those
    Vector3 origin;
    std::array<bool, 3> wraps;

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
