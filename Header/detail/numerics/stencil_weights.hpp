// Cells need not be cubes. The equation is scaled by the square of the least width, so the second
// difference along each axis has a weight of at most 1.
#pragma once

#include <array>
#include <cmath>

#include "detail/portability.hpp"

namespace poisson_gravity::detail {

using Vector3 = std::array<double, 3>;

inline constexpr Vector3 cubic_weights{1, 1, 1};

PG_INLINE double least_of(const Vector3& v) { return std::fmin(v[0], std::fmin(v[1], v[2])); }

// The least width over each one.
inline Vector3 shortness(const Vector3& widths) {
    const double least = least_of(widths);
    return {least / widths[0], least / widths[1], least / widths[2]};
}

inline Vector3 stencil_weights(const Vector3& widths) {
    const auto [x, y, z] = shortness(widths);
    return {x * x, y * y, z * z};
}

// Widths that were meant to be equal often differ by their round-off, which no smoother minds.
inline bool is_nearly_cubic(const Vector3& weights) { return least_of(weights) > 0.99; }

// The weakest axis's weight over the mean weight.
inline double weakest_share(const Vector3& weights) {
    return 3 * least_of(weights) / (weights[0] + weights[1] + weights[2]);
}

}  // namespace poisson_gravity::detail
