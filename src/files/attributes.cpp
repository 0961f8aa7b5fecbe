#include "files/attributes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace poisson_gravity::app {

int read_version(const hdf5::File& file, int newest) {
    const double version = file.number_attribute("format_version").value_or(1);
    if (version != std::floor(version) || version < 1 || version > newest)
        file.fail(fmt::format("format_version is {}, and this program reads {}{}", version,
                              newest > 1 ? fmt::format("versions 1 to {}", newest) : "version 1",
                              version > newest ? "; use a newer release" : ""));
    return static_cast<int>(version);
}

double finite_attribute(const hdf5::File& file, const std::string& name,
                        std::optional<double> fallback) {
    const double value = required(file, name, file.number_attribute(name), fallback);
    if (!std::isfinite(value)) file.fail(fmt::format("{} is {}, and must be finite", name, value));
    return value;
}

double positive_attribute(const hdf5::File& file, const std::string& name,
                          std::optional<double> fallback) {
    const double value = finite_attribute(file, name, fallback);
    if (value <= 0) file.fail(fmt::format("{} is {}, and must be positive", name, value));
    return value;
}

int whole_attribute(const hdf5::File& file, const std::string& name,
                    std::initializer_list<int> allowed, std::optional<double> fallback) {
    const double value = required(file, name, file.number_attribute(name), fallback);
    if (std::find(allowed.begin(), allowed.end(), value) == allowed.end())
        file.fail(fmt::format("{} is {}, and must be one of {}", name, value,
                              fmt::join(allowed.begin(), allowed.end(), ", ")));
    return static_cast<int>(value);
}

Precision precision_of_type(const hdf5::Dataset& dataset) {
    return dataset.is_single_precision() ? Precision::float32 : Precision::float64;
}

Precision precision_of_potential(const hdf5::Dataset& potential) {
    const Precision of_type = precision_of_type(potential);
    return std::min(of_type, named_attribute<Precision>(potential, "precision", of_type));
}

void mark_precision(const hdf5::Dataset& potential, Precision solved) {
    if (solved < precision_of_type(potential))
        potential.set_attribute("precision", name_of(solved));
}

}  // namespace poisson_gravity::app
