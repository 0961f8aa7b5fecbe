// Holds the ranks of a plan to the same settings. Different ones would give a wrong answer, or
// leave a rank waiting.
#pragma once

#include "detail/ranks/ranks.hpp"

namespace poisson_gravity::detail {

void require_same_plan(Ranks& ranks, const Hierarchy& own, const HierarchyConfig& config,
                       std::size_t value_bytes);

// A failure reaches every rank or none, or else some would go on alone.
bool any_reports_failure(Ranks& ranks, bool reports, const FieldCounts& counts);

void require_same_regrid(Ranks& ranks, std::size_t first, std::size_t levels);

// Returns the fields with every optional array that the other ranks have, if it has no values here.
template <class Real>
HierarchyFields<Real> agreed_fields(Ranks& ranks, HierarchyFields<Real> fields,
                                    const FieldCounts& counts);

}  // namespace poisson_gravity::detail
