// A quartic spline through a field on all levels. Its knots are the cells' faces, so a level's
// splines include those of the coarser one. Where a level lacks cells, it takes the coefficients
// that repeat the coarser spline, and so three derivatives are continuous everywhere. With only
// one, each knot would kick the energy of an orbit that is taken in steps.
#pragma once

#include <vector>

#include "detail/numerics/stencil_weights.hpp"
#include "src/library/analysis/block_levels.hpp"

namespace poisson_gravity::detail {

// A cell's value is NaN, or the mean of those at the centres of the solver's leaves in it. That
// exceeds the one at its own centre by `excess` times the second differences.
struct CellMeans {
    CellValues values;
    CellValues excess;
    int finest;  // level of those leaves
};

class Spline {
public:
    static constexpr int halo = 2;  // the layers around a block's own cells
    static constexpr int side = block_side + 2 * halo;
    using Cube = std::array<double, cubed(side)>;

    // The blocks reach at least `halo` cells beyond all that have a value.
    Spline(BlockLevels blocks, const GravityFaces& faces, const CellMeans& means, int threads);
    Spline(const Spline&) = delete;  // the tree points into the blocks
    Spline& operator=(const Spline&) = delete;

    struct Point {
        double value;
        Vector3 gradient;
        Vector3 cell;  // the widths of the finest one there
    };

    // Lengths are in root cells. Beyond a face, the last cell's polynomial goes on.
    Point at(const Vector3& position) const;

    std::size_t blocks() const { return coefficients_.size(); }
    std::size_t block_at(const Vector3& position) const;

private:
    Corner finest_cell(const Vector3& position) const;

    BlockLevels blocks_;
    BlockTree tree_;
    LargeVector<Cube> coefficients_;
};

}  // namespace poisson_gravity::detail
