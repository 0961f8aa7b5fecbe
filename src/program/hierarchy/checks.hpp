// Judges a hierarchy's solution, level by level. Every rank gives its own part, and gets the
// verdict on all.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "program/hierarchy/agreement.hpp"
#include "program/hierarchy/input.hpp"
#include "program/hierarchy/solution.hpp"
#include "program/measure/checks.hpp"

namespace poisson_gravity::app {

// What there is to compare with; each may be empty or null.
template <class Real>
struct HierarchyReferences {
    std::span<const Real> density;  // the composite solve needs it
    std::span<const Real> stored;   // the input's own potential
    const Solution<Real>* cpu = nullptr;
    const Solution<Real>* first = nullptr;  // of the same method
    std::string first_name;
    const Solution<Real>* composite = nullptr;
};

// Fills in the counts and errors of the result and of its levels, and adds a failure for each check
// that fails. Returns whether the solution is sound: converged and finite.
template <class Real>
bool check_solution(const Options& options, const HierarchyInput& input,
                    const Solution<Real>& solution, const HierarchyReferences<Real>& references,
                    Result& result);

// The larger of the potential's difference and the acceleration's, over the largest potential of
// that level or a coarser one. The acceleration's is taken times the cell size, since round-off in
// the potential is what limits it.
template <class Real>
LevelErrors solution_difference(const Share& share, const Solution<Real>& solution,
                                const Solution<Real>& reference);

template <class Real>
bool is_finite(const Solution<Real>& solution, const Communicator& ranks = alone);

// Adds a failure that names the level furthest above its bound, if any is.
void check_levels(Result& result, Check check, const std::string& what, const LevelErrors& errors,
                  const LevelErrors& bounds);

}  // namespace poisson_gravity::app
