#include "forces/trials.hpp"

namespace poisson_gravity::test {
namespace {

Index cell_at(const BoxData& box, const Point& at) {
    Index cell{};
    for (int axis = 0; axis < 3; ++axis)
        cell[axis] = int(std::floor(at[axis] / box.widths[axis]) - double(box.box.first[axis]));
    return cell;
}

}  // namespace

Hierarchy mesh_with(const std::string& faces, Index root_cells,
                    const std::vector<std::vector<Box>>& refined) {
    Hierarchy hierarchy{.root_cells = root_cells, .levels = {}};
    hierarchy.gravity_faces = box({8, 8, 8}, faces).gravity_faces;
    hierarchy.boxes = {{{{}, {root_cells[0], root_cells[1], root_cells[2]}}}};
    hierarchy.boxes.insert(hierarchy.boxes.end(), refined.begin(), refined.end());
    return hierarchy;
}

std::vector<Box> ragged(const Box& region, std::mt19937& random) {
    std::vector<Box> boxes;
    for (auto z = region.first[2]; z < region.end[2]; z += 8)
        for (auto y = region.first[1]; y < region.end[1]; y += 8)
            for (auto x = region.first[0]; x < region.end[0]; x += 8)
                if (random() % 2 == 0 || boxes.empty())
                    boxes.push_back(
                        {{x, y, z},
                         {std::min(x + 8, region.end[0]), std::min(y + 8, region.end[1]),
                          std::min(z + 8, region.end[2])}});
    return boxes;
}

Hierarchy uniform_grid(Hierarchy hierarchy, int times) {
    hierarchy.boxes.resize(1);
    return finer(hierarchy, times);
}

Point anywhere_in(const Point& low, const Point& high, std::mt19937& random) {
    Point at{};
    for (int axis = 0; axis < 3; ++axis)
        at[axis] = std::uniform_real_distribution(low[axis], high[axis])(random);
    return at;
}

double length(const Point& vector) { return std::hypot(vector[0], vector[1], vector[2]); }
Point operator+(const Point& a, const Point& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
Point operator-(const Point& a, const Point& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }

double no_gas(const Point&) { return 0; }

void add_particle(BoxScene& scene, double mass, const Point& at) {
    scene.particle_mass.push_back(mass);
    for (int axis = 0; axis < 3; ++axis) scene.particle_position[axis].push_back(at[axis]);
    scene.config.max_particles = std::max(scene.config.max_particles, scene.particle_mass.size());
}

Point pull_on(const BoxScene& scene, std::size_t particle) {
    const double* pull = &scene.particle_acceleration[3 * particle];
    return {pull[0], pull[1], pull[2]};
}

Point pull_in(const BoxData& box, Index cell) {
    return {box.acceleration(cell, 0), box.acceleration(cell, 1), box.acceleration(cell, 2)};
}

const BoxData& box_at(const BoxScene& scene, const Point& at) {
    return *std::find_if(scene.boxes.rbegin(), scene.boxes.rend(), [&](const BoxData& box) {
        const Index cell = cell_at(box, at), size = box.size();
        return std::ranges::all_of(
            Index{0, 1, 2}, [&](int axis) { return 0 <= cell[axis] && cell[axis] < size[axis]; });
    });
}

Point pull_at(const BoxScene& scene, const Point& at) {
    const BoxData& box = box_at(scene, at);
    return pull_in(box, cell_at(box, at));
}

std::vector<Point> Trial::pulls_on(const std::vector<Point>& positions) {
    scene_.particle_mass = {};
    scene_.particle_position = {};
    for (const Point& at : positions) add_particle(scene_, 1, at);
    solve_boxes(plan_, scene_, Placement::pageable);
    std::vector<Point> pulls(positions.size());
    for (std::size_t particle = 0; particle < pulls.size(); ++particle)
        pulls[particle] = pull_on(scene_, particle);
    return pulls;
}

BoxScene Forces::scene_of(const Hierarchy& hierarchy, const Field& density,
                          std::optional<Deposit> deposit) {
    BoxScene scene = here(box_scene(hierarchy, density));
    for (BoxData& box : scene.boxes) box.face_gradient = {};
    scene.settings.gravitational_constant = newton_constant;
    scene.config.deposit = deposit.value_or(Deposit::cic);
    scene.config.max_particles = deposit ? 2 : 0;
    return scene;
}

INSTANTIATE_TEST_SUITE_P(, Forces, both_backends, backend_name);

}  // namespace poisson_gravity::test
