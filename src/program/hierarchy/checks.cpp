#include "program/hierarchy/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "program/hierarchy/analytic_checks.hpp"
#include "program/hierarchy/composite_checks.hpp"

namespace poisson_gravity::app {
namespace {

template <class Real>
double largest_difference(std::span<const Real> a, std::span<const Real> b) {
    return largest_of(a.size(), [a, b](std::size_t at) { return std::abs(double{a[at]} - b[at]); });
}

// A level's part of an array with any number of values to a patch.
template <class Real>
std::span<const Real> on_level(const Hierarchy& hierarchy, std::size_t level,
                               std::span<const Real> values) {
    if (values.empty()) return {};
    const std::size_t per_patch = values.size() / hierarchy.patches();
    return values.subspan(first_box(hierarchy, level) * per_patch,
                          hierarchy.levels[level].size() * per_patch);
}

// Each level's max |a - b|. A level inherits the round-off of the coarser ones, however small its
// own values, so that is taken over the largest potential down to it.
template <class Real>
LevelErrors difference_over_potential(const Share& share, std::span<const Real> a,
                                      std::span<const Real> b, std::span<const Real> potential) {
    const Hierarchy& own = share.own();
    const auto of_all = [&share](double value) { return worst_of_ranks(share.ranks(), value); };
    LevelErrors errors;
    double scale = 0;
    for (std::size_t level = 0; level < own.levels.size(); ++level) {
        scale = worse(scale, of_all(largest_value(on_level(own, level, potential))));
        const double difference =
            of_all(largest_difference(on_level(own, level, a), on_level(own, level, b)));
        errors.push_back(difference == 0 ? 0 : difference / scale);
    }
    return errors;
}

LevelErrors::const_iterator worst(const LevelErrors& errors) {
    const auto not_a_number =
        std::find_if(errors.begin(), errors.end(), [](double error) { return std::isnan(error); });
    return not_a_number != errors.end() ? not_a_number
                                        : std::max_element(errors.begin(), errors.end());
}

struct PatchCounts {
    PatchList unconverged;
    PatchList non_finite;
    PatchList imprecise;
    double iterations = 0;

