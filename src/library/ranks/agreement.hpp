// Holds the ranks of a plan to the same settings. Different ones would give a wrong answer, or
// leave a rank waiting.
#pragma once

#include "detail/methods/submission.hpp"
#include "detail/ranks/ranks.hpp"

namespace poisson_gravity::detail {

void require_same_plan(Ranks& ranks, const Hierarchy& own, const HierarchyConfig& config,
                       std::size_t value_bytes);

// `kind` tells patches from boxes.
void require_same_regrid(Ranks& ranks, std::size_t first, std::size_t levels, std::size_t kind);

// Gives the job every optional field that the other ranks have, if that has no values here. A
// failure then reaches every rank or none, or else some would go on alone.
template <class Real>
void agree_on(Submission<Real>& job, Ranks& ranks, const GravityFaces& faces);

}  // namespace poisson_gravity::detail
