#include "files/snapshot.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "files/attributes.hpp"
#include "files/batch_file.hpp"
#include "files/faces.hpp"
#include "files/snapshot_record.hpp"

namespace poisson_gravity::app {
namespace {

namespace fs = std::filesystem;

constexpr const char* tree_corner_path = "/Tree/Corner";
constexpr const char* particle_mass_path = "/Particle/ParMass";
constexpr const char* type_path = "/Particle/ParType";
constexpr std::array position_paths{"/Particle/ParPosX", "/Particle/ParPosY", "/Particle/ParPosZ"};
constexpr const char* discretisation_attribute = "discretisation";
constexpr double tracer_type = 0;
constexpr int first_version_with_tracers = 2447;  // before it, ParType is the user's own

std::size_t count_snapshot_particles(const hdf5::File& file) {
    const hdf5::Dataset mass = file.dataset(particle_mass_path);
    const hsize_t count = mass.shape().empty() ? 1 : mass.shape().front();
    mass.require_shape({count});
    for (const char* path : position_paths) file.dataset(path).require_shape({count});
    if (file.has(type_path)) file.dataset(type_path).require_shape({count});
    return count;
}

std::vector<double> read_column(const hdf5::File& file, const char* path, PatchRange rows) {
    std::vector<double> values(rows.count);
    file.dataset(path).read_rows(rows.first, rows.count, values.data());
    return values;
}

// The potential's attribute that holds its faces.
std::string faces_attribute(Method method) { return name_of(method) + "_faces"; }

hid_t number_type(Precision precision) {
    return precision == Precision::float32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

// Writing through a link would change the file that it leads to.
void refuse_links(const hdf5::File& file, const std::string& group) {
    H5L_info_t link;
    file.check(H5Lget_info(file.id(), group.c_str(), &link, H5P_DEFAULT), "inspect " + group);
    if (link.type != H5L_TYPE_HARD) file.fail("cannot write into " + group + ", which is a link");
}

SettingsRecord writable_record(const hdf5::File& file, const std::string& name) {
    refuse_links(file, "/Info");
    refuse_links(file, "/Info/" + name);
    return {file, name};
}

// GAMER's tools go by these settings, not by what /GridData holds. Older formats lack some.
void list_potential(const hdf5::File& file) {
    SettingsRecord input = writable_record(file, "InputPara");
    if (!input.has("Opt__Output_Pot") || input.number("Opt__Output_Pot") != 0) return;
    input.set("Opt__Output_Pot", 1);
    const SettingsRecord key = writable_record(file, "KeyInfo");
    if (!key.has("NFieldStored")) return;
    const double fields = key.number("NFieldStored");
    key.set("NFieldStored", fields + 1);
    input.set_text(fmt::format("FieldLabel{:02.0f}", fields), "Pote");
}

}  // namespace

Snapshot::Snapshot(const fs::path& path)
    : path_(path), file_(hdf5::File::open(path)), settings_(read_snapshot_settings(file_)) {
    for (const SnapshotLevel& level : settings_.levels) patches_ += level.patches;
    file_.dataset(tree_corner_path).require_shape({patches_, 3});
    file_.dataset(density_path).require_shape(field_shape());
    if (has_potential()) file_.dataset(potential_path).require_shape(field_shape());
    if (settings_.has_particles) particles_ = count_snapshot_particles(file_);
}

hdf5::Shape Snapshot::field_shape() const {
    return cubes_shape(patches_, settings_.problem.hierarchy.patch_size);
}

Method Snapshot::potential_method() const {
    return file_.dataset(potential_path).text_attribute(faces_attribute(Method::composite))
               ? Method::composite
               : Method::patch;
}

std::string Snapshot::potential_faces() const {
    return file_.dataset(potential_path)
        .text_attribute(faces_attribute(potential_method()))
        .value_or(faces_text(*settings_.problem.hierarchy.gravity_faces));
}

std::optional<Discretisation> Snapshot::potential_discretisation() const {
    const hdf5::Dataset potential = file_.dataset(potential_path);
    if (!potential.text_attribute(discretisation_attribute)) return std::nullopt;
    return named_attribute<Discretisation>(potential, discretisation_attribute);
}

void Snapshot::complete(HierarchyProblem& problem, PatchRange particles) const {
    read_patches(problem.hierarchy);
    if (particles_ > 0) read_particles(problem, particles);
}

void Snapshot::read_patches(Hierarchy& hierarchy) const {
    std::vector<std::int64_t> stored(3 * patches_);
    file_.dataset(tree_corner_path).read_rows(0, patches_, stored.data());
    std::size_t row = 0;
    for (const auto& [patches, scale] : settings_.levels) {
        const std::int64_t width = hierarchy.patch_size * scale;
        for (Corner& corner : hierarchy.levels.emplace_back(patches)) {
            const Corner units{stored[3 * row], stored[3 * row + 1], stored[3 * row + 2]};
            for (int axis = 0; axis < 3; ++axis) {
                if (units[axis] % width != 0)
                    file_.fail(fmt::format("{} of patch {} is ({}), and must be multiples of {}",
                                           tree_corner_path, row, fmt::join(units, ", "), width));
                corner[axis] = units[axis] / scale;
            }
            ++row;
        }
    }
}

void Snapshot::read_particles(HierarchyProblem& problem, PatchRange rows) const {
    const bool has_types =
        settings_.format_version >= first_version_with_tracers && file_.has(type_path);
    const std::vector<double> types =
        has_types ? read_column(file_, type_path, rows) : std::vector<double>();
    const auto without_tracers = [&](const char* path, const auto& is_valid,
                                     const std::string& allowed) {
        std::vector<double> values = read_column(file_, path, rows);
        std::size_t kept = 0;
        for (std::size_t particle = 0; particle < rows.count; ++particle) {
            if (!types.empty() && types[particle] == tracer_type) continue;
            if (!is_valid(values[particle]))
                file_.fail(fmt::format("{} of particle {} is {}, and must be {}", path,
                                       rows.first + particle, values[particle], allowed));
            values[kept++] = values[particle];
        }
        values.resize(kept);
        return values;
    };
    problem.particle_mass = without_tracers(
        particle_mass_path, [](double mass) { return std::isfinite(mass) && mass >= 0; },
        "finite and at least 0");
    for (int axis = 0; axis < 3; ++axis) {
        const double side = problem.hierarchy.root_cells[axis] * problem.hierarchy.root_cell_size;
        // Single precision can round a position onto the upper face, or a little beyond it.
        const auto in_box = [side](double position) {
            return position >= 0 && position <= side * (1 + std::numeric_limits<float>::epsilon());
        };
        problem.particle_position[axis] =
            without_tracers(position_paths[axis], in_box, fmt::format("in the box, 0 to {}", side));
        for (double& position : problem.particle_position[axis])
            position = std::min(position, std::nextafter(side, 0.0));
    }
}

Snapshot::Copy Snapshot::begin_copy(OutputFile& output) const {
    output.begin_as_copy_of(path_);
    hdf5::File copy = hdf5::File::modify(output);
    refuse_links(copy, "/GridData");
    if (has_potential())
        copy.check(H5Ldelete(copy.id(), potential_path, H5P_DEFAULT), "replace the potential");
    hdf5::Dataset potential =
        copy.create_dataset(potential_path, field_shape(), number_type(precision()));
    return {std::move(copy), std::move(potential)};
}

void Snapshot::finish_copy(Copy copy, OutputFile& output, const HierarchyProblem& solved,
                           Method method, Precision solved_in) const {
    mark_precision(hdf5::Dataset(std::move(copy.potential)), solved_in);  // which closes it
    describe_potential(copy.file, solved, method);
    copy.file.close();
    output.commit();
}

void Snapshot::describe_potential(const hdf5::File& copy, const HierarchyProblem& solved,
                                  Method method) const {
    list_potential(copy);

    const HierarchyProblem& own = settings_.problem;
    const GravityFaces faces = *solved.hierarchy.gravity_faces;
    if (method == Method::composite || faces != *own.hierarchy.gravity_faces)
        copy.dataset(potential_path).set_attribute(faces_attribute(method), faces_text(faces));
    if (method == Method::composite)
        copy.dataset(potential_path)
            .set_attribute(discretisation_attribute, name_of(solved.config.discretisation));
    const Interpolation interpolation = solved.config.solver.interpolation;
    if (method == Method::patch && interpolation != own.config.solver.interpolation)
        writable_record(copy, "InputPara")
            .set("Opt__Pot_IntScheme", static_cast<int>(interpolation));
}

}  // namespace poisson_gravity::app
