// The passes of a range's coarse grids, a cube at a time. With its side a constant, each cell knows
// its neighbours.
#pragma once

#include "detail/passes/composite/cubes.hpp"

namespace poisson_gravity::cpu {

// The level has no padding.
template <int side, class Pass>
[[gnu::flatten]] void run_cube(const Pass& given, std::size_t cube) {
    constexpr int cells = cubed(side);
    Pass pass = given;
    pass.grid.side = side;
#pragma GCC unroll 64
    for (int cell = 0; cell < cells; ++cell) pass.template on_cell<false>(cube * cells + cell);
}

}  // namespace poisson_gravity::cpu
