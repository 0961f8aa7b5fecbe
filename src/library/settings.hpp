// Checks of the settings that batches and hierarchies share. They throw Error (invalid_argument).
#pragma once

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::detail {

void validate_patch_size(int cells);
void validate_gradient(Gradient gradient);
void validate_deposit(Deposit deposit);

// These two return their argument with its defaults filled in.
SolverOptions checked_options(SolverOptions options, Scheme automatic);
Execution checked_execution(Execution execution);

}  // namespace poisson_gravity::detail
