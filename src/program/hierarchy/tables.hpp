// The tables of a hierarchy's report, and the figures that they share with the JSON report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "program/measure/findings.hpp"

namespace poisson_gravity::app {

// Empty without refined levels, and for the composite solve.
std::optional<double> refined_ns_per_patch(const Result& result);

// Of the rank with the most patches, at the bandwidth that this run measured.
double density_upload_seconds(const Result& result, Precision precision, const Report& report);

std::string hierarchy_tables(const std::vector<Scheme>& schemes, Precision precision,
                             const Report& report);

}  // namespace poisson_gravity::app
