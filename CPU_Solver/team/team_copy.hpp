#pragma once

#include "detail/host_copy.hpp"
#include "poisson_gravity/options.hpp"

namespace poisson_gravity::cpu {

// It shares large copies among the execution's threads, which start now if its arrays are the
// host's.
detail::CopyOnHost team_copy(const Execution& execution);

}  // namespace poisson_gravity::cpu
