// The passes of a range's coarse grids, a cube at a time. With its side a constant, each cell knows
// its neighbours.
#pragma once

#include <array>
#include <utility>

#include "CPU_Solver/group/lanes.hpp"
#include "detail/passes/composite/cubes.hpp"

namespace poisson_gravity::cpu {

// The level has no padding.
template <int side, class Pass>
[[gnu::flatten]] void run_cube(const Pass& pass, std::size_t cube) {
    constexpr int rows = side * side;
#pragma GCC unroll 16
    for (int row = 0; row < rows; ++row) detail::fill_whole_row<side>(pass, cube * rows + row);
}

// The largest cubes take most of the time, and each of their rows is a vector. The step has no
// momentum.
[[gnu::flatten]] inline void relax_by_rows(const detail::RelaxCubes pass, std::size_t cube) {
    constexpr int side = detail::octant_side, last = side - 1;
    using Row = VectorOf<float, side * sizeof(float)>::Type;
    static constexpr std::array<float, cubed(side)> absent{};
    const detail::Surroundings& block = pass.grid.surroundings[cube];
    std::array<const float*, 6> beside;
    std::array<float, 6> own_at;
    detail::for_each_face([&](auto axis, auto end) {
        const detail::Slot slot = block.beside[detail::direction_through(axis, end)];
        const int face = detail::face_number(axis, end);
        beside[face] =
            slot != detail::no_slot ? pass.from + pass.grid.index(slot, {}) : absent.data();
        const detail::CubeGrid::Spot on_face{block, detail::oriented(axis, end * last, 0, 0)};
        own_at[face] = pass.grid.beyond_whole_cell(pass.from, on_face, axis, end).own;
    });

    const std::size_t first = pass.grid.index(block.slot(), {});
#pragma GCC unroll 16
    for (int row = 0; row < side * side; ++row) {
        const int at = side * row;
        const Row values = load<Row>(pass.from + first + at);
        const auto beyond = [&](auto axis, auto end) {
            const int face = detail::face_number(axis, end);
            if constexpr (axis == 0) {
                const Row next = load<Row>(beside[face] + at);
                Row own{};
                own[end * last] = own_at[face];
                return std::pair(end == 0 ? shuffle<7, 0, 1, 2>(values, next)
                                          : shuffle<1, 2, 3, 4>(values, next),
                                 own);
            } else {
                const int stride = axis == 1 ? side : side * side, step = (2 * end - 1) * stride;
                if (at / stride % side != end * last)
                    return std::pair(load<Row>(pass.from + first + at + step), Row{});
                return std::pair(load<Row>(beside[face] + at - last * step),
                                 detail::in_all_lanes<Row>(own_at[face]));
            }
        };
        store(pass.to + first + at,
              pass.step(values, load<Row>(pass.residual + first + at), {1, 1, 1}, beyond));
    }
}

}  // namespace poisson_gravity::cpu
