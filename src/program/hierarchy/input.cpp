#include "program/hierarchy/input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "files/faces.hpp"
#include "files/input_kind.hpp"
#include "problems/nested.hpp"
#include "program/equation/particles.hpp"
#include "program/hierarchy/admission.hpp"
#include "program/hierarchy/left_out.hpp"
#include "program/hierarchy/memory.hpp"

namespace poisson_gravity::app {
namespace {

PatchRange own_rows(std::size_t particles, const Communicator& ranks) {
    return even_part(particles, ranks.size(), ranks.rank());
}

MeshSize size_of_patches(const HierarchyProblem& problem, std::size_t patches) {
    return {patches, static_cast<double>(patches) * cells_per_patch(problem.hierarchy)};
}

// A snapshot's tracers are left out, so each rank's count is known only after reading.
void number_particles(const Communicator& ranks, HierarchyProblem& problem) {
    problem.config.max_particles = problem.particle_mass.size();
    const std::vector<std::size_t> counts = ranks.gather(problem.particle_mass.size());
    problem.first_particle = std::reduce(counts.begin(), counts.begin() + ranks.rank());
    problem.all_particles = std::reduce(counts.begin(), counts.end());
}

void apply_faces(const Options& options, HierarchyInput& input) {
    Hierarchy& hierarchy = input.problem.hierarchy;
    input.faces_changed = options.faces && options.faces != hierarchy.gravity_faces;
    if (options.faces) hierarchy.gravity_faces = options.faces;
    // The mean takes the place of a background that was meant for other faces.
    if (input.faces_changed && potential_floats(hierarchy)) input.problem.background_density = 0;
    if (!input.problem.has_gas) let_gas_follow_gravity(hierarchy);
}

// Unless a flag has changed the equations that the potential solves.
void keep_stored(const Options& options, StoredPotential stored, bool same_faces,
                 HierarchyInput& input) {
    const Interpolation interpolation = input.problem.config.solver.interpolation;
    const Discretisation discretisation = input.problem.config.discretisation;
    stored.precision = std::min(stored.precision, input.precision);
    if (!same_faces)
        input.notices.emplace_back(
            "The stored potential is for other faces, so it is not compared.");
    else if (stored.method == Method::patch &&
             options.interpolation.value_or(interpolation) != interpolation)
        input.notices.push_back(
            fmt::format("-i differs from the {}'s interpolation, so its potential is not compared.",
                        input.snapshot ? "snapshot" : "file"));
    else if (stored.method == Method::composite &&
             options.discretisation.value_or(discretisation) != discretisation)
        input.notices.push_back(
            fmt::format("The stored potential is for --discretisation {}, so it is not compared.",
                        name_of(discretisation)));
    else
        input.stored = stored;
}

// Both discretisations have margins and clouds that neither MLMG nor an earlier release has.
void explain_unnamed_discretisation(StoredPotential& stored, const Leaves& leaves,
                                    HierarchyInput& input) {
    std::string notice =
        "The stored potential names no discretisation, so it is compared under amrex.";
    const std::size_t reshaped = count_reshaped_clouds(input.problem, leaves);
    stored.outdated = leaves.has_margins() || reshaped > 0;
    if (leaves.has_margins())
        notice +=
            " The solver now adds empty margins beyond open faces, as particles or a refined level "
            "may reach them.";
    if (reshaped > 0)
        notice += fmt::format(
            " Beside the edges of levels, {} of the particles now have another cloud.", reshaped);
    if (stored.outdated)
        notice +=
            " An earlier release's potential therefore differs, which is not a failure. To require "
            "a match, name the discretisation in the file.";
    input.notices.push_back(notice);
}

void open_snapshot(const Options& options, const std::filesystem::path& path,
                   HierarchyInput& input) {
    const Snapshot& snapshot = input.snapshot.emplace(path);
    const SnapshotSettings& settings = snapshot.settings();
    HierarchyProblem& problem = input.problem = settings.problem;
    if (options.runs(Method::patch) && !problem.has_gas) refuse(settings.patch_method_refusal);
    input.precision = options.precision.value_or(snapshot.precision());
    apply_faces(options, input);
    // The mean density that a periodic run subtracts has no place within other faces.
    if (!potential_floats(problem.hierarchy))
        problem.background_density = settings.isolated_background;
    require_memory_for_arrays(options, input, size_of_patches(problem, snapshot.patches()),
                              snapshot.particles());
    snapshot.complete(problem, own_rows(snapshot.particles(), input.ranks));
    input.order = BoxOrder::unchanged(snapshot.patches());

    if (settings.format_version != verified_snapshot_version)
        input.notices.push_back(
            fmt::format("The snapshot has format version {}; only {} has been verified.",
                        settings.format_version, verified_snapshot_version));
    const LeftOut left_out = find_left_out(settings.sources, problem, options.runs(Method::patch));
    input.notices.insert(input.notices.end(), left_out.notices.begin(), left_out.notices.end());
    if (!snapshot.has_potential()) {
        input.notices.emplace_back("The snapshot has no /GridData/Pote to compare with.");
        return;
    }
    const Method method = snapshot.potential_method();
    if (method == Method::patch && left_out.changes_potential) {
        input.notices.emplace_back("The stored potential is therefore not compared.");
        return;
    }
    const std::optional<Discretisation> named = snapshot.potential_discretisation();
    if (method == Method::composite)
        problem.config.discretisation = named.value_or(Discretisation::amrex);
    keep_stored(options,
                {method, settings.stale && method == Method::patch, snapshot.potential_precision(),
                 named.has_value()},
                snapshot.potential_faces() == faces_text(*problem.hierarchy.gravity_faces), input);
}

void open_file(const Options& options, const std::filesystem::path& path, HierarchyInput& input) {
    const HierarchyFile& file = input.file.emplace(path);
    if (options.snapshot_copy)
        refuse(
            fmt::format("--write-snapshot: needs a GAMER snapshot, and {} is a hierarchy file; "
                        "--output writes its results",
                        input.name));
    if (!file.has_faces() && !options.faces)
        refuse(input.name +
               ": the root attribute gravity_faces is missing; add it, or give --faces");
    input.problem = file.settings();
    input.precision = options.precision.value_or(file.precision());
    apply_faces(options, input);
    require_memory_for_arrays(options, input, file.mesh_size(), file.particles());
    input.order = file.complete(input.problem, own_rows(file.particles(), input.ranks));

    for (int face = 0; face < 6; ++face)
        if (file.has_face_potential(face) &&
            (*input.problem.hierarchy.gravity_faces)[face] != GravityFace::dirichlet)
            input.notices.push_back(fmt::format(
                "/faces/{} is not used, since that face is not dirichlet.", face_names.at(face)));
    for (const std::string& item : file.unread_items())
        input.notices.push_back(fmt::format(
            "{} is not used, since the file does not set the root attribute format_version = {}.",
            item, any_mesh_version));
    if (!file.has_faces())
        input.notices.emplace_back(
            "The file has no gravity_faces, like the earliest dumps. Such a dump lacks G, the "
            "scale factor and the particles too, and its /expected is not compared.");
    else if (file.has_potential())
        keep_stored(options,
                    {file.potential_method(), file.potential_is_stale(), file.potential_precision(),
                     file.has_discretisation()},
                    !input.faces_changed, input);
}

void make_nested(const Options& options, HierarchyInput& input) {
    NestedSize size;
    size.root_cells = options.root_size.value_or(size.root_cells);
    size.refined_levels = options.levels.value_or(size.refined_levels);
    size.patch_size = options.patch_size.value_or(size.patch_size);
    input.precision = options.precision.value_or(input.precision);
    input.problem.hierarchy.patch_size = size.patch_size;
    input.problem.hierarchy.root_cells.fill(size.root_cells);
    input.problem.hierarchy.gravity_faces = all_faces(GravityFace::open);
    apply_faces(options, input);
    const MeshSize most = size_of_patches(input.problem, size.most_patches());
    require_memory_for_arrays(options, input, most, std::size_t(options.particles * most.cells));
    input.problem = nested_problem(size, options.faces);
    if (options.particles > 0) add_nested_particles(options.particles, input.ranks, input.problem);
    input.order = BoxOrder::unchanged(input.problem.hierarchy.patches());
    if (!input.has_analytic())
        input.notices.emplace_back(
            "The analytic solution is that of six open faces, so it is not compared.");
}

}  // namespace

HierarchyInput::HierarchyInput(const Options& options, const Communicator& ranks)
    : ranks(ranks), name(options.input ? options.input->string() : name_of(Problem::nested)) {
    refuse_batch_flags(options);
    if (!options.input)
        make_nested(options, *this);
    else if (input_kind(*options.input) == InputKind::snapshot)
        open_snapshot(options, *options.input, *this);
    else
        open_file(options, *options.input, *this);
    admit(options, *this);
    number_particles(ranks, problem);
    share = Share(problem.hierarchy, ranks);
    if (options.runs(Method::composite) || (stored && stored->method == Method::composite))
        leaves.emplace(problem.hierarchy, share, problem.all_particles > 0);
    if (leaves && stored && stored->method == Method::composite && !stored->names_discretisation)
        explain_unnamed_discretisation(*stored, *leaves, *this);
    problem.config.discretisation = options.discretisation.value_or(problem.config.discretisation);
    SolverOptions& solver = problem.config.solver;
    solver.interpolation = options.interpolation.value_or(solver.interpolation);
    solver.gradient = options.gradient.value_or(solver.gradient);
}

std::string HierarchyInput::describe_box(std::size_t number) const {
    const MeshBox& box = share.boxes()[number];
    return fmt::format("{} {} (level {}, at cell ({}))",
                       has_patches(problem.hierarchy) ? "patch" : "box", order.row_of(number),
                       box.level, fmt::join(box.first, ", "));
}

template <class Real>
void HierarchyInput::read_density(std::span<Real> density) const {
    if (snapshot) snapshot->read_density(order, share, density.data());
    if (file) file->read_density(order, share, density.data());
    if (is_nested()) fill_nested_density(share.own(), density);
}

template <class Real>
void HierarchyInput::read_stored(std::span<Real> potential) const {
    if (snapshot) snapshot->read_potential(order, share, potential.data());
    if (file) file->read_potential(order, share, potential.data());
}

template void HierarchyInput::read_density(std::span<float>) const;
template void HierarchyInput::read_density(std::span<double>) const;
template void HierarchyInput::read_stored(std::span<float>) const;
template void HierarchyInput::read_stored(std::span<double>) const;

}  // namespace poisson_gravity::app
