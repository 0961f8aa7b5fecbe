// The composite solve's potential, acceleration and face gradients, by rows. It is compiled for
// each instruction set.
#pragma once

#include "CPU_Solver/level/block_rows.hpp"
#include "detail/passes/composite/face_gradients.hpp"
#include "detail/passes/composite/results.hpp"

namespace poisson_gravity::cpu {

using BlockValues = std::array<double, detail::block_cells>;

// Each component of the field, and its means to the coarser level. Returns the largest magnitude.
template <class V, class Real>
PG_INLINE V write_rows(const detail::Surroundings& block, const detail::BlockField<Real>& field,
                       const detail::BlockField<Real>& coarser, const BlockValues* values) {
    V largest{};
    for (int component = 0; component < field.components; ++component) {
        const double* from = values[component].data();
        const detail::CellView<Real> to = field(block.slot(), component);
        for (int cell = 0; cell < detail::block_cells; cell += lane_count<V>) {
            const auto [i, j, k] = detail::cell_of<detail::block_side>(cell);
            store(&to(i, j, k), load<V>(from + cell));
            largest = larger(largest, magnitude(load<V>(from + cell)));
        }
        if (!coarser) continue;
        const detail::Address first = block.coarse_address({});
        const detail::CellView<Real> parent = coarser(first.slot, component);
        const auto [x, y, z] = detail::cell_of<detail::block_side>(first.cell);
        for (int oct = 0; oct < detail::octs_per_block; ++oct) {
            const auto [i, j, k] = detail::cell_of<detail::octant_side>(oct);
            const double* children = from + detail::cell_index(2 * i, 2 * j, 2 * k);
            parent(x + i, y + j, z + k) = Real(detail::sum_of(detail::read_oct(children)) / 8);
        }
    }
    return largest;
}

// Of a block of leaves without padding.
// Flattened, so that no part of it is shared with the code for a lesser CPU.
template <int vector_bytes, class Real>
[[gnu::flatten]] void write_block_results(const detail::WriteResults<Real>& pass, std::size_t item,
                                          std::size_t /* items */) {
    using V = typename VectorOf<double, vector_bytes>::Type;
    const detail::Surroundings& block = pass.stack.level.surroundings[item];
    const double offset = pass.state->offset_of_results();
    const detail::Vector3 per_difference{pass.per_difference(0), pass.per_difference(1),
                                         pass.per_difference(2)};
    alignas(64) std::array<BlockValues, 4> values;
    BlockRows<V>(pass.stack, block, false).for_each([&](int cell, V phi, const auto& outward) {
        store(&values[0][cell], phi - offset);
        for (int axis = 0; axis < 3; ++axis)
            store(&values[1 + axis][cell],
                  per_difference[axis] * (outward[2 * axis + 1] - outward[2 * axis]));
    });
    const V largest =
        larger(write_rows<V>(block, pass.own.potential, pass.coarser.potential, &values[0]),
               write_rows<V>(block, pass.own.acceleration, pass.coarser.acceleration, &values[1]));
    for (int lane = 0; lane < lane_count<V>; ++lane) pass.note_overflow(block, largest[lane]);
}

// Likewise, if the coarser level takes no means.
template <int vector_bytes, class Real>
[[gnu::flatten]] void find_block_gradients(const detail::FindFaceGradients<Real>& pass,
                                           std::size_t item, std::size_t /* items */) {
    using V = typename VectorOf<double, vector_bytes>::Type;
    constexpr int side = detail::block_side;
    const detail::Surroundings& block = pass.stack.level.surroundings[item];
    const detail::Vector3 per_width{pass.per_width(0), pass.per_width(1), pass.per_width(2)};
    Real* below = &pass.own.below(block.slot(), 0, {});
    const BlockRows<V> rows(pass.stack, block, false);
    rows.for_each([&](int cell, V, const auto& outward) {
        for (int axis = 0; axis < 3; ++axis)
            store(below + axis * detail::block_cells + cell, -per_width[axis] * outward[2 * axis]);
    });
    detail::for_each_face([&](auto axis, auto end) {
        for (int spot = 0; spot < detail::block_area && end == 1; ++spot)
            pass.own.above(block.slot(), axis,
                           detail::oriented(axis, side - 1, spot % side, spot / side), true) =
                Real(per_width[axis] * rows.outward_on(detail::face_number(axis, 1), spot));
    });
}

}  // namespace poisson_gravity::cpu
