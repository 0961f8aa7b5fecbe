// A set of a block's cells.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "detail/mesh/block.hpp"

namespace poisson_gravity::detail {

// Cells of one block.
struct CellSpan {
    Cell first;
    Cell size;

    int cells() const { return size[0] * size[1] * size[2]; }
};

class CellMask {
public:
    CellMask() = default;
    explicit CellMask(const CellSpan& span) {
        if (span.cells() <= 0) return;
        const std::uint64_t row = ((std::uint64_t{1} << span.size[0]) - 1) << span.first[0];
        const std::uint64_t rows = 0x0101010101010101 >> block_side * (block_side - span.size[1]);
        std::fill_n(planes_.begin() + span.first[2], span.size[2],
                    row * rows << block_side * span.first[1]);
    }

    bool empty() const { return *this == CellMask(); }
    bool holds(const CellSpan& span) const { return (CellMask(span) - *this).empty(); }
    bool operator==(const CellMask&) const = default;

    friend CellMask operator|(CellMask a, const CellMask& b) {
        for (int k = 0; k < block_side; ++k) a.planes_[k] |= b.planes_[k];
        return a;
    }
    friend CellMask operator-(CellMask a, const CellMask& b) {
        for (int k = 0; k < block_side; ++k) a.planes_[k] &= ~b.planes_[k];
        return a;
    }
    friend CellMask operator&(const CellMask& a, const CellMask& b) { return a - (a - b); }

    // In array order. It is not empty.
    Cell first_cell() const {
        int k = 0;
        while (planes_[k] == 0) ++k;
        return cell_of<block_side>(k * block_area + std::countr_zero(planes_[k]));
    }

    // A box of its cells from the first one on, which is as long as can be along x, then y, then z.
    CellSpan first_span() const {
        CellSpan span{first_cell(), {1, 1, 1}};
        for (int axis = 0; axis < 3; ++axis) {
            do ++span.size[axis];
            while (span.first[axis] + span.size[axis] <= block_side && holds(span));
            --span.size[axis];
        }
        return span;
    }

    // The parents, in this octant of the coarser block, of which it has any child.
    CellMask parents_of_any(int octant) const {
        const Cell at = cell_of<2>(octant);
        CellMask parents;
        for (int k = 0; k < octant_side; ++k) {
            std::uint64_t any = planes_[2 * k] | planes_[2 * k + 1];
            any |= any >> 1;
            any |= any >> block_side;
            // Gathers every other bit of every other row.
            any &= 0x0055005500550055;
            any = (any | any >> 1) & 0x0033003300330033;
            any = (any | any >> 2) & 0x000f000f000f000f;
            any = (any | any >> 8) & 0x00000f0f00000f0f;
            any = (any | any >> 16) & 0x0f0f0f0f;
            parents.planes_[k + octant_side * at[2]] = any
                                                       << octant_side * cell_index(at[0], at[1], 0);
        }
        return parents;
    }

    CellMask parents_of_all(int octant) const {
        const CellMask lacking = CellMask({{}, {block_side, block_side, block_side}}) - *this;
        return parents_of_any(octant) - lacking.parents_of_any(octant);
    }

private:
    std::array<std::uint64_t, block_side> planes_{};
};

}  // namespace poisson_gravity::detail
