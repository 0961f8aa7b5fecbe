// The report's rows for the ranks of an MPI job.
#pragma once

#include <cstddef>
#include <string>

#include "program/measure/findings.hpp"

namespace poisson_gravity::app {

// Every rank calls it, once the report holds the results.
void list_ranks(const Communicator& ranks, std::size_t own_patches, Report& report);

// Marks the ranks that took over a quarter longer per patch than the median rank, with any scheme.
void mark_slow_ranks(Report& report);

std::string rank_table(const Report& report);

}  // namespace poisson_gravity::app
