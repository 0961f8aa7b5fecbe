// The words that stand for settings in flags, files and reports.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <string>
#include <string_view>

#include "poisson_gravity/options.hpp"
#include "problems/batch_data.hpp"
#include "problems/hierarchy_problem.hpp"

namespace poisson_gravity::app {

template <class Enum>
struct Named {
    Enum value;
    std::string_view name;
};

// A value's first name is the one that is written; later ones are only read.
template <class Enum>
inline constexpr std::array<Named<Enum>, 0> names{};

template <>
inline constexpr auto names<Backend> = std::to_array<Named<Backend>>({{Backend::cpu, "cpu"},
                                                                      {Backend::gpu, "gpu"}});
template <>
inline constexpr auto names<Scheme> = std::to_array<Named<Scheme>>({{Scheme::sor, "sor"},
                                                                    {Scheme::mg, "mg"},
                                                                    {Scheme::direct, "direct"},
                                                                    {Scheme::composite,
                                                                     "composite"}});
template <>
inline constexpr auto names<Method> =
    std::to_array<Named<Method>>({{Method::patch, "patch"}, {Method::composite, "composite"}});
template <>
inline constexpr auto names<GravityFace> =
    std::to_array<Named<GravityFace>>({{GravityFace::periodic, "periodic"},
                                       {GravityFace::open, "open"},
                                       {GravityFace::mirror, "mirror"},
                                       {GravityFace::dirichlet, "dirichlet"}});
template <>
inline constexpr auto names<Boundary> =
    std::to_array<Named<Boundary>>({{Boundary::periodic, "periodic"},
                                    {Boundary::outflow, "outflow"},
                                    {Boundary::reflecting, "reflecting"},
                                    {Boundary::diode, "diode"},
                                    {Boundary::vacuum, "vacuum"}});
template <>
inline constexpr auto names<Deposit> = std::to_array<Named<Deposit>>({{Deposit::ngp, "ngp"},
                                                                      {Deposit::cic, "cic"},
                                                                      {Deposit::tsc, "tsc"}});
template <>
inline constexpr auto names<SolveStatus> =
    std::to_array<Named<SolveStatus>>({{SolveStatus::converged, "converged"},
                                       {SolveStatus::cycle_limit, "cycle_limit"},
                                       {SolveStatus::not_finite, "not_finite"},
                                       {SolveStatus::diverged, "diverged"},
                                       {SolveStatus::bad_particle, "bad_particle"}});
template <>
inline constexpr auto names<Interpolation> =
    std::to_array<Named<Interpolation>>({{Interpolation::cquad, "cquad"},
                                         {Interpolation::quad, "quad"},
                                         {Interpolation::cquad, "4"},
                                         {Interpolation::quad, "5"}});
template <>
inline constexpr auto names<Kernel> = std::to_array<Named<Kernel>>({{Kernel::shared, "shared"},
                                                                    {Kernel::registers,
                                                                     "registers"},
                                                                    {Kernel::global, "global"},
                                                                    {Kernel::automatic, "auto"}});
template <>
inline constexpr auto names<Precision> = std::to_array<Named<Precision>>(
    {{Precision::float32, "single"}, {Precision::float64, "double"}});
template <>
inline constexpr auto names<Problem> = std::to_array<Named<Problem>>(
    {{Problem::power_law, "power-law"}, {Problem::clumps, "clumps"}, {Problem::nested, "nested"}});

template <class Enum>
std::string name_of(Enum value) {
    for (const Named<Enum>& named : names<Enum>)
        if (named.value == value) return std::string(named.name);
    return "unknown";
}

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
        if (!list.empty()) list += &named == &names<Enum>.back() ? " or " : ", ";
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
