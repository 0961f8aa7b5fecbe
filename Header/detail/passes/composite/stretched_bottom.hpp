// An odd count of root cells cannot be halved. The bottom then has half a cell more or less over
// the same length, so its cells drift by up to one of the root's, and the transfers make up for
// that.
#pragma once

#include "detail/numerics/stencils.hpp"
#include "detail/passes/composite/oct.hpp"
#include "detail/passes/tables/surroundings.hpp"

namespace poisson_gravity::detail {

struct StretchedAxis {
    int root_cells;
    int bottom_cells;

    // Two root cells over one of the bottom's.
    PG_INLINE double stretch() const { return 2.0 * bottom_cells / root_cells; }

    // What a bottom cell takes of the root cells from one before its oct to one after.
    PG_INLINE std::array<float, 4> shares(std::int64_t cell) const {
        const auto drift = [&](std::int64_t edge) {
            return float(edge * (root_cells - 2 * bottom_cells)) / float(bottom_cells);
        };
        const float lower = drift(cell), upper = drift(cell + 1);
        const float scale = cell < bottom_cells ? float(stretch()) : 0;
        return {scale * std::fmax(-lower, 0.0F), scale * (1 - std::fmax(lower, 0.0F)),
                scale * (1 - std::fmax(-upper, 0.0F)), scale * std::fmax(upper, 0.0F)};
    }

    // Of the bottom's cells around this one, at the centre of the oct of the same number.
    PG_INLINE std::array<float, 3> weights(std::int64_t cell) const {
        const double offset = (double(cell) + 0.5) * (stretch() - 1);
        const auto [lower, own, upper] = parabola_weights(std::clamp(offset, -1.0, 1.0));
        return {float(lower), float(own), float(upper)};
    }
};

using StretchedAxes = std::array<StretchedAxis, 3>;

PG_INLINE constexpr bool is_stretched(const Cell& root_cells) {
    return ((root_cells[0] | root_cells[1] | root_cells[2]) & 1) != 0;
}

// A row of a block, between the last cell of the block before it and the first of the next.
using RowWithEnds = std::array<float, block_side + 2>;

// `slots` are those of the three blocks.
PG_INLINE void add_row(RowWithEnds& sum, float weight, const float* field,
                       const std::array<Slot, 3>& slots, int j, int k) {
    PG_UNROLL
    for (int i = -1; i <= block_side; ++i)
        if (const Slot slot = slots[1 + blocks_to(i)]; slot != no_slot)
            sum[1 + i] += weight * field[Address{slot, index_within_block(i, j, k)}.index()];
}

// Gives each of the bottom's cells the residual that it overlaps. An item is a block of the root,
// and a part is a line of octs along x.
struct RestrictToStretched {
    static constexpr int parts = octant_side * octant_side;
    static constexpr std::array reach{Reach{Halo::beside, Region::own, 1, 0, 0}};
    LevelStack stack;
    StretchedAxes axes;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& block = stack.level.surroundings[item];
        const int j = part % octant_side, k = part / octant_side;
        if (!block.in_domain({0, 2 * j, 2 * k})) return;
        const auto shares = [&](int axis, int oct) {
            return axes[axis].shares(block.coord[axis] * octant_side + oct);
        };
        const std::array along_y = shares(1, j), along_z = shares(2, k);
        RowWithEnds sum{};
        PG_UNROLL
        for (int row = 0; row < 16; ++row) {
            const int y = 2 * j - 1 + row % 4, z = 2 * k - 1 + row / 4;
            const Slot* beside = &block.beside[direction_of(-1, blocks_to(y), blocks_to(z))];
            if (const float share = along_y[row % 4] * along_z[row / 4]; share != 0)
                add_row(sum, share, stack.level.residual, {beside[0], beside[1], beside[2]}, y, z);
        }
        PG_UNROLL
        for (int i = 0; i < octant_side; ++i) {
            const auto [a, b, c, d] = shares(0, i);
            stack.coarser.residual[block.coarse_index({i, j, k})] =
                float(restriction_weight) *
                (a * sum[2 * i] + b * sum[2 * i + 1] + c * sum[2 * i + 2] + d * sum[2 * i + 3]);
        }
    }
};

// From the bottom's own cells to the centres of the root's octs, where the smoother expects the
// correction. An item is a block of the bottom's grid, and a part is one of its rows along x.
struct UnstretchCorrection {
    static constexpr int parts = block_area;
    static constexpr int read_layers = coarse_ghost;  // beyond the domain, by any smoother
    BottomGrid bottom;
    SlotTable slots;
    StretchedAxes axes;
    const float* stretched;
    float* correction;

    PG_INLINE Slot slot_at(const BlockCoord& coord) const {
        if (!bottom.grid.contains(coord)) return no_slot;
        return slots.find(bottom.grid, Slot(bottom.grid.number_of(coord)));
    }

    PG_INLINE void operator()(std::size_t item, int part) const {
        const BlockCoord coord = bottom.grid.coord_numbered(item);
        const int j = part % block_side, k = part / block_side;
        const auto number = [&](int axis, int cell) {
            return coord[axis] * block_side + cell - bottom.origin[axis];
        };
        const auto is_read = [&](int axis, int cell) {
            return -read_layers <= number(axis, cell) &&
                   number(axis, cell) <= axes[axis].bottom_cells + read_layers;
        };
        const Slot own = slot_at(coord);
        if (own == no_slot || !is_read(1, j) || !is_read(2, k)) return;
        const std::array along_y = axes[1].weights(number(1, j)),
                         along_z = axes[2].weights(number(2, k));
        RowWithEnds sum{};
        PG_UNROLL
        for (int row = 0; row < 9; ++row) {
            const int y = j - 1 + row % 3, z = k - 1 + row / 3;
            const auto slot = [&](int x) {
                return slot_at({coord[0] + x, coord[1] + blocks_to(y), coord[2] + blocks_to(z)});
            };
            if (const float weight = along_y[row % 3] * along_z[row / 3]; weight != 0)
                add_row(sum, weight, stretched, {slot(-1), slot(0), slot(1)}, y, z);
        }
        PG_UNROLL
        for (int i = 0; i < block_side; ++i) {
            const auto [lower, middle, upper] = axes[0].weights(number(0, i));
            correction[Address{own, cell_index(i, j, k)}.index()] =
                lower * sum[i] + middle * sum[i + 1] + upper * sum[i + 2];
        }
    }
};

}  // namespace poisson_gravity::detail
