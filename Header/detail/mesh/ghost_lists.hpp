// What the patch method works out once for a refined level, so that gathering its ghost cells takes
// only lookups and no decisions.
#pragma once

#include <array>
#include <cstdint>

#include "detail/mesh/block_coords.hpp"

namespace poisson_gravity::detail {

struct Neighbours {
    std::array<Slot, directions> density;
    CoarseBlocks potential;
    // Of a patch's first block: where the solve's reference cell lies in the coarser level's array.
    std::size_t reference;

    // Cell (i, j, k) of the density cube.
    PG_INLINE Address find_density(int i, int j, int k) const {
        constexpr int cube_start = block_side - density_ghost;
        return address_in<3>(density, i + cube_start, j + cube_start, k + cube_start);
    }
};

// Where the density of a position is kept. The ghost cells reach only half way into a halo, so
// halos that need different octants share a slot.
struct Share {
    static constexpr std::uint8_t whole = (1U << octants) - 1;
    Slot slot;
    std::uint8_t held;  // a bit for each octant

    PG_INLINE bool holds(int i, int j, int k) const {
        return (held >> (i / octant_side + j / octant_side * 2 + k / octant_side * 4) & 1) != 0;
    }
};
static_assert(density_ghost <= octant_side);

// A halo inside the domain, where the level has no patch.
struct InnerHalo {
    Share share;
    CoarseBlocks density;
    Cell first;  // the part of the coarse cube that lies inside the domain
    Cell last;
};

// A halo beyond one, two or three faces.
struct OuterHalo {
    Share share;
    Slot inside;                  // the nearest position in the domain
    std::array<int, 3> side;      // -1 below the domain, 1 above it, 0 along it
    std::array<bool, 3> mirrors;  // whether that face reflects
    bool in_vacuum;               // whether any of those faces has no gas beyond it
};

}  // namespace poisson_gravity::detail
