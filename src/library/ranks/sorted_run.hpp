// std::ranges::equal_range, whose result Clang 14 cannot compile with GCC's library.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace poisson_gravity::detail {

template <class T, class Key, class KeyOf>
std::span<const T> run_of(const std::vector<T>& sorted, Key key, KeyOf key_of) {
    return {std::ranges::lower_bound(sorted, key, {}, key_of),
            std::ranges::upper_bound(sorted, key, {}, key_of)};
}

}  // namespace poisson_gravity::detail
