// Checks of the caller's values. They build a message only on failure, so solving allocates
// nothing.
#pragma once

#include <sstream>

#include "poisson_gravity/error.hpp"

namespace poisson_gravity::detail {

template <class... Parts>
std::string text_of(const Parts&... parts) {
    std::ostringstream text;
    (text << ... << parts);
    return text.str();
}

template <class... Parts>
[[noreturn]] void fail(ErrorKind kind, const Parts&... parts) {
    throw Error(kind, text_of(parts...));
}

template <class... Parts>
void require(bool holds, const Parts&... parts) {
    if (!holds) fail(ErrorKind::invalid_argument, parts...);
}

template <class Number>
void require_within(const char* name, Number value, Number least, Number most) {
    require(least <= value && value <= most, name, " is ", value, "; allowed: ", least, " to ",
            most);
}

// For messages about memory; rounds up.
constexpr std::size_t megabytes(std::size_t bytes) { return (bytes + (1 << 20) - 1) >> 20; }

}  // namespace poisson_gravity::detail