    void merge(const PatchCounts& later) {
        unconverged.add(later.unconverged);
        non_finite.add(later.non_finite);
        imprecise.add(later.imprecise);
        iterations += later.iterations;
    }
};

void count_patches(const HierarchyInput& input, std::span<const PatchStatus> status,
                   std::span<const std::int32_t> iterations, Result& result) {
    const auto count = [&](const MeshBox& patch) {
        PatchCounts counts{{}, {}, {}, static_cast<double>(iterations[patch.slot])};
        if (status[patch.slot] == PatchStatus::not_finite)
            counts.non_finite = {1, {patch.number}};
        else if (status[patch.slot] == PatchStatus::imprecise)
            counts.imprecise = {1, {patch.number}};
        else if (status[patch.slot] != PatchStatus::converged)
            counts.unconverged = {1, {patch.number}};
        return counts;
    };
    double all_iterations = 0;
    std::size_t iterating = 0;
    for (std::size_t level = 0; level < result.levels.size(); ++level) {
        const auto counts = input.share.fold_boxes<PatchCounts>(level, count);
        const std::size_t patches = result.levels[level].patches;
        result.unconverged.add(counts.unconverged);
        result.non_finite.add(counts.non_finite);
        result.imprecise.add(counts.imprecise);
        result.levels[level].mean_iterations = patches == 0 ? 0 : counts.iterations / patches;
        if (level == 0 && !result.convergence)
            continue;  // the patch method's root does not iterate
        all_iterations += counts.iterations;
        iterating += patches;
    }
    result.mean_iterations = iterating == 0 ? 0 : all_iterations / iterating;
    for (PatchList* list : {&result.non_finite, &result.unconverged, &result.imprecise})
        for (std::size_t at = 0; at < list->named().size(); ++at)
            list->first[at] = input.order.row_of(list->first[at]);
}

// Each level gets its own error, and the result the worst.
void record(const LevelErrors& errors, std::optional<double> Errors::*error, Result& result) {
    for (std::size_t level = 0; level < errors.size(); ++level)
        result.levels[level].*error = errors[level];
    result.*error = *worst(errors);
}

}  // namespace

template <class Real>
bool check_solution(const Options& options, const HierarchyInput& input,
                    const Solution<Real>& solution, const HierarchyReferences<Real>& references,
                    Result& result) {
    const Hierarchy& hierarchy = input.problem.hierarchy;
    const bool composite = result.scheme == Scheme::composite;
    const Leaves* leaves = input.leaves ? &*input.leaves : nullptr;
    const std::span<const Real> potential = solution.potential.span();
    const auto difference_from = [&](const Solution<Real>& other) {
        return composite ? leaf_difference(*leaves, potential, other.potential.span())
                         : solution_difference(input.share, solution, other);
    };

    count_patches(input, solution.status.span(), solution.iterations.span(), result);
    bool sound = composite ? check_equation(options, input, solution, references, result)
                           : check_patches(result);
    if (sound && !is_finite(solution, input.ranks)) {
        result.failures.push_back(
            {Check::finiteness, "the result holds values that are not finite"});
        sound = false;
    }
    if (references.cpu) record(difference_from(*references.cpu), &Errors::cpu_difference, result);
    const auto bounds = [&](Precision precision, double of_composite) {
        return composite ? LevelErrors(count_levels(hierarchy), of_composite)
                         : agreement_bounds(hierarchy, precision);
    };
    // Each of two composite solutions has its own error.
    if (sound && references.first)
        check_levels(result, Check::agreement, "the difference from " + references.first_name,
                     difference_from(*references.first),
                     bounds(input.precision, 2 * composite_accuracy(options, input.precision)));
    if (const std::optional<StoredPotential>& stored = input.stored) {
        const LevelErrors errors =
            composite || stored->method == Method::composite
                ? leaf_difference(*leaves, potential, references.stored)
                : difference_over_potential(input.share, potential, references.stored,
                                            references.stored);
        record(errors, &Errors::expected_error, result);
        if (sound && stored->binds(result.scheme))
            check_levels(result, Check::stored_potential,
                         "the difference from the stored potential", errors,
                         bounds(stored->precision,
                                std::max(composite_accuracy(options, input.precision),
                                         composite_accuracy(options, stored->precision))));
    }
    if (input.has_analytic())
        check_analytic(options, input, solution, composite ? leaves : nullptr, sound, result);
    if (sound && !composite && references.composite)
        compare_forces(*leaves, solution, *references.composite, result);
    return sound;
}

template <class Real>
LevelErrors solution_difference(const Share& share, const Solution<Real>& solution,
                                const Solution<Real>& reference) {
    const std::span<const Real> potential = reference.potential.span();
    LevelErrors errors =
        difference_over_potential(share, solution.potential.span(), potential, potential);
    const LevelErrors of_acceleration = difference_over_potential(
        share, solution.acceleration.span(), reference.acceleration.span(), potential);
    for (std::size_t level = 0; level < errors.size(); ++level)
        errors[level] =
            worse(errors[level], cell_size(share.own(), level) * of_acceleration[level]);
    return errors;
}

template <class Real>
bool is_finite(const Solution<Real>& solution, const Communicator& ranks) {
    const bool has_nan = std::ranges::any_of(
        std::array{solution.potential.span(), solution.acceleration.span(),
                   solution.face_gradient.span(), solution.particle_potential.span(),
                   solution.particle_acceleration.span()},
        [](std::span<const Real> values) { return std::isnan(largest_value(values)); });
    return ranks.largest<int>(has_nan) == 0;
}

void check_levels(Result& result, Check check, const std::string& what, const LevelErrors& errors,
                  const LevelErrors& bounds) {
    LevelErrors excess(errors.size());
    std::transform(errors.begin(), errors.end(), bounds.begin(), excess.begin(), std::divides());
    const std::size_t level = worst(excess) - excess.cbegin();
    check_bound(result, check, fmt::format("{} on level {}", what, level), errors[level],
                bounds[level]);
}

template bool check_solution(const Options&, const HierarchyInput&, const Solution<float>&,
                             const HierarchyReferences<float>&, Result&);
template bool check_solution(const Options&, const HierarchyInput&, const Solution<double>&,
                             const HierarchyReferences<double>&, Result&);
template LevelErrors solution_difference(const Share&, const Solution<float>&,
                                         const Solution<float>&);
template LevelErrors solution_difference(const Share&, const Solution<double>&,
                                         const Solution<double>&);
template bool is_finite(const Solution<float>&, const Communicator&);
template bool is_finite(const Solution<double>&, const Communicator&);

}  // namespace poisson_gravity::app
