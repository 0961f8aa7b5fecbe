// Indexes a level's patches and checks them. These passes are safe on any corners at all.
#pragma once

#include "detail/atomics.hpp"
#include "detail/mesh/freshness.hpp"
#include "detail/mesh/patch_tree.hpp"

namespace poisson_gravity::detail {

enum class Nesting {
    touching_cells,     // the coarse cells that touch a patch exist
    parents_neighbours  // all 26 around the parent of the caller's patch exist
};

struct MeshFault {
    enum Rule { none, misaligned, outside, orphan, overlaps, lacks_neighbour };
    Rule rule = none;
    Slot other = no_slot;  // that it overlaps
    Place lacking{};       // on the coarser level
};

// An item is a piece. Unlike a sum, `^` cannot overflow, and it keeps a misaligned corner so.
struct CutPatches {
    static constexpr int parts = 1;
    Tiling tiling;
    const Corner* uncut;
    Corner* corners;

    PG_INLINE void operator()(std::size_t piece, int) const {
        const PatchCell first = tiling.cell(piece);
        const Corner corner = uncut[first.patch];
        corners[piece] = {corner[0] ^ first.i, corner[1] ^ first.j, corner[2] ^ first.k};
    }
};

struct LevelRules {
    PatchTree tree;
    int level;
    const Corner* corners;
    Nesting nesting;

    // Finds where the level's index lists a patch.
    PG_INLINE MeshFault::Rule locate(Slot patch, std::size_t& entry) const {
        const Corner corner = corners[patch];
        const Place place = place_of(corner);
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            if ((corner[axis] & (tree.tiling.side() - 1)) !=
                patch_side * tree.tiling.position(patch, axis))
                return MeshFault::misaligned;
        if (!tree.box(level).contains(place)) return MeshFault::outside;
        const Slot parent = level > 0 ? tree.find(level - 1, parent_of(place)) : 0;
        if (parent == no_slot) return MeshFault::orphan;
        entry = level > 0 ? entry_of(parent, octant_of(place)) : tree.root_box.number_of(place);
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

        const Place place = place_of(corners[patch]);
        const LevelBox box = tree.box(level - 1);
        for (int other = 0; other < (touching ? octants : directions); ++other) {
            const Place needed = box.wrapped(
                touching ? nearest_coarser(place, other)
                         : neighbour_of(parent_of(place), other, tree.tiling.pieces_along()));
            if (box.contains(needed) && tree.find(level - 1, needed) == no_slot)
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
struct IndexPatches {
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
struct DatePatches {
    static constexpr int parts = 1;
    PatchTree before;
    const RegridNumber* dates_before;
    RegridNumber now;
    int level;
    const Corner* corners;
    RegridNumber* dates;

    PG_INLINE void operator()(std::size_t patch, int) const {
        const Slot earlier = before.find(level, place_of(corners[patch]));
        dates[patch] = earlier == no_slot ? now : dates_before[earlier];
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
