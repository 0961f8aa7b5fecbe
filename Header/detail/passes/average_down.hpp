// Copies the patch method's density, and gives each covered cell the mean of its children.
#pragma once

#include "detail/mesh/ghost_lists.hpp"
#include "detail/passes/composite/brick.hpp"

namespace poisson_gravity::detail {

// An item is a piece of the level, and a part is the cells over one coarser cell. Finer levels come
// first.
template <class Real>
struct AverageDown {
    static constexpr int parts = bricks_per_patch;
    Tiling tiling;
    const Real* callers;
    Real* copy;
    const Slot* children;          // the finer level's index; null if all cells count as leaves
    const Neighbours* neighbours;  // null if no coarser level is read
    Real* coarser_copy;
    Real* coarser_borrowed;
    Slot coarser_count;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Cell at = cell_of<octant_side>(part);
        const std::size_t first =
            tiling.index(tiling.cell(item, {2 * at[0], 2 * at[1], 2 * at[2]}));
        const bool covered =
            children != nullptr && children[entry_of(Slot(item), Brick::octant_at(at))] != no_slot;
        const BrickValues<double> values = read_brick((covered ? copy : callers) + first, tiling);
        if (!covered) write_brick(copy + first, values, tiling);
        if (neighbours == nullptr) return;

        Address parent = neighbours[item].potential.find(at[0] + coarse_ghost, at[1] + coarse_ghost,
                                                         at[2] + coarse_ghost);
        const bool is_own = parent.slot < coarser_count;
        if (!is_own) parent.slot -= coarser_count;
        (is_own ? coarser_copy : coarser_borrowed)[tiling.index(parent)] = Real(sum_of(values) / 8);
    }
};

}  // namespace poisson_gravity::detail
