// The derivatives of the potential through the faces of all cells, by blocks.
#pragma once

#include "detail/mesh/block_field.hpp"
#include "detail/mesh/surroundings.hpp"

namespace poisson_gravity::detail {

// Components 0 to 2 are those through each cell's lower faces. Component 3 has those through the
// block's upper faces, each in the octant that it bounds, so that it travels with that octant.
template <class Real>
struct FaceGradients {
    static constexpr int components = 4;
    BlockField<Real> field;

    // Along the axis, `cell` may be one beyond the block.
    PG_INLINE Real& below(Slot block, int axis, const Cell& cell) const {
        if (cell[axis] < block_side) return field(block, axis)(cell[0], cell[1], cell[2]);
        const int a = cell[first_tangent(axis)], b = cell[second_tangent(axis)];
        const Cell octant = oriented(axis, octant_side, a & octant_side, b & octant_side);
        return field(block, 3)(octant[0] + a % octant_side, octant[1] + b % octant_side,
                               octant[2] + axis);
    }
};

}  // namespace poisson_gravity::detail
