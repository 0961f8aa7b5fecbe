#include "program/batch/source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "files/names.hpp"

namespace poisson_gravity::app {
namespace {

PatchGeometry with_flags(PatchGeometry geometry, const Options& options) {
    const bool five_points = options.gradient == Gradient::five_point;
    geometry.cells = options.patch_size.value_or(geometry.cells);
    geometry.pot_ghost = options.pot_ghost.value_or(geometry.pot_ghost);
    geometry.gra_ghost = options.gra_ghost.value_or(
        five_points ? 2 : std::min(geometry.gra_ghost, geometry.pot_ghost));
    if (five_points && std::min(geometry.pot_ghost, geometry.gra_ghost) < 2)
        refuse(
            fmt::format("-p 1: five points need --pot-ghost 2 or more and --gra-ghost 2, and "
                        "they are {} and {}",
                        geometry.pot_ghost, geometry.gra_ghost));
    if (geometry.gra_ghost > geometry.pot_ghost)
        refuse(fmt::format("--gra-ghost {}: must be at most --pot-ghost, which is {}",
                           geometry.gra_ghost, geometry.pot_ghost));
    return geometry;
}

void check_against_file(const BatchSettings& wanted, const PatchGeometry& stored,
                        const std::string& name) {
    const PatchGeometry& geometry = wanted.geometry;
    if (geometry.pot_ghost > stored.pot_ghost)
        refuse(fmt::format("--pot-ghost {}: must be at most {}, which is all that {} holds",
                           geometry.pot_ghost, stored.pot_ghost, name));
    if (wanted.has_fluid && wanted.gradient == Gradient::five_point && geometry.gra_ghost < 2)
        refuse(
            fmt::format("{}: gradient_points 5 needs gra_ghost 2, and it is {}; -p 0 takes "
                        "three points",
                        name, geometry.gra_ghost));
}

void refuse_hierarchy_flags(const Options& options) {
    if (options.runs(Method::composite) || options.faces || options.discretisation)
        refuse(
            fmt::format("{}: needs a hierarchy (a hierarchy file, a GAMER snapshot or --problem "
                        "nested), and {} is a batch of separate patches",
                        options.runs(Method::composite) ? "--scheme composite"
                        : options.faces                 ? "--faces"
                                                        : "--discretisation",
                        options.input ? options.input->string()
                                      : name_of(options.problem.value_or(Problem::power_law))));
}

}  // namespace

BatchSource::BatchSource(const Options& options) {
    refuse_hierarchy_flags(options);
    if (options.input) {
        const BatchFile& file = file_.emplace(*options.input);
        settings_ = file.settings();
        settings_.geometry = with_flags(settings_.geometry, options);
        settings_.has_fluid = settings_.has_fluid && settings_.geometry.gra_ghost > 0;
        precision_ = file.precision();
        patches_ = file.patches();
    } else {
        const Problem problem = options.problem.value_or(Problem::power_law);
        const PatchGeometry geometry = with_flags({}, options);
        analytic_ = problem == Problem::clumps ? make_clumps(geometry) : make_power_law(geometry);
        settings_ = analytic_->settings();
        kind_ = name_of(problem);
    }
    settings_.interpolation = options.interpolation.value_or(settings_.interpolation);
    settings_.gradient = options.gradient.value_or(settings_.gradient);
    precision_ = options.precision.value_or(precision_);
    if (options.patch_groups) patches_ = *options.patch_groups * patches_per_group;

    if (!options.input || !file_) return;
    options.require_patch_size(file_->settings().geometry.cells);
    check_against_file(settings_, file_->settings().geometry, options.input->string());
    if (options.snapshot_copy)
        refuse(fmt::format("--write-snapshot: needs a GAMER snapshot, and {} is a batch file",
                           options.input->string()));
}

Expected BatchSource::expected(PatchRange range, std::string& notice) const {
    if (!file_) return {};
    const BatchSettings& stored = file_->settings();
    if (settings_.interpolation != stored.interpolation ||
        settings_.geometry.pot_ghost != stored.geometry.pot_ghost) {
        if (expected_bytes(1) > 0)
            notice = "The flags change the problem, so the file's own results were not compared.";
        return {};
    }
    Expected expected = file_->expected(range);
    if (!expected.fluid.empty() && settings_.has_fluid && settings_.gradient != stored.gradient) {
        notice = "-p changes the kick, so the file's own fluid was not compared.";
        expected.fluid = {};
    }
    return expected;
}

double BatchSource::expected_bytes(std::size_t patches) const {
    return file_ ? file_->expected_bytes(patches) : 0;
}

}  // namespace poisson_gravity::app
