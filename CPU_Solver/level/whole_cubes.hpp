// The passes of a range's coarse grids, a cube at a time. With its side a constant, each cell knows
// its neighbours.
#pragma once

#include "detail/passes/composite/cubes.hpp"

namespace poisson_gravity::cpu {

// The level has no padding.
template <int side, class Pass>
[[gnu::flatten]] void run_cube(const Pass& pass, std::size_t cube) {
    constexpr int rows = side * side;
#pragma GCC unroll 16
    for (int row = 0; row < rows; ++row) detail::fill_whole_row<side>(pass, cube * rows + row);
}

}  // namespace poisson_gravity::cpu
