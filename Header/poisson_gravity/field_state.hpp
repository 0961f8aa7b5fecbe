#pragma once

#include "poisson_gravity/standard.hpp"
#ifdef POISSON_GRAVITY_HAS_CXX17

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "poisson_gravity/array.hpp"

namespace poisson_gravity {

namespace detail {
struct StateAccess;

// The potential in the blocks that lie on an open face or beyond it.
struct KeptMargins {
    Array<double> values;
    std::vector<std::array<std::int64_t, 4>> blocks;  // x, y, z and the level of each
    std::uint32_t cover = 0;                          // the mesh that they belong to
    std::uint32_t levels = 0;                         // a bit for each that has values
};
}  // namespace detail

// What a solve keeps of one field: the mean density, the potential in cells that the solver
// has added, within the domain and beyond open faces, and which cells a regrid has brought since. A
// solve that includes the root fills it, and a range above the root or a warm start reads it. It
// outlasts regrids and plans, and serves any plan of the same domain, method and device.
class FieldState {
    friend detail::StateAccess;

    Array<double> values_;  // with the side that computes
    std::optional<int> gpu_;
    std::uint64_t plan_ = 0;   // a fingerprint of those that it serves; 0 until it is filled
    Array<double> detail_;     // of the added cells
    std::uint32_t cover_ = 0;  // the mesh that detail_ belongs to
    detail::KeptMargins margins_;
};

}  // namespace poisson_gravity
#endif
