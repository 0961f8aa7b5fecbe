#include "program/hierarchy/analytic_checks.hpp"

#include <algorithm>
#include <vector>

#include "problems/nested.hpp"
#include "program/hierarchy/composite_checks.hpp"

namespace poisson_gravity::app {
namespace {

// What the solver may leave in the potential, as a share of the largest.
double solver_error(const Options& options, Scheme scheme, const HierarchyInput& input) {
    const Precision precision = input.precision;
    // A solve that stops at the mesh's error must meet the bounds of that alone.
    if (scheme == Scheme::composite)
        return options.stops_at_mesh() ? 0 : composite_accuracy(options, precision);
    const double side = input.problem.hierarchy.geometry().solve_side();
    return std::max(agreement_bound(precision),
                    scheme == Scheme::mg ? options.tolerance.value_or(0) * side * side / 4 : 0);
}

}  // namespace

template <class Real>
void check_analytic(const Options& options, const HierarchyInput& input,
                    const Solution<Real>& solution, const Leaves* leaves, bool sound,
                    Result& result) {
    const Hierarchy& hierarchy = input.problem.hierarchy;
    const double of_solver = solver_error(options, result.scheme, input);
    const std::vector<NestedBound> of_grid = nested_bounds(hierarchy, leaves);
    // A level without leaves keeps an error of 0.
    LevelErrors potential(result.levels.size());
    LevelErrors acceleration = potential;
    LevelErrors potential_bounds(result.levels.size(), 1);
    LevelErrors acceleration_bounds = potential_bounds;
    double sum = 0;
    std::size_t patches = 0;
    double strongest = 0;
    for (std::size_t level = 0; level < result.levels.size(); ++level) {
        const NestedError error = nested_error(input.share, level, solution.potential.span(),
                                               solution.acceleration.span(), leaves);
        if (error.patches == 0) continue;
        result.levels[level].analytic_mean_error = error.potential_mean;
        result.levels[level].analytic_max_error = error.potential_max;
        result.levels[level].analytic_acceleration_error = error.acceleration_rms;
        result.analytic_max_error =
            worse(result.analytic_max_error.value_or(0), error.potential_max);
        sum += error.potential_mean * error.patches;
        patches += error.patches;

        // Deep in a core the pull fades, but not the error that it has from the coarser levels.
        strongest = std::max(strongest, error.analytic_rms);
        const double noise = of_solver * nested_deepest_potential() / cell_size(hierarchy, level);
        potential[level] = error.potential_max;
        potential_bounds[level] = of_grid[level].potential + of_solver;
        acceleration[level] = error.acceleration_rms;
        acceleration_bounds[level] =
            (of_grid[level].acceleration * strongest + noise) / error.analytic_rms;
    }
    result.analytic_mean_error = sum / patches;
    if (!sound) return;
    check_levels(result, Check::analytic, "the analytic error", potential, potential_bounds);
    check_levels(result, Check::analytic, "the acceleration's analytic error", acceleration,
                 acceleration_bounds);
}

template void check_analytic(const Options&, const HierarchyInput&, const Solution<float>&,
                             const Leaves*, bool, Result&);
template void check_analytic(const Options&, const HierarchyInput&, const Solution<double>&,
                             const Leaves*, bool, Result&);

}  // namespace poisson_gravity::app
