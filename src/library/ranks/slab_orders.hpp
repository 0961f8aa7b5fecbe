// The ways between a rank's patches and the slabs of a convolution.
#pragma once

#include "src/library/ranks/orders.hpp"

namespace poisson_gravity::detail {

// Some cells of a slot, and where the first of them lies in the box or the grid.
struct PlacedCells {
    Slot slot;
    CellBox cells;
    Corner at;
};

// Cells of the grid, which repeats after `periods`.
Orders grid_orders(const Ranks& ranks, const Slabs& slabs, std::span<const PlacedCells> placed,
                   const Cell& periods);

// The layers of patches from which a rank's slab takes its images.
FullLevel layers_for(const Slabs& slabs, const ImageAxes& axes, int rank);

// Cells of the box, for those layers. None of them crosses a place.
Orders image_orders(const Ranks& ranks, const Slabs& slabs, std::span<const PlacedCells> placed,
                    const ImageAxes& axes);

}  // namespace poisson_gravity::detail
