// Runs a whole hierarchy, from a file or built in, with every scheme and backend asked for.
#pragma once

#include "program/cli/options.hpp"
#include "program/cli/outputs.hpp"
#include "program/measure/findings.hpp"

namespace poisson_gravity::app {

// Every rank solves its share. The first writes the dump and the snapshot's copy too.
Report run_hierarchy(const Options& options, Outputs& outputs, const Communicator& ranks = alone);

}  // namespace poisson_gravity::app
