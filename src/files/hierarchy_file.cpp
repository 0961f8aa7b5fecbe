#include "files/hierarchy_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "files/attributes.hpp"
#include "files/batch_file.hpp"
#include "files/faces.hpp"
#include "files/known_items.hpp"

namespace poisson_gravity::app {
namespace {

constexpr const char* root_cells_path = "/hierarchy/root_cells";
constexpr const char* level_path = "/hierarchy/level";
constexpr const char* corner_path = "/hierarchy/corner";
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

// Reads these rows, or else all, as doubles, so that a fraction is seen and not cut off. A value
// that is not allowed(value, column) is refused, with the number of its row, which is a `row_name`.
template <class Allowed>
std::vector<double> read_checked(const hdf5::File& file, const std::string& path,
                                 const hdf5::Shape& shape, const char* row_name,
                                 const std::string& rule, const Allowed& allowed,
                                 std::optional<PatchRange> rows = std::nullopt) {
    const hdf5::Dataset dataset = file.dataset(path);
    dataset.require_squeezed_shape(shape);
    const std::size_t columns = shape.size() > 1 ? shape.back() : 1;
    const auto [first, count] = rows.value_or(PatchRange{0, shape.front()});
    std::vector<double> values(count * columns);
    dataset.read_rows_of(shape, first, count, values.data());
    for (std::size_t at = 0; at < values.size(); ++at)
        if (!std::isfinite(values[at]) || !allowed(values[at], at % columns))
            file.fail(fmt::format("{} holds {} for {} {}, and must hold {}", path, values[at],
                                  row_name, first + at / columns, rule));
    return values;
}

std::vector<double> read_finite(const hdf5::File& file, const std::string& path,
                                const hdf5::Shape& shape, const char* row_name,
                                std::optional<PatchRange> rows = std::nullopt) {
    return read_checked(
        file, path, shape, row_name, "finite numbers", [](double, std::size_t) { return true; },
        rows);
}

std::vector<double> read_whole(const hdf5::File& file, const std::string& path,
                               const hdf5::Shape& shape, const char* row_name, std::int64_t least,
                               std::int64_t most) {
    return read_checked(file, path, shape, row_name,
                        fmt::format("whole numbers from {} to {}", least, most),
                        [=](double value, std::size_t) {
                            return value == std::floor(value) && value >= least && value <= most;
                        });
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

int patch_size_of(const hdf5::Dataset& density) {
    const hdf5::Shape& shape = density.shape();
    for (const int side : patch_sides) {
        refuse_reversed_axes(density, side);
        if (!shape.empty() && shape.front() > 0 && shape == cubes_shape(shape.front(), side))
            return side;
    }
    density.fail(
        fmt::format("{} is {}, and must be [patches][P][P][P] with at least one patch, where the "
                    "patch size P is {}",
                    density.name(), hdf5::format_shape(shape), all_patch_sides()));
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

PatchOrder read_patches(const hdf5::File& file, std::size_t patches, Hierarchy& hierarchy) {
    constexpr std::int64_t far = std::int64_t{1} << 53;  // validation tells what lies outside
    const std::vector<double> levels =
        read_whole(file, level_path, {patches}, "patch", 0, max_levels - 1);
    const std::vector<double> corners =
        read_whole(file, corner_path, {patches, 3}, "patch", -far, far);
    hierarchy.levels.resize(
        static_cast<std::size_t>(*std::max_element(levels.begin(), levels.end())) + 1);
    std::vector<std::size_t> numbers(patches);
    for (std::size_t row = 0; row < patches; ++row) {
        std::vector<Corner>& level = hierarchy.levels[static_cast<std::size_t>(levels[row])];
        numbers[row] = level.size();
        std::copy_n(&corners[3 * row], 3, level.emplace_back().begin());
    }
    for (std::size_t row = 0; row < patches; ++row)
        numbers[row] += first_patch(hierarchy, static_cast<std::size_t>(levels[row]));
    return PatchOrder(std::move(numbers));
}

void read_scale_factors(const hdf5::File& file, HierarchyProblem& problem) {
    const std::size_t levels = problem.hierarchy.levels.size();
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
    std::array<double, 3> box{};
    for (int axis = 0; axis < 3; ++axis)
        box[axis] = hierarchy.root_cells[axis] * hierarchy.root_cell_size;
    // Single precision can round a position a little beyond a face.
    const auto in_box = [&](double position, std::size_t axis) {
        return faces[2 * axis] == GravityFace::periodic ||
               std::abs(position / box[axis] - 0.5) <= 0.5 + std::numeric_limits<float>::epsilon();
    };
    const std::vector<double> positions = read_checked(
        file, position_path, {count, 3}, "particle",
        fmt::format("positions in the box, from (0, 0, 0) to ({})", fmt::join(box, ", ")), in_box,
        rows);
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
    file.set_attribute("format_version", file_format_version);
    file.set_attribute("root_cell_size", hierarchy.root_cell_size);
    file.set_attribute("gravity_faces", faces_text(*hierarchy.gravity_faces));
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

void write_patches(const hdf5::File& file, const Hierarchy& hierarchy, const PatchOrder& order) {
    std::vector<std::int64_t> corners;
    std::vector<std::int32_t> levels;
    for (std::size_t row = 0, rows = hierarchy.patches(); row < rows; ++row) {
        const auto [level, corner] = locate_patch(hierarchy, order.patch_in(row));
        corners.insert(corners.end(), corner.begin(), corner.end());
        levels.push_back(static_cast<std::int32_t>(level));
    }
    file.write(root_cells_path, {3}, hierarchy.root_cells.data());
    file.write(corner_path, {levels.size(), 3}, corners.data());
    file.write(level_path, {levels.size()}, levels.data());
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

HierarchyFile::HierarchyFile(const std::filesystem::path& path) : file_(hdf5::File::open(path)) {
    check_version(file_);
    check_hierarchy_names(file_);
    Hierarchy& hierarchy = settings_.hierarchy;
    const hdf5::Dataset density = file_.dataset(density_path);
    hierarchy.patch_size = patch_size_of(density);
    patches_ = density.shape().front();
    if (has_potential()) file_.dataset(potential_path).require_shape(density.shape());
    particles_ = count_particles(file_);

    const std::vector<double> cells =
        read_whole(file_, root_cells_path, {3}, "axis", hierarchy.patch_size, max_root_cells);
    std::copy(cells.begin(), cells.end(), hierarchy.root_cells.begin());
    hierarchy.root_cell_size = positive_attribute(file_, "root_cell_size");
    if (const auto faces = faces_attribute<GravityFace>(file_, "gravity_faces")) {
        has_faces_ = true;
        hierarchy.gravity_faces = faces;
    }
    settings_.gravitational_constant = finite_attribute(file_, "gravitational_constant", 1);
    settings_.background_density = finite_attribute(file_, "background_density", 0);
    settings_.config.deposit = read_deposit(file_);
    read_patch_method(file_, settings_);
}

Method HierarchyFile::potential_method() const {
    return named_attribute<Method>(file_.dataset(potential_path), "method", Method::composite);
}

bool HierarchyFile::potential_is_stale() const {
    return file_.dataset(potential_path).flag_attribute("stale");
}

bool HierarchyFile::has_face_potential(int face) const { return file_.has(face_path(face)); }

PatchOrder HierarchyFile::complete(HierarchyProblem& problem, PatchRange particles) const {
    PatchOrder order = read_patches(file_, patches_, problem.hierarchy);
    read_scale_factors(file_, problem);
    if (particles_ > 0) read_particles(file_, particles_, particles, problem);
    read_face_potentials(file_, problem);
    return order;
}

void write_problem(const std::optional<hdf5::File>& file, const HierarchyProblem& problem,
                   const PatchOrder& order, const Communicator& ranks) {
    if (file) {
        write_settings(*file, problem);
        write_patches(*file, problem.hierarchy, order);
    }
    if (problem.all_particles > 0) write_particles(file, problem, ranks);
    if (file) write_face_potentials(*file, problem);
}

}  // namespace poisson_gravity::app
