#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::detail {

// The patches' numbers in their order along a Hilbert curve through a domain, whose longest side
// has this many cells. Any run of them lies close together.
std::vector<std::size_t> along_curve(std::span<const Corner> corners, std::int64_t longest_side);

}  // namespace poisson_gravity::detail
