// What a plan works out once, so that gathering ghost cells takes only lookups and no decisions.
#pragma once

#include <array>
#include <vector>

#include "detail/hierarchy/places.hpp"

namespace poisson_gravity::detail {

// The 2 x 2 x 2 patches of the coarser level nearest to a place. Counted from their first cell, the
// coarse cube of a patch at that place starts at 4 in a lower child, and at 0 in an upper one.
struct CoarsePatches {
    std::array<Slot, 8> slots;
    int upper_child;  // bit 0, 1, 2 for x, y, z

    PG_INLINE int cube_start(int axis) const { return (upper_child >> axis & 1) != 0 ? 0 : 4; }

    // Cell (i, j, k) of the coarse cube.
    template <class Real>
    PG_INLINE const Real* find(const PatchStore<Real>& store, int i, int j, int k) const {
        i += cube_start(0);
        j += cube_start(1);
        k += cube_start(2);
        return store[slots[(i >> 3) + 2 * (j >> 3) + 4 * (k >> 3)]] +
               cell_index(i & 7, j & 7, k & 7);
    }
};

struct Neighbours {
    std::array<Slot, 27> density;
    CoarsePatches potential;
};

// A halo inside the box, where the level has no patch.
struct InnerHalo {
    Slot slot;
    CoarsePatches density;
    Cell first;  // the part of the coarse cube that lies inside the box
    Cell last;
};

// A halo beyond one, two or three faces.
struct OuterHalo {
    Slot slot;
    Slot inside;                  // the nearest place in the box
    std::array<int, 3> side;      // -1 below the box, 1 above it, 0 along it
    std::array<bool, 3> mirrors;  // whether that face reflects
};

struct LevelTables {
    PlaceIndex slots;  // of the density
    std::vector<Slot> root_patch_at;
    std::vector<Neighbours> neighbours;
    std::vector<InnerHalo> inner_halos;
    std::vector<OuterHalo> outer_halos;
    std::vector<OuterHalo> coarse_halos;  // of the coarser level's potential
};

// Validates the hierarchy first.
std::vector<LevelTables> build_tables(const Hierarchy& hierarchy);

}  // namespace poisson_gravity::detail
