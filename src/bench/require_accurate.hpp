#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace poisson_gravity::bench {

// NaN fails too.
inline void require_accurate(double error, double bound) {
    if (!(error <= bound))
        throw std::runtime_error(fmt::format("the error is {:.2g}; allowed: {:.2g}", error, bound));
}

}  // namespace poisson_gravity::bench
