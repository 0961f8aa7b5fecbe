#pragma once

#include "program/communicator.hpp"
#include "program/options.hpp"
#include "program/outputs.hpp"
#include "program/report.hpp"

namespace poisson_gravity::app {

// Makes or reads this rank's part of the batch, then times, checks and dumps each scheme.
Report run_batch(const Options& options, const Communicator& ranks, Outputs& outputs);

}  // namespace poisson_gravity::app
