// The words that stand for the library's settings in flags, files, reports and Python.
#pragma once

#include "poisson_gravity/standard.hpp"
#ifdef POISSON_GRAVITY_HAS_CXX17

#include <array>
#include <string>
#include <string_view>

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity {

template <class Enum>
struct Named {
    Enum value;
    std::string_view name;
};

// A value's first name is the one that is written; later ones are only read.
template <class Enum>
inline constexpr std::array<Named<Enum>, 0> names{};

template <>
inline constexpr Named<Backend> names<Backend>[] {
    {Backend::cpu, "cpu"}, { Backend::gpu, "gpu" }
};
template <>
inline constexpr Named<Memory> names<Memory>[] {
    {Memory::host, "host"}, { Memory::device, "device" }
};
template <>
inline constexpr Named<Operation> names<Operation>[] {
    {Operation::solve, "solve"}, { Operation::solve_and_kick, "solve_and_kick" }
};
template <>
inline constexpr Named<Scheme> names<Scheme>[] {
    {Scheme::sor, "sor"}, {Scheme::mg, "mg"}, {Scheme::direct, "direct"}, {
        Scheme::composite, "composite"
    }
};
template <>
inline constexpr Named<GravityFace> names<GravityFace>[] {
    {GravityFace::periodic, "periodic"}, {GravityFace::open, "open"},
        {GravityFace::mirror, "mirror"}, {
        GravityFace::dirichlet, "dirichlet"
    }
};
template <>
inline constexpr Named<Boundary> names<Boundary>[] {
    {Boundary::periodic, "periodic"}, {Boundary::outflow, "outflow"},
        {Boundary::reflecting, "reflecting"}, {Boundary::diode, "diode"}, {
        Boundary::vacuum, "vacuum"
    }
};
template <>
inline constexpr Named<Deposit> names<Deposit>[] {
    {Deposit::ngp, "ngp"}, {Deposit::cic, "cic"}, { Deposit::tsc, "tsc" }
};
template <>
inline constexpr Named<Discretisation> names<Discretisation>[] {
    {Discretisation::polished, "polished"}, { Discretisation::amrex, "amrex" }
};
template <>
inline constexpr Named<SolveStatus> names<SolveStatus>[] {
    {SolveStatus::converged, "converged"}, {SolveStatus::cycle_limit, "cycle_limit"},
        {SolveStatus::not_finite, "not_finite"}, {SolveStatus::diverged, "diverged"},
        {SolveStatus::bad_particle, "bad_particle"}, {
        SolveStatus::imprecise, "imprecise"
    }
};
template <>
inline constexpr Named<Interpolation> names<Interpolation>[] {
    {Interpolation::cquad, "cquad"}, {Interpolation::quad, "quad"}, {Interpolation::cquad, "4"}, {
        Interpolation::quad, "5"
    }
};
template <>
inline constexpr Named<Gradient> names<Gradient>[] {
    {Gradient::three_point, "three_point"}, { Gradient::five_point, "five_point" }
};
template <>
inline constexpr Named<Kernel> names<Kernel>[] {
    {Kernel::shared, "shared"}, {Kernel::registers, "registers"}, {Kernel::global, "global"},
        {Kernel::automatic, "auto"}, {
        Kernel::automatic, "automatic"
    }
};

template <class Enum>
std::string name_of(Enum value) {
    for (const Named<Enum>& named : names<Enum>)
        if (named.value == value) return std::string(named.name);
    return "unknown";
}

}  // namespace poisson_gravity
#endif
