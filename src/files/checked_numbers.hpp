// Reads a dataset as doubles, so that a fraction is seen and not cut off, and checks each value.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "files/hdf5.hpp"
#include "problems/batch_data.hpp"

namespace poisson_gravity::app {

// Reads these rows, or else all. A value that is not allowed(value, column) is refused, with the
// number of its row, which is a `row_name`.
template <class Allowed>
std::vector<double> read_checked(const hdf5::File& file, const std::string& path,
                                 const hdf5::Shape& shape, const char* row_name,
                                 const std::string& rule, const Allowed& allowed,
                                 std::optional<PatchRange> rows = std::nullopt) {
    const hdf5::Dataset dataset = file.dataset(path);
    dataset.require_squeezed_shape(shape);
    const std::size_t columns = shape.size() > 1 ? shape.back() : 1;
    const auto [first, count] = rows.value_or(PatchRange{0, shape.front()});
    std::vector<double> values(count * columns);
    dataset.read_rows_of(shape, first, count, values.data());
    for (std::size_t at = 0; at < values.size(); ++at)
        if (!std::isfinite(values[at]) || !allowed(values[at], at % columns))
            file.fail(fmt::format("{} holds {} for {} {}, and must hold {}", path, values[at],
                                  row_name, first + at / columns, rule));
    return values;
}

inline std::vector<double> read_finite(const hdf5::File& file, const std::string& path,
                                       const hdf5::Shape& shape, const char* row_name,
                                       std::optional<PatchRange> rows = std::nullopt) {
    return read_checked(
        file, path, shape, row_name, "finite numbers", [](double, std::size_t) { return true; },
        rows);
}

inline std::vector<double> read_whole(const hdf5::File& file, const std::string& path,
                                      const hdf5::Shape& shape, const char* row_name,
                                      std::int64_t least, std::int64_t most) {
    return read_checked(file, path, shape, row_name,
                        fmt::format("whole numbers from {} to {}", least, most),
                        [=](double value, std::size_t) {
                            return value == std::floor(value) && value >= least && value <= most;
                        });
}

}  // namespace poisson_gravity::app
