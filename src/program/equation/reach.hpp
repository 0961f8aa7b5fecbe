#pragma once

#include <cstddef>
#include <vector>

#include "problems/leaves.hpp"

namespace poisson_gravity::app {

// The other ranks' patches that the derivatives of this rank's leaves can read, with repeats.
std::vector<std::size_t> foreign_patches_in_reach(const Leaves& leaves);

}  // namespace poisson_gravity::app
