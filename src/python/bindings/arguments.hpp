// The keyword arguments of a call from Python. Every error names the argument at fault.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "poisson_gravity/names.hpp"

namespace poisson_gravity::python {

namespace nb = nanobind;

// A packed array on the host, with any number of rows of this shape.
template <class Value, std::int64_t... Shape>
using Table = nb::ndarray<Value, nb::shape<-1, Shape...>, nb::c_contig, nb::device::cpu>;

class Arguments {
public:
    explicit Arguments(nb::dict given) : given_(std::move(given)) {}

    nb::object take(const char* name);  // None if it is absent
    void require_all_taken() const;

    // These leave the target alone if the argument is absent.
    template <class T>
    void read(const char* name, T& target) {
        if (!given_.contains(name)) return;
        const nb::object value = take(name);
        if (!nb::try_cast(value, target)) wrong_type(name, value, kind(target));
    }

    void read_finite(const char* name, double& target);
    void read_composite_tolerance(std::optional<double>& target);  // a number, or "mesh"

    template <class Enum>
    void choose(const char* name, Enum& target) {
        if (given_.contains(name)) target = meaning<Enum>(name, take(name));
    }

    // From a sequence of six, or None.
    template <class Enum>
    void choose_faces(const char* name, std::array<Enum, 6>& target) {
        const nb::object value = take(name);
        if (value.is_none()) return;
        for (int face = 0; face < 6; ++face) target[face] = meaning<Enum>(name, value[face]);
    }

private:
    template <class T>
    static const char* kind(const std::optional<T>&) {
        return kind(T{});
    }
    template <class T>
    static const char* kind(const std::vector<T>&) {
        return std::is_integral_v<T> ? "a sequence of integers" : "a sequence of numbers";
    }
    template <class T>
    static const char* kind(const std::array<T, 3>&) {
        return std::is_integral_v<T> ? "three integers" : "three numbers";
    }
    template <class T>
    static const char* kind(const T&) {
        if (std::is_same_v<T, bool>) return "True or False";
        if (std::is_floating_point_v<T>) return "a number";
        return std::is_signed_v<T> ? "an integer of 32 bits" : "an integer, at least 0";
    }

    template <class Enum>
    static Enum meaning(const char* name, nb::handle value) {
        std::string allowed;
        for (const auto& [meant, word] : names<Enum>) {
            if (word == nb::str(value).c_str()) return meant;
            if (word == name_of(meant)) allowed.append(allowed.empty() ? "" : ", ").append(word);
        }
        throw nb::value_error(refusal(name, value, allowed).c_str());
    }

    static std::string refusal(const char* name, nb::handle value, const std::string& allowed);
    [[noreturn]] static void wrong_type(const char* name, nb::handle value, const char* allowed);

    nb::dict given_;
};

Execution read_execution(Arguments& arguments);
Gradient read_gradient(Arguments& arguments);
SolverOptions read_solver_options(Arguments& arguments);
GravityFaces read_gravity_faces(Arguments& arguments);

}  // namespace poisson_gravity::python
