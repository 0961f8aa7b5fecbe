#pragma once

#include <algorithm>

#include "detail/mesh/domain.hpp"
#include "src/library/mesh/cell_mask.hpp"

namespace poisson_gravity::detail {

// Cells of one level, from `first` up to `end`.
struct CellBox {
    Corner first;
    Corner end;

    static CellBox cube(const Corner& first, int side) {
        return {first, {first[0] + side, first[1] + side, first[2] + side}};
    }
    // Those of the coarser level that lie under a block.
    static CellBox under(const Corner& block) {
        return cube({block[0] / 2, block[1] / 2, block[2] / 2}, octant_side);
    }

    // The cells of a level that are in the domain.
    static CellBox of(const Domain& domain, int level) {
        return {{},
                {domain.cells_along(0, level), domain.cells_along(1, level),
                 domain.cells_along(2, level)}};
    }

    CellBox cut_to(const CellBox& other) const {
        CellBox both{};
        for (int axis = 0; axis < 3; ++axis) {
            both.first[axis] = std::max(first[axis], other.first[axis]);
            both.end[axis] = std::min(end[axis], other.end[axis]);
        }
        return both;
    }

    CellBox grown(int layers) const {
        return {{first[0] - layers, first[1] - layers, first[2] - layers},
                {end[0] + layers, end[1] + layers, end[2] + layers}};
    }

    bool empty() const { return first[0] >= end[0] || first[1] >= end[1] || first[2] >= end[2]; }

    std::int64_t size() const {
        return (end[0] - first[0]) * (end[1] - first[1]) * (end[2] - first[2]);
    }

    // Its part in a block, counted from the first cell there.
    CellBox within(const BlockCoord& coord) const {
        CellBox part{};
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t start = coord[axis] * block_side;
            part.first[axis] = std::max<std::int64_t>(first[axis] - start, 0);
            part.end[axis] = std::min<std::int64_t>(end[axis] - start, block_side);
        }
        return part;
    }

    CellSpan span_in(const BlockCoord& coord) const {
        const CellBox part = within(coord);
        if (part.empty()) return {};
        const auto [i, j, k] = part.first;
        return {{int(i), int(j), int(k)},
                {int(part.end[0] - i), int(part.end[1] - j), int(part.end[2] - k)}};
    }

    // The coordinates of those that it overlaps.
    CellBox blocks() const { return {block_of(first), block_of(grown(block_side - 1).end)}; }

    template <class Visit>
    void for_each_block(const Visit& visit) const {
        const auto [low, high] = blocks();
        for (BlockCoord at = low; at[2] < high[2]; ++at[2])
            for (at[1] = low[1]; at[1] < high[1]; ++at[1])
                for (at[0] = low[0]; at[0] < high[0]; ++at[0]) visit(at);
    }
};

}  // namespace poisson_gravity::detail
