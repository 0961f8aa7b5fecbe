// Judges a batch's solution. The formulas here are deliberately not those of the library, so that
// a fault there cannot vouch for itself.
#pragma once

#include <cstddef>
#include <optional>

#include "files/batch_file.hpp"
#include "problems/analytic_problem.hpp"
#include "problems/communicator.hpp"
#include "program/batch/solution.hpp"
#include "program/measure/findings.hpp"

namespace poisson_gravity::app {

// What there is to compare with; each may be null.
template <class Real>
struct References {
    const AnalyticProblem* analytic = nullptr;
    const Expected* expected = nullptr;
    const Solution<Real>* cpu = nullptr;
};

// The largest error that the scheme may have, relative to a patch's largest potential.
double accuracy_bound(const SolverOptions& solver, PatchGeometry geometry, Precision precision);

// Fills in the result's counts and errors over the patches of all ranks, and adds a failure for
// each check that fails.
template <class Real>
void check_solution(const BatchData<Real>& data, const Solution<Real>& solution,
                    const References<Real>& references, double bound, const Communicator& ranks,
                    Result& result);

}  // namespace poisson_gravity::app
