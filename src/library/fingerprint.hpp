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

// Sums and remainders of these tell the values apart too. It is the last step of SplitMix64.
inline Word scrambled(Word word) {
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

struct CoordHash {
    std::size_t operator()(const std::array<std::int64_t, 3>& coord) const noexcept {
        return fingerprint(coord);
    }
};

template <class... Values>
Word fingerprint_of_all(const Values&... values) {
    return fingerprint(std::array{fingerprint(values)...});
}

}  // namespace poisson_gravity::detail
