// The arrays of a field's state, which lie on a GPU if one is named.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "detail/device_calls.hpp"
#include "poisson_gravity/array.hpp"

namespace poisson_gravity::detail {

// A solve that is only captured leaves them until it is replayed.
inline Array<double> nans(std::size_t size, std::optional<int> gpu) {
    Array<double> values(size, gpu ? Placement::device : Placement::pageable, gpu.value_or(0));
    if (gpu)
        fill_with_nan(values.data(), size * sizeof(double), *gpu);
    else
        std::ranges::fill(values.span(), std::numeric_limits<double>::quiet_NaN());
    return values;
}

inline void copy_values(double* to, const double* from, std::size_t size, std::optional<int> gpu) {
    if (gpu && size > 0)
        copy_with_device(to, from, size, *gpu);
    else
        std::copy_n(from, size, to);
}

// From the host, or from the same GPU.
inline Array<double> placed(const auto& from, std::optional<int> gpu) {
    Array<double> values = nans(from.size(), gpu);
    copy_values(values.data(), from.data(), from.size(), gpu);
    return values;
}

inline std::vector<double> on_host(const Array<double>& from, std::optional<int> gpu) {
    std::vector<double> values(from.size());
    copy_values(values.data(), from.data(), from.size(), gpu);
    return values;
}

}  // namespace poisson_gravity::detail
