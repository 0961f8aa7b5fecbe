#include "files/hierarchy_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "files/attributes.hpp"
#include "files/checked_numbers.hpp"
#include "files/faces.hpp"
#include "files/known_items.hpp"

namespace poisson_gravity::app {
namespace {

constexpr const char* scale_factors_path = "/hierarchy/scale_factors";
constexpr const char* mass_path = "/particles/mass";
constexpr const char* position_path = "/particles/position";
constexpr double no_floor = -std::numeric_limits<double>::infinity();

std::string face_path(int face) { return fmt::format("/faces/{}", face_names.at(face)); }

// The root's cells in the order z, y, x, without the face's own axis.
hdf5::Shape face_shape(const Hierarchy& hierarchy, int face) {
    hdf5::Shape shape;
    for (int axis = 2; axis >= 0; --axis)
        if (axis != face / 2) shape.push_back(hierarchy.root_cells[axis]);
    return shape;
}

template <class Kind>
std::optional<std::array<Kind, 6>> faces_attribute(const hdf5::File& file,
                                                   const std::string& name) {
    const std::optional<std::string> text = file.text_attribute(name);
    try {
        return text ? std::optional(parse_faces<Kind>(*text)) : std::nullopt;
    } catch (const Error& error) {
        file.fail(fmt::format("{} is '{}': {}", name, text.value_or(""), error.what()));
    }
}

std::size_t count_particles(const hdf5::File& file) {
    if (!file.has("/particles")) return 0;
    const hdf5::Dataset mass = file.dataset(mass_path);
    const hsize_t count = hdf5::count_values(mass.shape());
    if (count > 0) mass.require_squeezed_shape({count});
    // Each language gives an empty list another shape.
    if (count > 0 ||
        (file.has(position_path) && hdf5::count_values(file.dataset(position_path).shape()) > 0))
        file.dataset(position_path).require_squeezed_shape({count, 3});
    return count;
}

// On the group of the particles, or on the root with the other settings.
Deposit read_deposit(const hdf5::File& file) {
    const auto of_root = named_attribute<Deposit>(file, "deposit", Deposit::cic);
    if (!file.has("/particles")) return of_root;
    const auto deposit = named_attribute<Deposit>(file.group("/particles"), "deposit", of_root);
    if (deposit != of_root && file.text_attribute("deposit"))
        file.fail(fmt::format("deposit is {} on the root and {} on /particles; give one",
                              name_of(of_root), name_of(deposit)));
    return deposit;
}

// A dump that does not name its source was solved with GAMER's, if the patch method made any of it.
bool is_of_patch_method(const hdf5::File& file) {
    if (!file.has("/results")) return false;
    for (const Scheme scheme : {Scheme::sor, Scheme::mg, Scheme::direct})
        if (file.has("/results/" + name_of(scheme))) return true;
    const char* expected = HierarchyFile::potential_path;
    return file.has(expected) && named_attribute<Method>(file.dataset(expected), "method",
                                                         Method::composite) == Method::patch;
}

void read_patch_method(const hdf5::File& file, HierarchyProblem& problem) {
    HierarchyConfig& config = problem.config;
    config.solver.interpolation =
        named_attribute<Interpolation>(file, "interpolation", config.solver.interpolation);
    config.solver.gradient =
        static_cast<Gradient>(whole_attribute(file, "gradient_points", {3, 5}, 3));
    config.self_cell_weight = finite_attribute(file, "self_cell_weight", config.self_cell_weight);
    config.limiter = positive_attribute(file, "limiter", config.limiter);
    problem.density_floor =
        file.number_attribute("density_floor") ? finite_attribute(file, "density_floor") : no_floor;
    if (const auto gas = faces_attribute<Boundary>(file, "gas_faces")) {
        problem.has_gas = true;
        problem.hierarchy.gas_faces = *gas;
    }
    config.source_as_in_gamer =
        file.flag_attribute("source_as_in_gamer", problem.has_gas && is_of_patch_method(file));
}

void read_scale_factors(const hdf5::File& file, HierarchyProblem& problem) {
    const std::size_t levels = count_levels(problem.hierarchy);
    if (file.has(scale_factors_path))
        problem.scale_factors =
            read_checked(file, scale_factors_path, {levels}, "level", "positive numbers",
                         [](double factor, std::size_t) { return factor > 0; });
    else if (const double factor = positive_attribute(file, "scale_factor", 1); factor != 1)
        problem.scale_factors.assign(levels, factor);
}

void read_particles(const hdf5::File& file, std::size_t count, PatchRange rows,
                    HierarchyProblem& problem) {
    const Hierarchy& hierarchy = problem.hierarchy;
    const GravityFaces faces = *hierarchy.gravity_faces;
    const std::array<double, 3>& low = hierarchy.origin;
    std::array<double, 3> high{};
    for (int axis = 0; axis < 3; ++axis)
        high[axis] = low[axis] + hierarchy.root_cells[axis] * hierarchy.root_widths()[axis];
    // Single precision can round a position a little beyond a face.
    const auto in_domain = [&](double position, std::size_t axis) {
        return faces[2 * axis] == GravityFace::periodic ||
               std::abs((position - low[axis]) / (high[axis] - low[axis]) - 0.5) <=
                   0.5 + std::numeric_limits<float>::epsilon();
    };
    const std::vector<double> positions =
        read_checked(file, position_path, {count, 3}, "particle",
                     fmt::format("positions in the domain, from ({}) to ({})", fmt::join(low, ", "),
                                 fmt::join(high, ", ")),
                     in_domain, rows);
    for (std::size_t at = 0; at < positions.size(); ++at)
        problem.particle_position[at % 3].push_back(positions[at]);
    problem.particle_mass = read_finite(file, mass_path, {count}, "particle", rows);
}

void read_face_potentials(const hdf5::File& file, HierarchyProblem& problem) {
    const Hierarchy& hierarchy = problem.hierarchy;
    std::vector<std::string> absent;
    for (int face = 0; face < 6; ++face) {
        if ((*hierarchy.gravity_faces)[face] != GravityFace::dirichlet) continue;
        if (!file.has(face_path(face))) {
            absent.push_back(face_path(face));
            continue;
        }
        const std::vector<double> values =
            read_finite(file, face_path(face), face_shape(hierarchy, face), "row");
        problem.face_potential.resize(face_start(hierarchy, 6));
        std::copy(values.begin(), values.end(),
                  &problem.face_potential[face_start(hierarchy, face)]);
    }
    // A misspelt face would be held at 0 without a word.
    check_face_names(file, absent);
}

void write_settings(const hdf5::File& file, const HierarchyProblem& problem) {
    const Hierarchy& hierarchy = problem.hierarchy;
    const std::vector<double>& factors = problem.scale_factors;
    file.set_attribute("format_version", oldest_version_for(hierarchy));
    file.set_attribute("gravity_faces", faces_text(*hierarchy.gravity_faces));
    file.set_attribute("discretisation", name_of(problem.config.discretisation));
    file.set_attribute("gravitational_constant", problem.gravitational_constant);
    file.set_attribute("background_density", problem.background_density);
    file.set_attribute("scale_factor", factors.empty() ? 1.0 : factors.front());
    if (std::adjacent_find(factors.begin(), factors.end(), std::not_equal_to()) != factors.end())
        file.write(scale_factors_path, {factors.size()}, factors.data());

    file.set_attribute("interpolation", name_of(problem.config.solver.interpolation));
    file.set_attribute("gradient_points", static_cast<int>(problem.config.solver.gradient));
    file.set_attribute("self_cell_weight", problem.config.self_cell_weight);
    file.set_attribute("limiter", problem.config.limiter);
    file.set_attribute("source_as_in_gamer", int(problem.config.source_as_in_gamer));
    if (problem.density_floor != no_floor)
        file.set_attribute("density_floor", problem.density_floor);
    if (problem.has_gas) file.set_attribute("gas_faces", faces_text(hierarchy.gas_faces));
}

void write_particles(const std::optional<hdf5::File>& file, const HierarchyProblem& problem,
                     const Communicator& ranks) {
    const std::size_t count = problem.all_particles;
    std::vector<double> positions(3 * problem.particle_mass.size());
    for (std::size_t at = 0; at < positions.size(); ++at)
        positions[at] = problem.particle_position[at % 3][at / 3];
    SharedDataset<double>(file, mass_path, {count}).write_parts(ranks, problem.particle_mass);
    SharedDataset<double>(file, position_path, {count, 3}).write_parts(ranks, positions);
    if (file) file->group("/particles").set_attribute("deposit", name_of(problem.config.deposit));
}

void write_face_potentials(const hdf5::File& file, const HierarchyProblem& problem) {
    const Hierarchy& hierarchy = problem.hierarchy;
    for (int face = 0; face < 6 && !problem.face_potential.empty(); ++face)
        if ((*hierarchy.gravity_faces)[face] == GravityFace::dirichlet)
            file.write(face_path(face), face_shape(hierarchy, face),
                       &problem.face_potential[face_start(hierarchy, face)]);
}

}  // namespace

HierarchyFile::HierarchyFile(const std::filesystem::path& path)
    : file_(hdf5::File::open(path)), version_(read_version(file_, any_mesh_version)) {
    check_hierarchy_names(file_, version_);
    mesh_size_ = read_mesh_size(file_, version_);
    if (has_potential())
        file_.dataset(potential_path).require_shape(file_.dataset(density_path).shape());
    particles_ = count_particles(file_);

    Hierarchy& hierarchy = settings_.hierarchy;
    read_domain(file_, version_, hierarchy);
    if (const auto faces = faces_attribute<GravityFace>(file_, "gravity_faces")) {
        has_faces_ = true;
        hierarchy.gravity_faces = faces;
    }
    settings_.gravitational_constant = finite_attribute(file_, "gravitational_constant", 1);
    settings_.background_density = finite_attribute(file_, "background_density", 0);
    settings_.config.deposit = read_deposit(file_);
    // An expected potential without the record is MLMG's, or from before there was a choice.
    settings_.config.discretisation = named_attribute<Discretisation>(
        file_, "discretisation",
        has_potential() ? Discretisation::amrex : Discretisation::polished);
    read_patch_method(file_, settings_);
}

Method HierarchyFile::potential_method() const {
    return named_attribute<Method>(file_.dataset(potential_path), "method", Method::composite);
}

bool HierarchyFile::potential_is_stale() const {
    return file_.dataset(potential_path).flag_attribute("stale");
}

bool HierarchyFile::has_face_potential(int face) const { return file_.has(face_path(face)); }

BoxOrder HierarchyFile::complete(HierarchyProblem& problem, PatchRange particles) const {
    BoxOrder order = read_boxes(file_, version_, problem.hierarchy);
    read_scale_factors(file_, problem);
    if (particles_ > 0) read_particles(file_, particles_, particles, problem);
    read_face_potentials(file_, problem);
    return order;
}

void write_problem(const std::optional<hdf5::File>& file, const HierarchyProblem& problem,
                   const BoxOrder& order, const Share& share) {
    if (file) {
        write_settings(*file, problem);
        write_mesh(*file, share, problem.hierarchy, order);
    }
    if (problem.all_particles > 0) write_particles(file, problem, share.ranks());
    if (file) write_face_potentials(*file, problem);
}

}  // namespace poisson_gravity::app
