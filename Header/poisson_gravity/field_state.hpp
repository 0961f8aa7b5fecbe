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

// What a solve keeps of one field: the mean density, the potential on open faces and in cells that
// the solver has added, and which cells a regrid has brought since. A solve that includes the root
// fills it, and a range above the root or a warm start reads it. It outlasts regrids and plans, and
// serves any plan of the same domain, method and device.
class FieldState {
    friend detail::StateAccess;

    Array<double> values_;  // with the side that computes
    std::optional<int> gpu_;
    std::uint64_t plan_ = 0;   // a fingerprint of those that it serves; 0 until it is filled
    Array<double> detail_;     // of the added cells
    std::uint32_t cover_ = 0;  // the mesh that detail_ belongs to
};

}  // namespace poisson_gravity
#endif
