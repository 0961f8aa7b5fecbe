// Works out the ghost lists of a refined level. Halos are numbered in whatever order the threads
// come, which changes no value.
#pragma once

#include "detail/atomics.hpp"
#include "detail/mesh/halo_lookup.hpp"
#include "detail/numerics/interpolation.hpp"

namespace poisson_gravity::detail {

struct HaloCounts {
    std::array<Slot, Halves::kinds> with_halves;
    Slot inner;
    Slot outer;
    Slot coarse;
};

struct LevelReach {
    HaloLookup density;
    OuterReach* coarse;  // of the coarser level's potential, for each of its patches
    Slot coarse_blocks;

    PG_INLINE Slot find_coarse(const BlockCoord& coord) const {
        return density.tree.find(density.level - 1, coord);
    }
    PG_INLINE BlockGrid coarse_box() const { return density.tree.grid(density.level - 1); }
};

// An item is a patch, and a part is a direction. Ghost cells reach half way into the next position.
struct MarkReach {
    static constexpr int parts = directions;
    LevelReach level;
    const Corner* corners;

    PG_INLINE void operator()(std::size_t patch, int direction) const {
        const HaloLookup& density = level.density;
        const BlockCoord next = neighbour_of(block_of(corners[patch]), direction);
        const Nearest nearest(density.grid(), next);
        const Slot parent = level.find_coarse(parent_of(nearest.inside));
        const std::size_t entry = entry_of(parent, octant_of(nearest.inside));
        if (nearest.beyond()) {
            atomic_or(density.reach[entry].outer.directions, 1U << nearest.direction);
            atomic_or(level.coarse[parent].directions, 1U << nearest.direction);
        } else if (density.tree.index[density.level][entry] == no_slot) {
            atomic_or(density.reach[entry].halves, Halves::facing(direction).bits);
        }
    }
};

// An item is a patch of the coarser level, and a part is an octant.
struct NumberHalos {
    static constexpr int parts = octants;
    LevelReach level;
    HaloCounts* counts;

    PG_INLINE void operator()(std::size_t parent, int octant) const {
        const auto number = [](OuterReach& outer, Slot& count) {
            if (outer.directions != 0)
                outer.first = atomic_take(count, count_bits(outer.directions));
        };
        HaloReach& reach = level.density.reach[entry_of(Slot(parent), octant)];
        if (reach.halves != 0) {
            reach.rank = atomic_take(counts->with_halves[reach.halves]);
            reach.listed = atomic_take(counts->inner);
        }
        number(reach.outer, counts->outer);
        if (octant == 0) number(level.coarse[parent], counts->coarse);
    }
};

// Likewise.
struct ListHalos {
    static constexpr int parts = octants;
    LevelReach level;
    const Corner* coarse_corners;
    std::array<Boundary, 6> faces;
    InnerHalo* inner;
    OuterHalo* outer;
    OuterHalo* coarse;

    PG_INLINE void operator()(std::size_t parent, int octant) const {
        const HaloLookup& density = level.density;
        const std::size_t entry = entry_of(Slot(parent), octant);
        const HaloReach reach = density.reach[entry];
        if (reach.halves != 0) {
            BlockCoord coord = block_of(coarse_corners[parent]);
            PG_UNROLL
            for (int axis = 0; axis < 3; ++axis)
                coord[axis] = 2 * coord[axis] + cell_of<2>(octant)[axis];
            inner[reach.listed] = inner_halo(density.share_at(entry), coord);
        }
        // A patch that reads a halo beyond a face also reads the octants from which it is filled.
        const OuterReach of_potential = octant == 0 ? level.coarse[parent] : OuterReach{};
        for (int way = 0; (reach.outer.directions | of_potential.directions) >> way != 0; ++way) {
            if (reach.outer.has(way))
                outer[reach.outer.number_of(way)] =
                    outer_halo(density.share_at(entry, way), density.share_at(entry).slot, way);
            if (const Slot number = of_potential.number_of(way); of_potential.has(way))
                coarse[number] =
                    outer_halo({level.coarse_blocks + number, Share::whole}, Slot(parent), way);
        }
    }

    PG_INLINE InnerHalo inner_halo(Share share, const BlockCoord& coord) const {
        const BlockGrid grid = level.density.grid();
        const auto find = [&](const BlockCoord& under) { return level.find_coarse(under); };
        InnerHalo halo{share, coarse_blocks(coord, find), {}, {}};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            halo.first[axis] = grid.wraps[axis] || coord[axis] > 0 ? 0 : coarse_ghost;
            halo.last[axis] = coarse_ghost + octant_side - 1;
            if (grid.wraps[axis] || coord[axis] < grid.extent[axis] - 1)
                halo.last[axis] += coarse_ghost;
        }
        return halo;
    }

    PG_INLINE OuterHalo outer_halo(Share share, Slot inside, int direction) const {
        OuterHalo halo{share, inside, {}, {}, false};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            halo.side[axis] = cell_of<3>(direction)[axis] - 1;
            const Boundary face = halo.side[axis] > 0 ? faces[2 * axis + 1] : faces[2 * axis];
            halo.mirrors[axis] = face == Boundary::reflecting;
            halo.in_vacuum |= halo.side[axis] != 0 && face == Boundary::vacuum;
        }
        return halo;
    }
};

// An item is a patch, and a part is a direction.
struct FindNeighbours {
    static constexpr int parts = directions;
    LevelReach level;
    const Corner* corners;
    Neighbours* neighbours;

    PG_INLINE void operator()(std::size_t patch, int direction) const {
        const BlockCoord coord = block_of(corners[patch]);
        Neighbours& found = neighbours[patch];
        found.density[direction] = level.density.share_of(neighbour_of(coord, direction)).slot;
        if (direction != 0) return;
        const CoarseBlocks potential = coarse_blocks(coord, [&](const BlockCoord& under) {
            const Nearest nearest(level.coarse_box(), under);
            const Slot inside = level.find_coarse(nearest.inside);
            return !nearest.beyond()
                       ? inside
                       : level.coarse_blocks + level.coarse[inside].number_of(nearest.direction);
        });
        found.potential = potential;
        // The coarse cells under one of the caller's patches all lie in its parent.
        const Tiling tiling = level.density.tree.tiling;
        const int inward = reference_cell(tiling.geometry()) - coarse_ghost;
        found.reference = tiling.index(potential.find(coarse_ghost, coarse_ghost, coarse_ghost)) +
                          tiling.offset(inward, inward, inward);
    }
};

}  // namespace poisson_gravity::detail
