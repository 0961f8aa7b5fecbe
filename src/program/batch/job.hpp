#pragma once

#include "problems/communicator.hpp"
#include "program/cli/options.hpp"
#include "program/cli/outputs.hpp"
#include "program/measure/findings.hpp"

namespace poisson_gravity::app {

// Makes or reads this rank's part of the batch, then times, checks and dumps each scheme.
Report run_batch(const Options& options, const Communicator& ranks, Outputs& outputs);

}  // namespace poisson_gravity::app
