// The weights of the Jacobi steps that smooth a level.
#pragma once

#include <algorithm>
#include <numbers>
#include <vector>

#include "detail/passes/composite/tile.hpp"

namespace poisson_gravity::detail {

// Each is as far as can be from those before it. In any other order a long run of steps would let
// the error grow beyond what a float can take back.
inline std::vector<double> in_leja_order(std::vector<double> roots) {
    for (auto next = roots.begin(); next != roots.end(); ++next) {
        const auto distance = [&](double root) {
            double product = root;
            for (auto earlier = roots.begin(); earlier != next; ++earlier)
                product *= std::fabs(root - *earlier);
            return product;
        };
        std::iter_swap(next, std::ranges::max_element(next, roots.end(), {}, distance));
    }
    return roots;
}

// For cells that are not cubes they are Chebyshev's, over all modes that the coarser level cannot
// hold. The lowest of those alternates along the weakest axis alone.
inline std::vector<float> jacobi_weights(const Vector3& stencil) {
    std::vector<float> weights;
    if (is_nearly_cubic(stencil)) {
        for (int step = 0; step < smoothing_steps; ++step) weights.push_back(step_weight(step));
        return weights;
    }
    const double share = weakest_share(stencil);
    const double lowest = 0.45 * share, highest = 2;
    std::vector<double> roots(std::size_t(std::ceil(smoothing_steps / std::sqrt(share))));
    for (std::size_t root = 0; root < roots.size(); ++root) {
        const double angle = std::numbers::pi * (double(root) + 0.5) / double(roots.size());
        roots[root] = (highest + lowest) / 2 + (highest - lowest) / 2 * std::cos(angle);
    }
    for (const double root : in_leja_order(roots)) weights.push_back(float(1 / root));
    return weights;
}

}  // namespace poisson_gravity::detail
