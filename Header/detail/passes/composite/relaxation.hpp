// The way up a cycle for cells that are not cubes. Their weak axis takes more steps than fit in a
// tile, so each step is a pass of its own. An item is a block of the level, and a part is one of
// its rows along x.
#pragma once

#include "detail/passes/composite/state.hpp"
#include "detail/passes/composite/tile.hpp"

namespace poisson_gravity::detail {

using BlockRow = Floats<block_side>;

PG_INLINE BlockRow& row_of(float* field, Slot slot, int j, int k) {
    return *reinterpret_cast<BlockRow*>(field + Address{slot, index_within_block(0, j, k)}.index());
}

struct InterpolateCorrection {
    static constexpr int parts = block_area;
    static constexpr std::array reach{Reach{Halo::under, Region::coarse, coarse_tile_ghost}};
    LevelStack stack;
    float* to;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& block = stack.level.surroundings[item];
        const int j = part % block_side, k = part / block_side;
        const RowValues refined =
            refined_row(block.enclosed() ? across<true>(block, j, k) : across<false>(block, j, k));
        BlockRow values;
        PG_UNROLL
        for (int i = 0; i < block_side; ++i) values[i] = refined[tile_ghost + i];
        row_of(to, block.slot(), j, k) = values;
    }

    template <bool Enclosed>
    PG_INLINE CoarseRow across(const Surroundings& block, int j, int k) const {
        return blend_rows(k, [&](int z) {
            return blend_rows(j, [&](int y) { return coarse_row<Enclosed>(stack, block, y, z); });
        });
    }
};

// One weighted Jacobi step.
struct RelaxCorrection {
    static constexpr int parts = block_area;
    static constexpr std::array reach{Reach{Halo::beside, Region::own, 1}};
    LevelStack stack;
    float* from;
    float* to;
    float weight;
    const SolveState* state;  // null but in the last step, which adds to the potential

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& block = stack.level.surroundings[item];
        const int j = part % block_side, k = part / block_side;
        const BlockRow values =
            block.enclosed() ? relax<true>(block, j, k) : relax<false>(block, j, k);
        row_of(to, block.slot(), j, k) = values;
        if (state == nullptr || !block.has_leaves()) return;
        const PotentialUpdate update = state->update();
        double* potential =
            stack.level.potential + Address{block.slot(), cell_index(0, j, k)}.index();
        PG_UNROLL
        for (int i = 0; i < block_side; i += 2) {
            const Pack<double, 2> old = load_pack<2>(potential + i);
            store_pack<2>(potential + i,
                          {update(old.values[0], values[i]), update(old.values[1], values[i + 1])});
        }
    }

    template <bool Enclosed>
    PG_INLINE BlockRow relax(const Surroundings& block, int j, int k) const {
        const auto slot_at = [&](int x, int y, int z) {
            return block.beside[direction_of(x, blocks_to(y), blocks_to(z))];
        };
        const auto row = [&](int y, int z) {
            const Slot slot = slot_at(0, y, z);
            return Enclosed || slot != no_slot ? row_of(from, slot, y, z) : BlockRow{};
        };
        const auto end = [&](int x, int cell) {
            const Slot slot = slot_at(x, j, k);
            return Enclosed || slot != no_slot ? row_of(from, slot, j, k)[cell] : 0;
        };
        const auto along = [&](int axis, int cell) {
            const LineWeights line =
                Enclosed ? LineWeights{}
                         : line_weights_in(stack.faces, block, direction_of(0, 0, 0), axis, cell);
            const auto of_axis = float(stack.level.shape.weights[axis]);
            return LineWeights{of_axis * line.lower, of_axis * line.upper, of_axis * line.own};
        };
        const BlockRow own = row(j, k),
                       right_side = row_of(stack.level.residual, block.slot(), j, k);
        const BlockRow lower_y = row(j - 1, k), upper_y = row(j + 1, k);
        const BlockRow lower_z = row(j, k - 1), upper_z = row(j, k + 1);
        const float lower_x = end(-1, block_side - 1), upper_x = end(1, 0);
        const LineWeights y = along(1, j), z = along(2, k);
        BlockRow values;
        PG_UNROLL
        for (int i = 0; i < block_side; ++i) {
            const LineWeights x = along(0, i);
            const SixNeighbours<float> around{i > 0 ? own[i - 1] : lower_x,
                                              i + 1 < block_side ? own[i + 1] : upper_x,
                                              lower_y[i],
                                              upper_y[i],
                                              lower_z[i],
                                              upper_z[i]};
            const float balanced =
                balanced_by({x.lower, x.upper, y.lower, y.upper, z.lower, z.upper}, around,
                            right_side[i], inverse_or_zero(x.own + y.own + z.own));
            values[i] = relaxed(own[i], balanced, weight);
        }
        return values;
    }
};

}  // namespace poisson_gravity::detail
