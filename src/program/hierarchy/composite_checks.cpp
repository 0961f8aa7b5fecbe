#include "program/hierarchy/composite_checks.hpp"

#include <fmt/format.h>

#include <cmath>

#include "program/cli/text.hpp"
#include "program/equation/audit.hpp"

namespace poisson_gravity::app {
namespace {

double default_tolerance(Precision precision) {
    return precision == Precision::float32 ? default_composite_tolerance<float>
                                           : default_composite_tolerance<double>;
}

FailedCheck solver_failure(const HierarchyInput& input, const Convergence& convergence) {
    if (convergence.status == SolveStatus::bad_particle)
        return {Check::finiteness,
                fmt::format("particle {} lies outside the domain or is not finite",
                            convergence.particle)};
    const std::string box = input.describe_box(
        first_box(input.problem.hierarchy, convergence.level) + convergence.patch);
    if (convergence.status == SolveStatus::not_finite)
        return {Check::finiteness, "it met a value that is not finite in " + box};
    return {Check::convergence,
            fmt::format("it did not converge: it {} after {} cycle{} with a residual of {}, and is "
                        "furthest off in {}",
                        convergence.status == SolveStatus::diverged ? "diverged"
                                                                    : "stopped at the limit (-m)",
                        convergence.cycles, convergence.cycles == 1 ? "" : "s",
                        format_error(convergence.residual), box)};
}

void check_defects(const HierarchyInput& input, const Audit& audit, Result& result) {
    const auto check = [&](const Defect& defect, const char* what, bool of_particle = false) {
        if (defect.excess <= 1) return;
        result.failures.push_back(
            {Check::residual, fmt::format("{} is {:.3g} times its bound {}", what, defect.excess,
                                          of_particle ? fmt::format("for particle {}", defect.where)
                                                      : "in " + input.describe_box(defect.where))});
    };
    check(audit.leaves, "the residual");
    check(audit.averages, "the residual's average over a covered cell");
    check(audit.continuity, "a face gradient's difference from that on the face's other side");
    check(audit.gradients, "a face gradient's difference from the potential's");
    check(audit.acceleration, "the acceleration's difference from the potential's gradient");
    check(audit.polish, "the polished acceleration's difference from the potential's gradient");
    check(audit.curl, "the polished acceleration's curl");
    check(audit.covered, "a covered cell's difference from the mean of its children");
    check(audit.particles, "the difference from the potential or acceleration on the grid", true);
}

struct ForceSums {
    double squared_difference = 0;
    double squared_force = 0;
    Largest difference;  // squared
    Largest force;       // squared

    void merge(const ForceSums& other) {
        squared_difference += other.squared_difference;
        squared_force += other.squared_force;
        difference.merge(other.difference);
        force.merge(other.force);
    }

    std::optional<ForceDifference> relative() const {
        if (squared_force == 0) return std::nullopt;
        return ForceDifference{std::sqrt(squared_difference / squared_force),
                               std::sqrt(difference.value / force.value)};
    }
};

}  // namespace

double composite_tolerance(const Options& options, Precision precision) {
    if (options.stops_at_mesh()) return residual_at_mesh_tolerance;
    return options.tolerance.value_or(default_tolerance(precision));
}

double composite_accuracy(const Options& options, Precision precision) {
    // That is the most that its last cycle may change.
    if (options.stops_at_mesh()) return residual_at_mesh_tolerance;
    const double tolerance = options.tolerance.value_or(0);
    if (tolerance > default_tolerance(precision)) return 10 * tolerance;
    return precision == Precision::float32 ? 1e-5 : 1e-9;
}

template <class Real>
bool check_equation(const Options& options, const HierarchyInput& input,
                    const Solution<Real>& solution, const HierarchyReferences<Real>& references,
                    Result& result) {
    const HierarchyProblem& problem = input.problem;
    const std::vector<Real> given(problem.face_potential.begin(), problem.face_potential.end());
    const CompositeFields<Real> fields{
        .density = references.density,
        .faces = solution.open_faces.size() > 0 ? solution.open_faces.span() : std::span(given),
        .solution = solution};
    const Audit audit = audit_solution(problem, *input.leaves, fields,
                                       composite_tolerance(options, input.precision));
    result.residual = audit.residual;
    result.coverage = audit.coverage;
    if (result.convergence && result.convergence->status != SolveStatus::converged) {
        result.failures.push_back(solver_failure(input, *result.convergence));
        return false;
    }
    check_defects(input, audit, result);
    check_bound(result, Check::residual, "the mean potential", audit.mean_potential,
                composite_accuracy(options, input.precision));
    return true;
}

template <class Real>
LevelErrors leaf_difference(const Leaves& leaves, std::span<const Real> potential,
                            std::span<const Real> reference) {
    const auto scale = leaves.fold_all_leaves<Largest>(
        [&](Largest& most, const Site& leaf) { most.add(reference[leaf.index()]); });
    LevelErrors errors;
    for (std::size_t level = 0; level < leaves.levels(); ++level) {
        const auto difference =
            leaves.fold_leaves<Largest>(level, [&](Largest& most, const Site& leaf) {
                most.add(double{potential[leaf.index()]} - reference[leaf.index()]);
            });
        errors.push_back(difference.value == 0 ? 0 : difference.value / scale.value);
    }
    return errors;
}

template <class Real>
void compare_forces(const Leaves& leaves, const Solution<Real>& solution,
                    const Solution<Real>& composite, Result& result) {
    ForceSums all;
    for (std::size_t level = 0; level < leaves.levels(); ++level) {
        const auto sums =
            leaves.fold_leaves<ForceSums>(level, [&](ForceSums& found, const Site& leaf) {
                double difference = 0;
                double force = 0;
                for (int axis = 0; axis < 3; ++axis) {
                    const double right = composite.acceleration.data()[leaf.index(axis)];
                    difference +=
                        std::pow(solution.acceleration.data()[leaf.index(axis)] - right, 2);
                    force += right * right;
                }
                found.merge({difference, force, {difference}, {force}});
            });
        result.levels[level].force_difference = sums.relative();
        all.merge(sums);
    }
    result.force_difference = all.relative();
}

template bool check_equation(const Options&, const HierarchyInput&, const Solution<float>&,
                             const HierarchyReferences<float>&, Result&);
template bool check_equation(const Options&, const HierarchyInput&, const Solution<double>&,
                             const HierarchyReferences<double>&, Result&);
template LevelErrors leaf_difference(const Leaves&, std::span<const float>, std::span<const float>);
template LevelErrors leaf_difference(const Leaves&, std::span<const double>,
                                     std::span<const double>);
template void compare_forces(const Leaves&, const Solution<float>&, const Solution<float>&,
                             Result&);
template void compare_forces(const Leaves&, const Solution<double>&, const Solution<double>&,
                             Result&);

}  // namespace poisson_gravity::app
