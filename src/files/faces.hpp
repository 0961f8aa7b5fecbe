// The faces of the domain as text, in flags, files and reports.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::app {

inline constexpr std::array face_names{"x_low", "x_high", "y_low", "y_high", "z_low", "z_high"};

// One kind or six, in any letter case, between blanks or commas. Kind is GravityFace or Boundary.
// Throws Error (invalid_argument) with the cause, to which the caller adds where the text stood.
template <class Kind>
std::array<Kind, 6> parse_faces(std::string_view text);

// One word if all six are alike.
template <class Kind>
std::string faces_text(const std::array<Kind, 6>& faces);

}  // namespace poisson_gravity::app
