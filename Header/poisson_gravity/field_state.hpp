#pragma once

#include "poisson_gravity/standard.hpp"
#ifdef POISSON_GRAVITY_HAS_CXX17

#include <cstdint>
#include <optional>

#include "poisson_gravity/array.hpp"

namespace poisson_gravity {

namespace detail {
struct StateAccess;
}

// What a range of levels takes from the root: the mean density and the potential on open faces.
// It also tells a warm start which patches are new to its field. Hold one for each field. A solve
// that includes the root fills it, and a range above the root reads it. It outlasts regrids and
// plans, and serves any plan of the same box, method and device.
class FieldState {
    friend detail::StateAccess;

    Array<double> values_;  // with the side that computes
    std::optional<int> gpu_;
    std::uint64_t plan_ = 0;  // a fingerprint of those that it serves; 0 until it is filled
};

}  // namespace poisson_gravity
#endif
