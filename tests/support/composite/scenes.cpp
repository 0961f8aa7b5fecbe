#include "support/composite/scenes.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace poisson_gravity::test {

Hierarchy box(std::array<int, 3> cells, const std::string& faces) {
    Hierarchy hierarchy = root_level(cells, {}, {});
    hierarchy.gravity_faces = GravityFaces{};
    for (int face = 0; face < 6; ++face)
        (*hierarchy.gravity_faces)[face] = GravityFace(std::string("pmdo").find(faces.at(face)));
    return hierarchy;
}

void add_patch(Hierarchy& hierarchy, int level, const Corner& corner) {
    if (level >= std::ssize(hierarchy.levels)) hierarchy.levels.resize(level + 1);
    if (std::ranges::count(hierarchy.levels[level], corner) > 0) return;
    hierarchy.levels[level].push_back(corner);
    for (int vertex = 0; vertex < 8; ++vertex) {
        Corner coarse{};
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t cells = std::int64_t{hierarchy.root_cells[axis]} << (level - 1);
            const std::int64_t touched = corner[axis] / 2 + ((vertex >> axis & 1) != 0 ? 4 : -1);
            const bool wraps = (*hierarchy.gravity_faces)[2 * axis] == GravityFace::periodic;
            coarse[axis] = (wraps ? (touched + cells) % cells
                                  : std::clamp<std::int64_t>(touched, 0, cells - 1)) /
                           8 * 8;
        }
        add_patch(hierarchy, level - 1, coarse);
    }
}

void refine(Hierarchy& hierarchy, int level, const Point& low, const Point& high) {
    const auto cell = [&](double x) {
        return std::llround(std::ldexp(x / hierarchy.root_cell_size, level));
    };
    for (std::int64_t z = cell(low[2]); z < cell(high[2]); z += 8)
        for (std::int64_t y = cell(low[1]); y < cell(high[1]); y += 8)
            for (std::int64_t x = cell(low[0]); x < cell(high[0]); x += 8)
                add_patch(hierarchy, level, {x, y, z});
}

Hierarchy ragged(Hierarchy root, int depth, int count, unsigned seed) {
    std::mt19937 random(seed);
    for (int patch = 0; patch < count; ++patch) {
        const int level = patch == 0 ? depth : 1 + int(random() % depth);
        Corner corner{};
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t places = std::int64_t{root.root_cells[axis] / 8} << level;
            const bool on_face = patch % 2 == 1 && axis == patch / 2 % 3;
            const auto drawn = std::int64_t(random());
            corner[axis] = 8 * (on_face ? drawn % 2 * (places - 1) : drawn % places);
        }
        add_patch(root, level, corner);
    }
    for (std::vector<Corner>& level : root.levels) std::shuffle(level.begin(), level.end(), random);
    return root;
}

Scene composite_scene(const Hierarchy& hierarchy, unsigned seed) {
    Scene scene = scene_of(hierarchy, seed);
    scene.config.solver.scheme = Scheme::composite;
    std::mt19937 random(seed);
    set_face_potential(scene, [&](const Point&) { return double(random() % 1024) / 256 - 1; });
    return scene;
}

Scene small_scene(const std::string& faces, unsigned seed) {
    return composite_scene(ragged(box({16, 8, 24}, faces), 2, 8, seed), seed);
}

std::vector<double> sampled(const Leaves& leaves, const Field& field) {
    std::vector<double> values(leaves.size());
    for (std::size_t index = 0; index < values.size(); ++index)
        values[index] = field(leaves.centre(index));
    return values;
}

void set_face_potential(Scene& scene, const Field& potential) {
    const Hierarchy& hierarchy = scene.hierarchy;
    const double h = hierarchy.root_cell_size;
    for (int face = 0; face < 6; ++face) {
        if ((*hierarchy.gravity_faces)[face] != GravityFace::dirichlet) continue;
        scene.face_potential[face].resize(hierarchy.face_cells(face));
        for (std::size_t cell = 0; cell < hierarchy.face_cells(face); ++cell) {
            Point at{};
            std::size_t rest = cell;
            for (int axis = 0; axis < 3; ++axis) {
                const int cells = hierarchy.root_cells[axis];
                at[axis] = h * (axis == face / 2 ? face % 2 * cells : double(rest % cells) + 0.5);
                if (axis != face / 2) rest /= cells;
            }
            scene.face_potential[face][cell] = potential(at);
        }
    }
}

void add_particle(Scene& scene, double mass, const Point& position) {
    scene.particle_mass.push_back(mass);
    for (int axis = 0; axis < 3; ++axis) scene.particle_position[axis].push_back(position[axis]);
    scene.config.max_particles = scene.particle_mass.size();
}

}  // namespace poisson_gravity::test
