// A number that tells settings apart.
#pragma once

#include <array>
#include <functional>
#include <ranges>

#include "detail/atomics.hpp"

namespace poisson_gravity::detail {

template <class Value>
Word fingerprint(const Value& value) {
    if constexpr (requires { value.has_value(); }) {
        return value ? 1 + fingerprint(*value) : 0;
    } else if constexpr (std::ranges::range<Value>) {
        Word mixed = 0;
        for (const auto& element : value) mixed = mixed * 1000003 + fingerprint(element);
        return mixed;
    } else {
        return std::hash<Value>()(value);
    }
}

template <class... Values>
Word fingerprint_of_all(const Values&... values) {
    return fingerprint(std::array{fingerprint(values)...});
}

}  // namespace poisson_gravity::detail
