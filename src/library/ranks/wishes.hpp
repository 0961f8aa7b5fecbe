// Which cells of other ranks' patches the passes of a rank touch.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "src/library/ranks/atlas.hpp"

namespace poisson_gravity::detail {

// Cells of one level, from `first` up to `end`.
struct CellBox {
    Corner first;
    Corner end;

    static CellBox cube(const Corner& first, int side) {
        return {first, {first[0] + side, first[1] + side, first[2] + side}};
    }
    // Those of the coarser level that lie under a piece.
    static CellBox under(const Corner& piece) {
        return cube({piece[0] / 2, piece[1] / 2, piece[2] / 2}, octant_side);
    }

    CellBox grown(int layers) const {
        return {{first[0] - layers, first[1] - layers, first[2] - layers},
                {end[0] + layers, end[1] + layers, end[2] + layers}};
    }

    bool empty() const { return first[0] >= end[0] || first[1] >= end[1] || first[2] >= end[2]; }

    std::int64_t size() const {
        return (end[0] - first[0]) * (end[1] - first[1]) * (end[2] - first[2]);
    }

    // Its part in a place, counted from the first cell there.
    CellBox within(const Place& place) const {
        CellBox part{};
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t start = place[axis] * patch_side;
            part.first[axis] = std::max<std::int64_t>(first[axis] - start, 0);
            part.end[axis] = std::min<std::int64_t>(end[axis] - start, patch_side);
        }
        return part;
    }

    template <class Visit>
    void for_each_place(const Visit& visit) const {
        const Place low = place_of(first);
        const Place high = place_of({end[0] - 1, end[1] - 1, end[2] - 1});
        for (Place at = low; at[2] <= high[2]; ++at[2])
            for (at[1] = low[1]; at[1] <= high[1]; ++at[1])
                for (at[0] = low[0]; at[0] <= high[0]; ++at[0]) visit(at);
    }
};

// Boxes of cells, by the piece that they lie in.
struct Wishes {
    std::map<Slot, std::vector<CellBox>> boxes;

    // Two boxes become one if that has no more cells than both together. So boxes that do not
    // overlap never gain a cell.
    void add(Slot piece, CellBox cells);
};

// For the pieces of one level, as the atlas numbers them. See SharedLevel.
struct LevelWishes {
    Wishes beside, under, outputs, octants, fluxes, cubes;
};

// From the coarsest level on, those below the root included.
std::vector<LevelWishes> patch_method_wishes(const Atlas& atlas);
std::vector<LevelWishes> composite_wishes(const Atlas& atlas, int added_levels);

}  // namespace poisson_gravity::detail
