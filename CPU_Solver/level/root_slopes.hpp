// The root's acceleration in the order that suits a CPU: a patch is padded once, and then taken a
// row at a time.
#pragma once

#include <algorithm>
#include <array>

#include "detail/mesh/surroundings.hpp"
#include "detail/numerics/cube_view.hpp"
#include "detail/passes/root.hpp"

namespace poisson_gravity::cpu {

// Fills the own cells and `reach` layers on each face.
template <int reach, class Real, class View>
void pad_root_patch(const detail::DifferentiateRoot<Real>& pass, std::size_t item, View phi) {
    constexpr int side = detail::block_side;
    const detail::Tiling tiling = pass.output.tiling;
    const Real* own = pass.potential_of(pass.root.block(item));
    for (int k = 0; k < side; ++k)
        for (int j = 0; j < side; ++j)
            std::copy_n(own + tiling.offset(0, j, k), side, &phi(0, j, k));
    detail::for_each_face([&](auto axis, auto end) {
        const int edge = end * (side - 1);
        const Real* next = pass.nearest_neighbour(item, axis, {edge, edge, edge});
        for (int layer = 1; layer <= reach; ++layer)
            for (int b = 0; b < side; ++b)
                for (int a = 0; a < side; ++a) {
                    const auto [i, j, k] =
                        detail::oriented(axis, edge + (2 * end - 1) * layer, a, b);
                    phi(i, j, k) = pass.value_in(next, own, i, j, k);
                }
    });
}

template <Gradient gradient, class Real>
[[gnu::flatten]] void differentiate_root(const detail::DifferentiateRoot<Real>& pass,
                                         std::size_t item) {
    constexpr int side = detail::block_side;
    constexpr int reach = detail::gradient_reach(gradient);
    std::array<Real, cubed(side + 2 * reach)> padded;
    const auto phi = shifted(detail::CubeView(padded.data(), side + 2 * reach), reach);
    pad_root_patch<reach>(pass, item, phi);

    detail::LevelOutput<Real> output = pass.output;
    output.gradient = gradient;
    const detail::BoxCell first = output.tiling.cell(pass.root.block(item));
    std::array<detail::HealthCheck<Real>, side> health{};
    for (int k = 0; k < side; ++k)
        for (int j = 0; j < side; ++j)
#pragma omp simd
            for (int i = 0; i < side; ++i)
                output.store_acceleration({first.box, first.i + i, first.j + j, first.k + k}, phi,
                                          {i, j, k}, health[i]);
    for (const auto& of_column : health) output.report(first.box, of_column);
}

}  // namespace poisson_gravity::cpu
