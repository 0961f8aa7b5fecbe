// Indexes a level's patches and checks them. These passes are safe on any corners at all.
#pragma once

#include "detail/atomics.hpp"
#include "detail/mesh/block_tree.hpp"
#include "detail/mesh/freshness.hpp"

namespace poisson_gravity::detail {

enum class Nesting {
    touching_cells,     // the coarse cells that touch a patch exist
    parents_neighbours  // all 26 around the parent of the caller's patch exist
};

struct MeshFault {
    enum Rule { none, misaligned, outside, orphan, overlaps, lacks_neighbour };
    Rule rule = none;
    Slot other = no_slot;  // that it overlaps
    BlockCoord lacking{};  // on the coarser level
};

// An item is a block. A corner that is far too large wraps round, and is refused later.
struct CutPatches {
    static constexpr int parts = 1;
    Tiling tiling;
    const Corner* uncut;
    Corner* corners;

    PG_INLINE void operator()(std::size_t block, int) const {
        const BoxCell first = tiling.cell(block);
        const Corner corner = uncut[first.box];
        const auto along = [&](int axis, int cells) {
            return std::int64_t(std::uint64_t(corner[axis]) + cells);
        };
        corners[block] = {along(0, first.i), along(1, first.j), along(2, first.k)};
    }
};

struct LevelRules {
    BlockTree tree;
    int level;
    const Corner* corners;
    Nesting nesting;

    // Finds where the level's index lists a patch.
    PG_INLINE MeshFault::Rule locate(Slot patch, std::size_t& entry) const {
        const Corner corner = corners[patch];
        const BlockCoord coord = block_of(corner);
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            if ((corner[axis] & (tree.tiling.side() - 1)) !=
                block_side * tree.tiling.position(patch, axis))
                return MeshFault::misaligned;
        if (!tree.grid(level).contains(coord)) return MeshFault::outside;
        const Slot parent = level > 0 ? tree.find(level - 1, parent_of(coord)) : 0;
        if (parent == no_slot) return MeshFault::orphan;
        entry = level > 0 ? entry_of(parent, octant_of(coord)) : tree.root_window.number_of(coord);
        return MeshFault::none;
    }

    // Once the level is indexed.
    PG_INLINE MeshFault fault_of(Slot patch) const {
        std::size_t entry = 0;
        if (const MeshFault::Rule rule = locate(patch, entry); rule != MeshFault::none)
            return {rule};
        if (const Slot first = tree.index[level][entry]; first != patch)
            return {MeshFault::overlaps, first};
        const bool touching = nesting == Nesting::touching_cells;
        if (level == 0 || (!touching && has_earlier_sibling(patch, entry))) return {};

        const BlockCoord coord = block_of(corners[patch]);
        const BlockGrid grid = tree.grid(level - 1);
        for (int other = 0; other < (touching ? octants : directions); ++other) {
            const BlockCoord needed = grid.wrapped(
                touching ? nearest_coarser(coord, other)
                         : neighbour_of(parent_of(coord), other, tree.tiling.blocks_along()));
            if (grid.contains(needed) && tree.find(level - 1, needed) == no_slot)
                return {MeshFault::lacks_neighbour, no_slot, needed};
        }
        return {};
    }

    // Such a one needs the same neighbours of their parent, and its fault is the one to be named.
    PG_INLINE bool has_earlier_sibling(Slot patch, std::size_t entry) const {
        const Slot* siblings = tree.index[level] + entry / octants * octants;
        for (int octant = 0; octant < octants; ++octant)
            if (siblings[octant] != no_slot && siblings[octant] < patch) return true;
        return false;
    }
};

// An item is a patch, here and in the next two. Of patches that overlap, the first is listed.
struct IndexBlocks {
    static constexpr int parts = 1;
    LevelRules rules;
    Slot* index;

    PG_INLINE void operator()(std::size_t patch, int) const {
        if (std::size_t entry = 0; rules.locate(Slot(patch), entry) == MeshFault::none)
            atomic_keep_least(index[entry], Slot(patch));
    }
};

struct FindFaults {
    static constexpr int parts = 1;
    LevelRules rules;
    Slot* first_faulty;

    PG_INLINE void operator()(std::size_t patch, int) const {
        if (rules.fault_of(Slot(patch)).rule != MeshFault::none)
            atomic_keep_least(*first_faulty, Slot(patch));
    }
};

// Notes the regrid that brought each patch: this one, unless the mesh had it before.
struct DateBlocks {
    static constexpr int parts = 1;
    BlockTree before;
    const RegridNumber* dates_before;
    RegridNumber now;
    int level;
    const Corner* corners;
    RegridNumber* dates;

    PG_INLINE void operator()(std::size_t patch, int) const {
        const Slot earlier = before.find(level, block_of(corners[patch]));
        dates[patch] = earlier == no_slot ? now : dates_before[earlier];
    }
};

struct RenewBlocks {
    static constexpr int parts = 1;
    BlockTree tree;
    int level;
    const Corner* corners;
    RegridNumber now;
    RegridNumber* dates;

    PG_INLINE void operator()(std::size_t item, int) const {
        if (const Slot slot = tree.find(level, block_of(corners[item])); slot != no_slot)
            dates[slot] = now;
    }
};

struct DescribeFault {
    static constexpr int parts = 1;
    LevelRules rules;
    Slot patch;
    MeshFault* fault;

    PG_INLINE void operator()(std::size_t, int) const { *fault = rules.fault_of(patch); }
};

}  // namespace poisson_gravity::detail
