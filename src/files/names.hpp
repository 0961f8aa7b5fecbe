// Reads and lists the words that stand for settings, the program's own included.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <string>
#include <string_view>

#include "poisson_gravity/names.hpp"
#include "problems/batch_data.hpp"
#include "problems/hierarchy_problem.hpp"

namespace poisson_gravity {

template <>
inline constexpr Named<app::Method> names<app::Method>[] {
    {app::Method::patch, "patch"}, { app::Method::composite, "composite" }
};
template <>
inline constexpr Named<app::Precision> names<app::Precision>[] {
    {app::Precision::float32, "single"}, { app::Precision::float64, "double" }
};
template <>
inline constexpr Named<app::Problem> names<app::Problem>[] {
    {app::Problem::power_law, "power-law"}, {app::Problem::clumps, "clumps"}, {
        app::Problem::nested, "nested"
    }
};

}  // namespace poisson_gravity

namespace poisson_gravity::app {

inline std::string upper_case(std::string_view text) {
    std::string upper(text);
    std::transform(upper.begin(), upper.end(), upper.begin(),
                   [](unsigned char letter) { return static_cast<char>(std::toupper(letter)); });
    return upper;
}

// "sor on the GPU"
inline std::string describe(Scheme scheme, Backend backend) {
    return fmt::format("{} on the {}", name_of(scheme), upper_case(name_of(backend)));
}

// Where a dump holds a result.
inline std::string results_group(Scheme scheme, Backend backend) {
    return fmt::format("/results/{}/{}/", name_of(scheme), name_of(backend));
}

// In any letter case.
template <class Enum>
std::optional<Enum> from_name(std::string_view name) {
    for (const Named<Enum>& named : names<Enum>)
        if (upper_case(named.name) == upper_case(name)) return named.value;
    return std::nullopt;
}

// "cpu or gpu"
template <class Enum>
std::string all_names() {
    std::string list;
    for (const Named<Enum>& named : names<Enum>) {
        if (!list.empty()) list += &named == std::end(names<Enum>) - 1 ? " or " : ", ";
        list += named.name;
    }
    return list;
}

// "8, 16 or 32"
inline std::string all_patch_sides() {
    const int* const last = patch_sides.end() - 1;
    return fmt::format("{} or {}", fmt::join(patch_sides.begin(), last, ", "), *last);
}

}  // namespace poisson_gravity::app
