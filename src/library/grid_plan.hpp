// Solves the seven-point equation on a uniform grid of any shape, by one convolution. It serves the
// Python package's solve(), and is not installed.
#pragma once

#include "detail/grid_solver.hpp"

namespace poisson_gravity::detail {

// The arrays lie on the side that computes.
template <class Real>
class GridPlan {
public:
    // Differences of a potential in single precision would drown a weak force in round-off, so a
    // plan `for_force` convolves in double. `aspect` has a cell's widths, over the least of them.
    GridPlan(const std::array<int, 3>& cells, const std::array<double, 3>& aspect,
             const GravityFaces& faces, bool for_force, const Execution& execution);
    ~GridPlan();

    // Returns when it is done. No array that is written may overlap another.
    void solve(const GridFields<Real>& fields);

private:
    std::unique_ptr<GridSolver<Real>, DestroySolver> solver_;
};

}  // namespace poisson_gravity::detail
