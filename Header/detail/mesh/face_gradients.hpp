// The derivatives of the potential through the faces of all cells, by blocks.
#pragma once

#include "detail/mesh/block_field.hpp"
#include "detail/mesh/surroundings.hpp"

namespace poisson_gravity::detail {

// Components 0 to 2 are those through each cell's lower faces. Component 3 has those through the
// upper faces of the block or the domain, each in the octant that it bounds, so that it travels
// with that octant.
template <class Real>
struct FaceGradients {
    static constexpr int components = 4;
    BlockField<Real> field;

    PG_INLINE Real& below(Slot block, int axis, const Cell& cell) const {
        return at(block, axis, cell);
    }

    PG_INLINE Real& above(Slot block, int axis, Cell cell, bool ends_domain) const {
        if (!ends_domain && cell[axis] + 1 < block_side) {
            ++cell[axis];
            return below(block, axis, cell);
        }
        const auto in_octant = [&](int along, int at) { return (cell[along] & octant_side) + at; };
        return at(block, 3,
                  {in_octant(0, cell[first_tangent(axis)] % octant_side),
                   in_octant(1, cell[second_tangent(axis)] % octant_side), in_octant(2, axis)});
    }

    // The field is packed, which spares the many uses here its general way.
    PG_INLINE Real& at(Slot block, int component, const Cell& cell) const {
        const bool is_own = block < field.own;
        const std::size_t number = is_own ? field.first + block : block - field.own;
        return (is_own ? field.data()
                       : field.ghosts)[(number * components + component) * block_cells +
                                       cell_index(cell[0], cell[1], cell[2])];
    }
};

}  // namespace poisson_gravity::detail
