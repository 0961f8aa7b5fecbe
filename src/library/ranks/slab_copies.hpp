// The ways between a rank's blocks and the slabs of a convolution.
#pragma once

#include "src/library/ranks/copy_plan_builder.hpp"

namespace poisson_gravity::detail {

// Some cells of a slot, and where the first of them lies in the domain or the grid.
struct LocatedCells {
    Slot slot;
    CellBox cells;
    Corner at;
};

// Cells of the grid, which repeats after `periods`.
CopyPlanBuilder grid_copies(const Ranks& ranks, const Slabs& slabs,
                            std::span<const LocatedCells> located, const Cell& periods);

// The layers of blocks from which a rank's slab takes its images.
FullLevel layers_for(const Slabs& slabs, const ImageAxes& axes, int rank);

// Cells of the domain, for those layers. None of them crosses a block.
CopyPlanBuilder image_copies(const Ranks& ranks, const Slabs& slabs,
                             std::span<const LocatedCells> located, const ImageAxes& axes);

}  // namespace poisson_gravity::detail
