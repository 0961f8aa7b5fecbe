#include "program/hierarchy/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "files/faces.hpp"
#include "files/names.hpp"
#include "program/cli/text.hpp"
#include "program/hierarchy/composite_checks.hpp"
#include "program/hierarchy/tables.hpp"
#include "program/measure/checks.hpp"

namespace poisson_gravity::app {
namespace {

// Nothing for faces that only the composite solve has.
std::optional<std::string> root_gravity_name(const Hierarchy& hierarchy) {
    if (!is_periodic_or_isolated(hierarchy)) return std::nullopt;
    return potential_floats(hierarchy) ? "periodic" : "isolated";
}

void add_settings(const HierarchyInput& input, Report& report) {
    const HierarchyProblem& problem = input.problem;
    const Hierarchy& hierarchy = problem.hierarchy;
    const SolverOptions& solver = problem.config.solver;
    const bool has_particles = problem.all_particles > 0;
    const auto count = [](auto value) { return static_cast<std::int64_t>(value); };
    report.settings = {
        {"problem", input.is_nested() ? input.name : Value()},
        {"patches", count(hierarchy.patches())},
        {"precision", name_of(input.precision)},
        {"cells", count(count_cells(hierarchy))},
        {"patch_size", has_patches(hierarchy) ? count(hierarchy.patch_size) : Value()},
        {"pot_ghost", count(hierarchy_geometry.pot_ghost)},
        {"interpolation", name_of(solver.interpolation)},
        {"gradient_points", count(solver.gradient)},
        {"root_cells_x", count(hierarchy.root_cells[0])},
        {"root_cells_y", count(hierarchy.root_cells[1])},
        {"root_cells_z", count(hierarchy.root_cells[2])},
        {"refined_levels", count(count_levels(hierarchy) - 1)},
        {"root_gravity", value_or_null(root_gravity_name(hierarchy))},
        {"gravity_faces", faces_text(*hierarchy.gravity_faces)},
        {"discretisation", name_of(problem.config.discretisation)},
        {"comoving", !problem.scale_factors.empty()},
        {"particles", count(problem.all_particles)},
        {"deposit", has_particles ? name_of(problem.config.deposit) : Value()},
        {"stale_potential", input.stored ? input.stored->stale : Value()}};
}

std::string settings_line(const Options& options, const HierarchyInput& input) {
    const SolverOptions& solver = input.problem.config.solver;
    std::string line = name_of(input.precision) + " precision";
    if (options.runs(Method::patch))
        line += fmt::format(", {} interpolation, {}-point gradient", name_of(solver.interpolation),
                            static_cast<int>(solver.gradient));
    if (options.runs(Method::composite))
        line += fmt::format(", composite to {}, {} discretisation",
                            options.stops_at_mesh()
                                ? "the mesh's error"
                                : fmt::to_string(composite_tolerance(options, input.precision)),
                            name_of(input.problem.config.discretisation));
    return line;
}

std::string mesh_text(const Hierarchy& hierarchy) {
    const std::string boxes = format_count(hierarchy.patches());
    std::string text =
        has_patches(hierarchy)
            ? fmt::format("{} patches of {}^3 cells", boxes, hierarchy.patch_size)
            : fmt::format("{} boxes with {} cells", boxes, format_count(count_cells(hierarchy)));
    text += fmt::format(", root of {}", fmt::join(hierarchy.root_cells, "x"));
    if (hierarchy.root_cell_widths)
        text += fmt::format(" cells of {:.4g}", fmt::join(*hierarchy.root_cell_widths, " x "));
    text += fmt::format(", finest level {}", count_levels(hierarchy) - 1);
    if (!hierarchy.ratios.empty())
        text += fmt::format(" by ratios {}", fmt::join(hierarchy.ratios, " "));
    return text;
}

void add_heading(const Options& options, const HierarchyInput& input, Report& report) {
    const HierarchyProblem& problem = input.problem;
    const Hierarchy& hierarchy = problem.hierarchy;
    const std::optional<std::string> gravity = root_gravity_name(hierarchy);
    std::string contents = fmt::format(
        "{}, {}", mesh_text(hierarchy),
        gravity ? *gravity + " gravity" : "faces " + faces_text(*hierarchy.gravity_faces));
    if (!problem.scale_factors.empty())
        contents += fmt::format(", comoving at a = {:.4g}", problem.scale_factors.front());
    if (problem.background_density != 0 && !potential_floats(hierarchy))
        contents += fmt::format(", background density {:.4g}", problem.background_density);
    if (problem.all_particles > 0)
        contents += fmt::format(", {} particles by {}", format_count(problem.all_particles),
                                upper_case(name_of(problem.config.deposit)));
    report.heading = {
        {"Problem", input.is_nested() ? "nested, three Plummer spheres"
                                      : (input.snapshot ? "snapshot " : "hierarchy file ") +
                                            printable(input.name)},
        {"Levels", contents},
        {"Settings", settings_line(options, input)}};
    if (!report.ranks.empty())
        report.heading.emplace_back("Run", fmt::format("{} ranks", report.ranks.size()));
}

// Why a difference from the stored potential is no failure.
void add_stored_notices(const StoredPotential& stored, const Hierarchy& hierarchy, Report& report) {
    const Result* same_method = nullptr;
    const Result* other_method = nullptr;
    for (const Result& result : report.results)
        (method_of(result.scheme) == stored.method ? same_method : other_method) = &result;
    if (other_method != nullptr)
        report.notices.push_back(
            fmt::format("The stored potential is of the {} method, whose equations are not those "
                        "of {}. It differs by {}, which is not a failure.",
                        name_of(stored.method), name_of(other_method->scheme),
                        format_error(other_method->expected_error)));
    if (same_method == nullptr || !stored.stale) return;
    const double difference = same_method->expected_error.value_or(0);
    report.notices.push_back(
        difference <= agreement_bounds(hierarchy, stored.precision).back()
            ? "Opt__CorrAfterAllSync is 0, so the stored potential could be stale, but it agrees."
            : fmt::format("The stored potential is stale: with Opt__CorrAfterAllSync = 0 it is "
                          "older than the density. It differs by {}, which is not a failure.",
                          format_error(difference)));
}

// What was checked, where the equation itself could not be.
void add_coverage_notice(Report& report) {
    const auto composite = std::ranges::find(report.results, Scheme::composite, &Result::scheme);
    if (composite == report.results.end()) return;
    const auto [leaves, loose_leaves, unchecked_particles, polished_leaves] = composite->coverage;
    std::string& notice = report.notices.emplace_back(fmt::format(
        "The boxes do not fill the solver's blocks, so the check is Gauss's law in each of the {} "
        "leaves, with face gradients that must agree on both sides of a face. They are held to the "
        "potential{} to round-off",
        format_count(leaves), polished_leaves > 0 ? "" : " and the acceleration"));
    if (loose_leaves > 0)
        notice += fmt::format(
            ", but in {} leaves at cells that the solver added only to the size of the local "
            "gradient",
            format_count(loose_leaves));
    notice += '.';
    if (unchecked_particles > 0)
        notice += fmt::format(" Of {} particles at such cells, the results need only be finite.",
                              format_count(unchecked_particles));
}

Fields coverage_keys(const Result& result, const HierarchyInput& input) {
    const bool audited = result.scheme == Scheme::composite;
    const auto count = [audited](std::size_t value) {
        return audited ? static_cast<std::int64_t>(value) : Value();
    };
    const std::string check = input.needs_face_gradients() ? "gauss_law" : "equation";
    return {{"check", audited ? check : Value()},
            {"leaves", count(result.coverage.leaves)},
            {"loosely_checked_leaves", count(result.coverage.loose_leaves)},
            {"polished_leaves", count(result.coverage.polished_leaves)},
            {"unchecked_particles", count(result.coverage.unchecked_particles)}};
}

Fields extra_keys(const Result& result, Precision precision, const Report& report) {
    const bool on_gpu = result.backend == Backend::gpu;
    const double upload = density_upload_seconds(result, precision, report);
    const double device_bytes = static_cast<double>(result.plan.device_bytes);
    return {
        {"plan_ms", 1e3 * result.plan_seconds},
        {"regrid_ms", result.regrid_seconds ? 1e3 * *result.regrid_seconds : Value()},
        {"root_fft_ms", result.convergence ? Value() : 1e3 * result.levels.front().compute.median},
        {"refined_ns_per_patch", value_or_null(refined_ns_per_patch(result))},
        {"density_upload_ns_per_patch", on_gpu ? ns_per_patch(upload, result.patches) : Value()},
        {"device_bytes_per_patch", on_gpu ? device_bytes / result.patches : Value()}};
}

}  // namespace

void describe_hierarchy(const Options& options, const HierarchyInput& input, Report& report) {
    const Hierarchy& hierarchy = input.problem.hierarchy;
    report.cells_per_patch = static_cast<double>(count_cells(hierarchy)) / hierarchy.patches();
    add_settings(input, report);
    add_heading(options, input, report);
    for (Result& result : report.results) {
        result.extra = extra_keys(result, input.precision, report);
        std::ranges::move(coverage_keys(result, input), std::back_inserter(result.extra));
    }
    report.tables = hierarchy_tables(options.schemes, input.precision, report);
    report.notices.insert(report.notices.end(), input.notices.begin(), input.notices.end());
    if (input.needs_face_gradients()) add_coverage_notice(report);
    if (input.stored) add_stored_notices(*input.stored, hierarchy, report);
}

}  // namespace poisson_gravity::app
