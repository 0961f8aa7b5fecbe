#pragma once

#include "program/hierarchy/solution.hpp"
#include "program/measure/findings.hpp"
#include "program/measure/harness.hpp"

namespace poisson_gravity::app {

HierarchyConfig plan_config(const Options& options, const HierarchyProblem& problem, Scheme scheme,
                            const Execution& execution);

// Times the result's scheme on its backend, and fills in its plan and its times. Either backend is
// timed twice: with the arrays in place for the potential and the acceleration, and from host to
// host for the potential alone. `density` has the machine's host placement. It and the solution are
// the rank's own, and the result is the whole job's.
template <class Real>
Solution<Real> time_hierarchy(const Harness& harness, const HierarchyInput& input,
                              const Array<Real>& density, Result& result);

}  // namespace poisson_gravity::app
