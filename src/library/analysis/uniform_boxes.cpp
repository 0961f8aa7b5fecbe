#include "src/library/analysis/uniform_boxes.hpp"

#include <algorithm>

namespace poisson_gravity::detail {
namespace {

// Its derivative along x, y and z is 1/r.
double antiderivative(const Vector3& corner) {
    const double r =
        std::sqrt(corner[0] * corner[0] + corner[1] * corner[1] + corner[2] * corner[2]);
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
        const double x = corner[axis], y = corner[(axis + 1) % 3], z = corner[(axis + 2) % 3];
        if (y * z != 0) sum += y * z * std::asinh(x / std::sqrt(y * y + z * z));
        if (x * r != 0) sum -= x * x / 2 * std::atan(y * z / (x * r));
    }
    return sum;
}

double from_point(const Vector3& offset, const Vector3& widths) {
    double sum = 0;
    for (int number = 0; number < 8; ++number) {
        Vector3 corner{};
        double sign = 1;
        for (int axis = 0; axis < 3; ++axis) {
            const double side = (number >> axis & 1) != 0 ? 1 : -1;
            corner[axis] = offset[axis] + side * widths[axis] / 2;
            sign *= side;
        }
        sum += sign * antiderivative(corner);
    }
    return sum / (widths[0] * widths[1] * widths[2]);
}

// By Gauss's rule of five points over the smaller box, in which the other's potential is smooth.
double from_box(const Vector3& offset, const Vector3& larger, const Vector3& smaller) {
    constexpr std::array nodes{-0.4530899229693320, -0.2692346550528416, 0.0, 0.2692346550528416,
                               0.4530899229693320};
    constexpr std::array weights{0.1184634425280945, 0.2393143352496832, 0.2844444444444444,
                                 0.2393143352496832, 0.1184634425280945};
    double sum = 0;
    for (int point = 0; point < 125; ++point) {
        const int i = point % 5, j = point / 5 % 5, k = point / 25;
        sum += weights[i] * weights[j] * weights[k] *
               from_point({offset[0] + nodes[i] * smaller[0], offset[1] + nodes[j] * smaller[1],
                           offset[2] + nodes[k] * smaller[2]},
                          larger);
    }
    return sum;
}

}  // namespace

double BoxPairs::mean_inverse_distance(const Vector3& offset, const Vector3& widths,
                                       const Vector3& other_widths) {
    const auto& [smaller, larger] = std::minmax(widths, other_widths);
    if (smaller[0] == 0) return from_point(offset, larger);

    constexpr double parts = 1 << 16;
    const double per_length = parts / std::max(std::ranges::max(larger), std::ranges::max(smaller));
    const auto rounded = [&](double length) {
        // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative, and lround is a call
        return std::int32_t(std::fabs(length) * per_length + 0.5);
    };
    Arrangement key{};
    for (int axis = 0; axis < 3; ++axis) {
        key[axis] = rounded(offset[axis]);
        key[3 + axis] = std::max(rounded(larger[axis]), 1);
        key[6 + axis] = rounded(smaller[axis]);
    }
    const auto [entry, is_new] = known_.try_emplace(key);
    // Of the key itself, so that it does not matter which pair comes first.
    const auto part = [&](int first) {
        return Vector3{double(key[first]), double(key[first + 1]), double(key[first + 2])};
    };
    if (is_new) entry->second = from_box(part(0), part(3), part(6));
    return entry->second * per_length;
}

}  // namespace poisson_gravity::detail
