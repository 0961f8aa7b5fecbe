// Holds a composite solve against the oracle.
#pragma once

#include <span>

#include "support/assertions.hpp"
#include "support/composite/clouds.hpp"
#include "support/composite/oracle.hpp"
#include "support/composite/scenes.hpp"

namespace poisson_gravity::test {

// The promised max|potential - exact| / max|potential| at the default tolerance.
template <class Real>
inline constexpr double accuracy = sizeof(Real) == sizeof(float) ? 1e-5 : 1e-9;

// Both are NaN if any value is.
double largest(std::span<const double> values);
double relative_error(std::span<const double> found, std::span<const double> expected);

// Of each leaf, over the largest source. The scene needs no margins.
std::vector<double> relative_residual(const Scene& scene, const Solution& solution);

// It converged in time, its leaves satisfy the equation, and all other outputs follow from them.
template <class Real>
AssertionResult solves(const Scene& scene, const Solution& solution);

// The promised max|acceleration - exact| / max|acceleration| on each level.
template <class Real>
inline constexpr double force_accuracy = sizeof(Real) == sizeof(float) ? 3e-4 : 1e-7;

// A solve to round-off, which the oracle vouches for.
Solution exact_solution(Scene scene);

// On the levels from `first` on, the potential, the force and each of its components are within
// their promised bounds.
template <class Real>
AssertionResult is_accurate(const Scene& scene, const Solution& found, const Solution& exact,
                            int first = 0);

// In both precisions, which must agree too.
void expect_solved(const Scene& scene);
// Both precisions are solved, and accurate too.
void expect_accurate(const Scene& scene);

}  // namespace poisson_gravity::test
