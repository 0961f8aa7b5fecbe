// The composite solve's residual, by rows. It is compiled for each instruction set.
#pragma once

#include "CPU_Solver/level/block_rows.hpp"
#include "detail/passes/composite/residual.hpp"

namespace poisson_gravity::cpu {

// Meanwhile it prefetches the fields of `next`, and the potential beyond its faces.
template <class V, class Real>
PG_INLINE auto residual_by_rows(const detail::FindResidual<Real>& pass,
                                const detail::Surroundings& block,
                                const detail::Surroundings& next_block) {
    constexpr int last = detail::block_side - 1;
    const detail::Slot next = next_block.slot();
    const detail::LevelView& level = pass.stack.level;
    const detail::ResidualRule rule = pass.residual_rule();
    const detail::Vector3 weights = level.shape.weights, shortness = level.shape.shortness;
    const auto density_of = [&](detail::Slot slot) {
        return pass.state->template density_of<Real>(level.shape, slot, {});
    };
    const Real *density = density_of(block.slot()), *next_density = density_of(next);
    const std::size_t next_first = detail::Address{next, 0}.index();
    const double* next_potential = level.potential + next_first;
    const auto beyond = [&](int axis, int end) {
        const detail::Slot slot = next_block.beside[detail::direction_through(axis, end)];
        return level.potential + detail::Address{std::max(slot, 0), 0}.index();
    };
    const double* potential_after = beyond(0, 1);
    // The layers beside its faces along y and z. Each odd row prefetches a row of one of them.
    const std::array<const double*, 4> across{
        beyond(1, 0) + detail::cell_index(0, last, 0), beyond(1, 1),
        beyond(2, 0) + detail::cell_index(0, 0, last), beyond(2, 1)};
    const float* next_residual = level.residual + next_first;
    float* residual = level.residual + detail::Address{block.slot(), 0}.index();

    // Each lane keeps its own sums, so that their order is fixed.
    V total{}, of_leaves{}, potential{}, rise{};
    BlockRows<V>(pass.stack, block, true).for_each([&](int cell, V phi, const auto& outward) {
        if (const auto [i, j, k] = detail::cell_of<detail::block_side>(cell); i == 0) {
            __builtin_prefetch(next_potential + cell, 0, 2);
            __builtin_prefetch(potential_after + cell, 0, 2);
            __builtin_prefetch(next_density + cell, 0, 2);
            if (j % 2 == 0)
                __builtin_prefetch(next_residual + cell, 1, 2);
            else
                __builtin_prefetch(
                    across[j / 2] + k * (j < 4 ? detail::block_area : detail::block_side), 0, 2);
        }
        V left_side{};
        for (int axis = 0; axis < 3; ++axis) {
            const V lower = outward[2 * axis], upper = outward[2 * axis + 1];
            left_side += weights[axis] * (lower + upper);
            if (cell / detail::block_side % 2 == 0)
                rise = larger(rise, shortness[axis] * magnitude(upper - lower));
        }
        const V found = rule(load<V>(density + cell), left_side);
        store(residual + cell, found);
        total += phi + 0 * found;
        of_leaves = larger(of_leaves, magnitude(found));
        potential = larger(potential, magnitude(phi));
    });

    typename detail::FindResidual<Real>::Value sum;
    for (int lane = 0; lane < lane_count<V>; ++lane)
        sum.merge({total[lane], float(of_leaves[lane]), 0, float(potential[lane] * rule.per_unit),
                   float(rise[lane] * rule.per_unit) / 2});
    return sum;
}

// The same in an incremental cycle.
template <int vector_bytes, class Real>
PG_INLINE auto update_by_rows(const detail::FindResidual<Real>& pass,
                              const detail::Surroundings& block,
                              const detail::Surroundings& next_block) {
    using V = typename VectorOf<float, std::min(vector_bytes,
                                                detail::block_side * int(sizeof(float)))>::Type;
    const detail::LevelView& level = pass.stack.level;
    const auto [x, y, z] = level.shape.weights;
    const std::array weights{float(x), float(y), float(z)};
    const std::size_t next = detail::Address{next_block.slot(), 0}.index();
    const detail::Slot after = next_block.beside[detail::direction_through(0, 1)];
    const float* correction_after =
        level.correction + detail::Address{std::max(after, 0), 0}.index();
    float* residual = level.residual + detail::Address{block.slot(), 0}.index();
    V total{}, of_leaves{};
    BlockRows<V, vector_bytes>(pass.stack, block, true)
        .for_each([&](int cell, V correction, const auto& outward) {
            if (cell % (2 * detail::block_side) == 0) {
                __builtin_prefetch(level.correction + next + cell, 0, 2);
                __builtin_prefetch(correction_after + cell, 0, 2);
                __builtin_prefetch(level.residual + next + cell, 1, 2);
            }
            V found = load<V>(residual + cell);
            for (int axis = 0; axis < 3; ++axis)
                found -= weights[axis] * (outward[2 * axis] + outward[2 * axis + 1]);
            store(residual + cell, found);
            total += correction;
            of_leaves = larger(of_leaves, magnitude(found));
        });
    typename detail::FindResidual<Real>::Value sum;
    for (int lane = 0; lane < lane_count<V>; ++lane) sum.merge({total[lane], of_leaves[lane]});
    return sum;
}

PG_INLINE void restrict_block(const detail::LevelStack& stack, const detail::Surroundings& block) {
    constexpr int half = detail::octant_side;
    const float* residual = stack.level.residual + detail::Address{block.slot(), 0}.index();
    float* parent = stack.coarser.residual + block.coarse_index({});
    for (int k = 0; k < half; ++k)
        for (int j = 0; j < half; ++j)
#pragma omp simd simdlen(4)
            for (int i = 0; i < half; ++i)
                parent[detail::cell_index(i, j, k)] = detail::restricted(
                    detail::load_oct(residual + detail::cell_index(2 * i, 2 * j, 2 * k)));
}

template <class V>
PG_INLINE float largest_in_block(const float* values) {
    V largest{};
    for (int cell = 0; cell < detail::block_cells; cell += lane_count<V>)
        largest = larger(largest, magnitude(load<V>(values + cell)));
    float found = 0;
    for (int lane = 0; lane < lane_count<V>; ++lane) found = detail::larger(found, largest[lane]);
    return found;
}

// Of a block without padding, which is all leaves or all covered.
// Flattened, so that no part of it is shared with the code for a lesser CPU.
template <int vector_bytes, class Real>
[[gnu::flatten]] void find_block_residual(const detail::FindResidual<Real>& pass, std::size_t item,
                                          std::size_t items) {
    using V = typename VectorOf<double, vector_bytes>::Type;
    const detail::Surroundings* blocks = pass.stack.level.surroundings;
    const detail::Surroundings& block = blocks[item];
    typename detail::FindResidual<Real>::Value value;
    const detail::Surroundings& next = blocks[std::min(item + 1, items - 1)];
    if (block.has_leaves())
        value = pass.state->is_incremental() ? update_by_rows<vector_bytes>(pass, block, next)
                                             : residual_by_rows<V>(pass, block, next);
    else
        value.of_averages = largest_in_block<typename VectorOf<float, vector_bytes>::Type>(
            pass.stack.level.residual + detail::Address{block.slot(), 0}.index());
    restrict_block(pass.stack, block);
    pass.finish(item, value);
}

}  // namespace poisson_gravity::cpu
