// A caller's mesh in its own terms: boxes of cells, each with its own memory.
#pragma once

#include "poisson_gravity/standard.hpp"
#ifdef POISSON_GRAVITY_HAS_CXX17

#include <array>
#include <cstdint>

#include "poisson_gravity/strides.hpp"

namespace poisson_gravity {

// A cell (x, y, z), counted in cells of its own level from the domain's low corner.
using Corner = std::array<std::int64_t, 3>;

// The cells from `first` up to, and without, `end`.
struct Box {
    Corner first;
    Corner end;
};

// Where one field of a box lies. Strides that are all zero mean [component][z][y][x] without gaps
// or ghost cells. Strides::patch is not read.
template <class Value>
struct BoxView {
    Value* first = nullptr;  // own cell; null if the field is absent
    Strides strides{};
};

// The fields of one box. Each that is optional is given for all boxes of a solve or for none.
template <class Real>
struct BoxFields {
    BoxView<const Real> density;
    BoxView<Real> potential;
    BoxView<Real> acceleration{};  // three components; it and the rest are optional
    // The derivative through the lower face of each cell, along x, y and z. Each is one longer than
    // the box along its own axis.
    std::array<BoxView<Real>, 3> face_gradient{};
    BoxView<Real> residual{};  // the source minus the Laplacian of the potential
    BoxView<const Real> earlier_potential{};
    // Only its ghost cells beyond dirichlet faces are read. Each holds the potential on the face,
    // and it may be the view of the potential itself.
    BoxView<const Real> wall_values{};
};

}  // namespace poisson_gravity
#endif
