// Copies the patch method's density, and gives each covered cell the mean of its children.
#pragma once

#include "detail/mesh/ghost_lists.hpp"
#include "detail/mesh/reach.hpp"
#include "detail/passes/composite/oct.hpp"

namespace poisson_gravity::detail {

// An item is a block of the level, and a part is the cells over one coarser cell. Finer levels come
// first.
template <class Real>
struct AverageDown {
    static constexpr std::array reach{Reach{Halo::octants, Region::coarse}};
    static constexpr int parts = octs_per_block;
    Tiling tiling;
    const Real* callers;
    Real* copy;
    const Slot* children;          // the finer level's index; null if all cells count as leaves
    const Neighbours* neighbours;  // null if no coarser level is read
    Real* coarser_copy;
    Real* coarser_ghosts;
    Slot coarser_count;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Cell at = cell_of<octant_side>(part);
        const auto oct_in = [&](auto* patches) {
            const int side = tiling.side();
            return OctView<std::remove_pointer_t<decltype(patches)>>(
                {patches + tiling.index(tiling.cell(item)), 1, side, side * side},
                {2 * at[0], 2 * at[1], 2 * at[2]});
        };
        const bool covered =
            children != nullptr && children[entry_of(Slot(item), Oct::octant_at(at))] != no_slot;
        const OctValues<double> values = oct_in(covered ? copy : callers).read();
        if (!covered) oct_in(copy).write(values);
        if (neighbours == nullptr) return;

        Address parent = neighbours[item].potential.find(at[0] + coarse_ghost, at[1] + coarse_ghost,
                                                         at[2] + coarse_ghost);
        const bool is_own = parent.slot < coarser_count;
        if (!is_own) parent.slot -= coarser_count;
        (is_own ? coarser_copy : coarser_ghosts)[tiling.index(parent)] = Real(sum_of(values) / 8);
    }
};

}  // namespace poisson_gravity::detail
