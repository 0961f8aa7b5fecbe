// An odd count N of root cells cannot be halved. The bottom then has (N + 1) / 2 cells over the
// same length, so each is a little short of two, and the transfers make up for the offset.
#pragma once

#include "detail/numerics/stencils.hpp"
#include "detail/passes/composite/oct.hpp"
#include "detail/passes/tables/surroundings.hpp"

namespace poisson_gravity::detail {

PG_INLINE constexpr int halved(int cells) { return (cells + 1) / 2; }

// Two root cells over one of the bottom's.
PG_INLINE constexpr double stretch_of(int cells) { return 2.0 * halved(cells) / cells; }

PG_INLINE constexpr bool is_stretched(const Cell& root_cells) {
    return ((root_cells[0] | root_cells[1] | root_cells[2]) & 1) != 0;
}

// Gives each of the bottom's cells the residual that it overlaps. An item is a block of the root.
struct RestrictToStretched {
    static constexpr int parts = octs_per_block;
    static constexpr std::array reach{Reach{Halo::beside, Region::own, 1, 0, 0}};
    LevelStack stack;
    Cell root_cells;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Oct oct(stack.level.surroundings[item], part);
        if (!oct.block.in_domain(oct.first_cell())) return;
        // Of the cell before the oct, and of its own two.
        std::array<std::array<float, 3>, 3> shares{};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const int cells = root_cells[axis];
            const auto number = float(oct.block.coord[axis] * octant_side + oct.at[axis]);
            const auto early = [&](float edge) {
                return float(cells % 2) * edge / float(halved(cells));
            };
            const auto stretch = float(stretch_of(cells));
            shares[axis] = {stretch * early(number), stretch, stretch * (1 - early(number + 1))};
        }
        const auto [x, y, z] = oct.first_cell();
        float sum = 0;
        PG_UNROLL
        for (int point = 0; point < 27; ++point) {
            const auto [i, j, k] = cell_of<3>(point);
            const float share = shares[0][i] * shares[1][j] * shares[2][k];
            const Address cell = address_in<3>(oct.block.beside, x + i + block_side - 1,
                                               y + j + block_side - 1, z + k + block_side - 1);
            if (share != 0) sum += share * stack.level.residual[cell.index()];
        }
        stack.coarser.residual[oct.parent_index()] = float(restriction_weight) * sum;
    }
};

// From the bottom's own cells to the centres of the root's octs, where the smoother expects the
// correction. An item is a block of the bottom's box.
struct UnstretchCorrection {
    static constexpr int parts = block_cells;
    BottomGrid bottom;
    const Slot* slots;  // of each block; null for array order
    Cell root_cells;
    const float* stretched;
    float* correction;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Slot own = FindSurroundings::slot_in(slots, Slot(item));
        if (own == no_slot) return;
        Corner cell = corner_of(bottom.grid.coord_numbered(item));
        std::array<Parabola, 3> along{};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t at = cell[axis] += cell_of<block_side>(part)[axis];
            if (at == 0 && bottom.origin[axis] > 0) return;  // the margin's ends serve nothing
            if (at + 1 == bottom.grid.extent[axis] * block_side && bottom.origin[axis] > 0) return;
            const double offset =
                (double(at - bottom.origin[axis]) + 0.5) * (stretch_of(root_cells[axis]) - 1);
            along[axis] = {{at - 1, at, at + 1}, parabola_weights(std::clamp(offset, -1.0, 1.0))};
        }
        correction[Address{own, part}.index()] =
            float(interpolated(along[0], along[1], along[2], [&](auto i, auto j, auto k) {
                const auto block = Slot(bottom.grid.number_of(block_of({i, j, k})));
                const Slot slot = FindSurroundings::slot_in(slots, block);
                return slot != no_slot
                           ? stretched[Address{slot, index_within_block(i, j, k)}.index()]
                           : 0;
            }));
    }
};

}  // namespace poisson_gravity::detail
