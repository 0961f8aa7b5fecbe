// Where the patch method keeps the density of each position that a level reaches: first its
// patches, the ghost ones too, then the halos inside the domain, then those beyond it.
#pragma once

#include "detail/mesh/block_tree.hpp"
#include "detail/mesh/ghost_lists.hpp"
#include "detail/mesh/halves.hpp"
#include "detail/mesh/reach.hpp"

namespace poisson_gravity::detail {

// The halos beyond the domain, of the position inside it that is nearest to them.
struct OuterReach {
    std::uint32_t directions;  // a bit for each
    Slot first;                // they are numbered in that order

    PG_INLINE bool has(int direction) const { return (directions >> direction & 1) != 0; }
    PG_INLINE Slot number_of(int direction) const {
        return first + count_bits(directions & ((1U << direction) - 1));
    }
};

// What a level's patches read of a position inside the domain.
struct HaloReach {
    std::uint32_t halves;  // 0 unless it is a halo
    Slot rank;             // among the halos with those halves
    Slot listed;           // among all halos inside
    OuterReach outer;
};

// A position as seen from inside the domain.
struct Nearest {
    BlockCoord inside;
    int direction;  // from there to the place

    PG_INLINE Nearest(const BlockGrid& grid, const BlockCoord& anywhere) {
        const BlockCoord coord = grid.wrapped(anywhere);
        inside = grid.nearest_inside(coord);
        direction = direction_of(int(coord[0] - inside[0]), int(coord[1] - inside[1]),
                                 int(coord[2] - inside[2]));
    }

    PG_INLINE bool beyond() const { return direction != direction_of(0, 0, 0); }
};

struct HaloLookup {
    BlockTree tree;
    int level;
    HaloReach* reach;  // laid out as the level's index; the root has none
    std::array<Slot, octants> first_of_family;
    Slot first_outer;
    Slot held;  // the patches that have a density here
    Slot coarse_held;

    PG_INLINE BlockGrid grid() const { return tree.grid(level); }

    // It holds nothing if the level does not reach the place, which lies at most one beyond a face.
    PG_INLINE Share share_of(const BlockCoord& coord) const {
        if (level == 0) {
            const Slot slot = tree.find(0, coord);
            return slot == no_slot || slot >= held ? Share{} : Share{slot, Share::whole};
        }
        const Nearest nearest(grid(), coord);
        const Slot parent = tree.find(level - 1, parent_of(nearest.inside));
        if (parent == no_slot || parent >= coarse_held) return {};
        return share_at(entry_of(parent, octant_of(nearest.inside)), nearest.direction);
    }

    PG_INLINE Share share_at(std::size_t entry, int direction = direction_of(0, 0, 0)) const {
        const Slot patch = tree.index[level][entry];
        if (patch >= held) return {};
        const HaloReach& found = reach[entry];
        Halves halves{patch != no_slot ? Halves::kinds - 1 : found.halves};
        if (direction == direction_of(0, 0, 0))
            return {patch != no_slot ? patch : first_of_family[halves.family()] + found.rank,
                    halves.octants_held()};
        if (!found.outer.has(direction)) return {};
        halves.bits &= Halves::facing(direction).bits;
        return {first_outer + found.outer.number_of(direction), halves.octants_held()};
    }
};

}  // namespace poisson_gravity::detail
