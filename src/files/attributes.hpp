// Root attributes as the batch file and the hierarchy file check them.
#pragma once

#include <fmt/format.h>

#include <initializer_list>
#include <optional>
#include <string>

#include "files/hdf5.hpp"
#include "files/names.hpp"

namespace poisson_gravity::app {

// The root attribute format_version, from 1 to `newest`. It is 1 if absent.
int read_version(const hdf5::File& file, int newest);

// An attribute without a fallback is required.
template <class T>
T required(const hdf5::Object& object, const std::string& name, const std::optional<T>& value,
           const std::optional<T>& fallback) {
    if (value) return *value;
    if (!fallback) object.fail(fmt::format("the root attribute {} is missing", name));
    return *fallback;
}

double finite_attribute(const hdf5::File& file, const std::string& name,
                        std::optional<double> fallback = std::nullopt);
double positive_attribute(const hdf5::File& file, const std::string& name,
                          std::optional<double> fallback = std::nullopt);
int whole_attribute(const hdf5::File& file, const std::string& name,
                    std::initializer_list<int> allowed,
                    std::optional<double> fallback = std::nullopt);

template <class Enum>
Enum named_attribute(const hdf5::Object& object, const std::string& name,
                     std::optional<Enum> fallback = std::nullopt) {
    const std::string text = required(object, name, object.text_attribute(name),
                                      fallback ? std::optional(name_of(*fallback)) : std::nullopt);
    const std::optional<Enum> value = from_name<Enum>(text);
    if (!value)
        object.fail(fmt::format("{} is '{}', and must be {}", name, text, all_names<Enum>()));
    return *value;
}

Precision precision_of_type(const hdf5::Dataset& dataset);

// A potential that was solved in single precision gains no digits by being stored in double, so it
// is marked.
Precision precision_of_potential(const hdf5::Dataset& potential);
void mark_precision(const hdf5::Dataset& potential, Precision solved);

}  // namespace poisson_gravity::app
