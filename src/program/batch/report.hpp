// The parts of the report that are particular to batches.
#pragma once

#include "program/batch/source.hpp"
#include "program/measure/findings.hpp"

namespace poisson_gravity::app {

// Sets the report's settings, heading and tables, once it holds the results.
void describe_batch(const Options& options, const BatchSource& source, Report& report);

}  // namespace poisson_gravity::app
