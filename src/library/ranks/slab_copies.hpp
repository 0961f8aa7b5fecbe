// The ways between a rank's patches and the slabs of a convolution.
#pragma once

#include "src/library/ranks/copy_plan_builder.hpp"

namespace poisson_gravity::detail {

// Some cells of a slot, and where the first of them lies in the box or the grid.
struct LocatedCells {
    Slot slot;
    CellBox cells;
    Corner at;
};

// Cells of the grid, which repeats after `periods`.
CopyPlanBuilder grid_copies(const Ranks& ranks, const Slabs& slabs,
                            std::span<const LocatedCells> located, const Cell& periods);

// The layers of patches from which a rank's slab takes its images.
FullLevel layers_for(const Slabs& slabs, const ImageAxes& axes, int rank);

// Cells of the box, for those layers. None of them crosses a position.
CopyPlanBuilder image_copies(const Ranks& ranks, const Slabs& slabs,
                             std::span<const LocatedCells> located, const ImageAxes& axes);

}  // namespace poisson_gravity::detail
