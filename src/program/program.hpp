#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "problems/communicator.hpp"
#include "program/cli/exit_code.hpp"

namespace poisson_gravity::app {

// The whole program. `arguments` leaves out its name. Only the first rank prints and writes files;
// every rank returns the same exit code.
int run_program(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err,
                const Communicator& ranks = Communicator());

}  // namespace poisson_gravity::app
