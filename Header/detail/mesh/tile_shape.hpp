// The size of the tiles in which the acceleration is polished.
#pragma once

#include "detail/mesh/block.hpp"

namespace poisson_gravity::detail {

struct TileShape {
    int halo = 0;  // the layers around a block that are relaxed; 0 if nothing is polished

    // With the fixed layer around those.
    PG_INLINE constexpr int reach() const { return halo + 1; }
    PG_INLINE constexpr int side() const { return block_side + 2 * reach(); }
    // Of the parabolas for its lacking cells.
    constexpr int coarse_reach() const { return (reach() + 1) / 2 + 1; }
};

// A particle's field is far steeper than that of gas, and is sampled outside the block too.
inline constexpr TileShape gas_tile{3};
inline constexpr TileShape particle_tile{5};

inline TileShape tile_shape(const HierarchyConfig& config) {
    if (config.discretisation == Discretisation::amrex) return {};
    return config.max_particles > 0 ? particle_tile : gas_tile;
}

// The layers around a block whose potential the clouds of its particles need.
PG_INLINE constexpr int sampled_reach(Deposit deposit) {
    return deposit == Deposit::ngp ? 1 : deposit == Deposit::cic ? 3 : 4;
}

}  // namespace poisson_gravity::detail
