// The composite solve's residual, by rows. It is compiled for each instruction set.
#pragma once

#include "CPU_Solver/level/block_rows.hpp"
#include "detail/passes/composite/residual.hpp"

namespace poisson_gravity::cpu {

// Meanwhile it prefetches the fields of `next`, and the potential that follows that along x.
template <class V, class Real>
PG_INLINE auto residual_by_rows(const detail::FindResidual<Real>& pass,
                                const detail::Surroundings& block,
                                const detail::Surroundings& next_block) {
    const detail::Slot next = next_block.slot();
    const detail::Slot after = std::max(next_block.beside[detail::direction_of(1, 0, 0)], 0);
    const detail::LevelView& level = pass.stack.level;
    const detail::ResidualRule rule = pass.residual_rule();
    const detail::Vector3 weights = level.shape.weights, shortness = level.shape.shortness;
    const auto density_of = [&](detail::Slot slot) {
        return pass.state->template density_of<Real>(level.shape, slot, {});
    };
    const Real *density = density_of(block.slot()), *next_density = density_of(next);
    const std::size_t next_first = detail::Address{next, 0}.index();
    const double* next_potential = level.potential + next_first;
    const double* potential_after = level.potential + detail::Address{after, 0}.index();
    const float* next_residual = level.residual + next_first;
    float* residual = level.residual + detail::Address{block.slot(), 0}.index();

    // Each lane keeps its own sums, so that their order is fixed.
    V total{}, of_leaves{}, potential{}, rise{};
    BlockRows<V>(pass.stack, block, true).for_each([&](int cell, V phi, const auto& outward) {
        __builtin_prefetch(next_potential + cell, 0, 2);
        __builtin_prefetch(potential_after + cell, 0, 2);
        __builtin_prefetch(next_density + cell, 0, 2);
        __builtin_prefetch(next_residual + cell, 1, 2);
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

// Returns the largest of them.
PG_INLINE float restrict_block(const detail::LevelStack& stack, const detail::Surroundings& block) {
    constexpr int half = detail::octant_side;
    const float* residual = stack.level.residual + detail::Address{block.slot(), 0}.index();
    float* parent = stack.coarser.residual + block.coarse_index({});
    std::array<float, half> largest{};
    for (int k = 0; k < half; ++k)
        for (int j = 0; j < half; ++j)
#pragma omp simd
            for (int i = 0; i < half; ++i) {
                const detail::OctValues<float> oct =
                    detail::load_oct(residual + detail::cell_index(2 * i, 2 * j, 2 * k));
                parent[detail::cell_index(i, j, k)] = detail::restricted(oct);
                largest[i] = detail::larger(largest[i], detail::largest_of(oct));
            }
    return detail::larger(detail::larger(largest[0], largest[1]),
                          detail::larger(largest[2], largest[3]));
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
    if (block.has_leaves())
        value = residual_by_rows<V>(pass, block, blocks[std::min(item + 1, items - 1)]);
    const float largest = restrict_block(pass.stack, block);
    if (!block.has_leaves()) value.of_averages = largest;
    pass.finish(item, value);
}

}  // namespace poisson_gravity::cpu
