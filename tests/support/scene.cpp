#include "support/scene.hpp"

#include <cmath>
#include <random>
#include <tuple>

namespace poisson_gravity::test {
namespace {

bool is_composite(const Scene& scene) { return scene.config.solver.scheme == Scheme::composite; }

}  // namespace

bool Solution::operator==(const Solution& other) const {
    const auto arrays = [](const Solution& of) {
        return std::tie(of.potential, of.acceleration, of.iterations, of.status,
                        of.open_face_potential, of.particle_potential, of.particle_acceleration);
    };
    return arrays(*this) == arrays(other);
}

Scene scene_of(const Hierarchy& hierarchy, unsigned seed) {
    std::mt19937 random(seed);
    Scene scene;
    scene.hierarchy = hierarchy;
    scene.config.solver.scheme = Scheme::direct;
    const int per_patch = cubed(hierarchy.patch_size);
    scene.density.resize(hierarchy.patches() * per_patch);
    for (std::size_t cell = 0; cell < scene.density.size(); ++cell) {
        const std::size_t patch = cell / per_patch;
        scene.density[cell] = double(patch % 3) + double(random() % 4096) / 2048;
    }
    return scene;
}

Scene random_scene(std::array<int, 3> cells, Faces faces, GravityFace gravity, unsigned seed) {
    return scene_of(random_hierarchy(cells, faces, gravity, seed), seed);
}

Scene random_scene(unsigned seed) {
    std::mt19937 random(seed);
    std::array<int, 3> cells{};
    Faces faces{};
    for (int axis = 0; axis < 3; ++axis) {
        cells[axis] = 8 * int(1 + random() % 3);
        if (random() % 3 == 0) continue;
        faces[2 * axis] = Boundary(1 + random() % 3);
        faces[2 * axis + 1] = Boundary(1 + random() % 3);
    }
    return random_scene(cells, faces, seed % 2 == 0 ? GravityFace::periodic : GravityFace::open,
                        seed);
}

// Half of them lie in patches of the finest level. Some sit on the edge or the centre of a cell.
void add_particles(Scene& scene, Deposit deposit, std::size_t count) {
    const Hierarchy& hierarchy = scene.hierarchy;
    std::mt19937 random(count);
    std::uniform_real_distribution<double> uniform;
    const int size = hierarchy.patch_size;
    scene.config.deposit = deposit;
    scene.config.max_particles = count + 3;
    for (std::size_t particle = 0; particle < count; ++particle) {
        const int level = particle % 2 == 0 ? 0 : int(hierarchy.levels.size()) - 1;
        const Corner& patch = hierarchy.levels[level][random() % hierarchy.levels[level].size()];
        const double h = std::ldexp(hierarchy.root_cell_size, -level);
        scene.particle_mass.push_back(20 * uniform(random) * h * h * h);
        for (int axis = 0; axis < 3; ++axis) {
            const double cells =
                particle % 5 == 0 ? 0.5 * (random() % (2 * size)) : size * uniform(random);
            scene.particle_position[axis].push_back((patch[axis] + cells) * h);
        }
    }
}

template <class Real>
SceneArrays<Real>::SceneArrays(const Scene& scene, Placement placement, std::ptrdiff_t shift)
    : scene_(scene),
      density_(scene.density, placement, shift),
      potential_(poison<Real>(density_.size()), placement, shift),
      acceleration_(poison<Real>(3 * density_.size()), placement, shift),
      iterations_(poison<std::int32_t>(scene.hierarchy.patches()), placement, shift),
      status_(poison<PatchStatus>(scene.hierarchy.patches()), placement, shift),
      mass_(scene.particle_mass, placement, shift),
      x_(scene.particle_position[0], placement, shift),
      y_(scene.particle_position[1], placement, shift),
      z_(scene.particle_position[2], placement, shift),
      particle_potential_(poison<Real>(mass_.size()), placement, shift),
      particle_acceleration_(poison<Real>(3 * particle_potential_.size()), placement, shift) {
    for (int face = 0; face < 6; ++face) {
        const bool found =
            is_composite(scene) && (*scene.hierarchy.gravity_faces)[face] == GravityFace::open;
        given_faces_.emplace_back(scene.face_potential[face], placement, shift);
        open_faces_.emplace_back(poison<Real>(found ? scene.hierarchy.face_cells(face) : 0),
                                 placement, shift);
    }
}

template <class Real>
HierarchyFields<Real> SceneArrays<Real>::fields() {
    HierarchyFields<Real> fields{
        .gravitational_constant = scene_.gravitational_constant,
        .scale_factors = scene_.scale_factors.empty() ? nullptr : scene_.scale_factors.data(),
        .background_density = scene_.background_density,
        .density_floor = scene_.density_floor,
        .density = density_.data(),
        .particles = {mass_.size(), mass_.data(), {x_.data(), y_.data(), z_.data()}},
        .potential = potential_.data(),
        .acceleration = acceleration_.data(),
        .iterations = iterations_.data(),
        .status = status_.data(),
        .particle_potential = particle_potential_.data(),
        .particle_acceleration = particle_acceleration_.data()};
    for (int face = 0; face < 6; ++face) {
        fields.face_potential[face] = given_faces_[face].data();
        fields.open_face_potential[face] = open_faces_[face].data();
    }
    return fields;
}

template <class Real>
Solution SceneArrays<Real>::solution() const {
    Solution solution{potential_.template values<double>(), acceleration_.template values<double>(),
                      iterations_.values(), status_.values()};
    for (int face = 0; face < 6; ++face)
        solution.open_face_potential[face] = open_faces_[face].template values<double>();
    solution.particle_potential = particle_potential_.template values<double>();
    solution.particle_acceleration = particle_acceleration_.template values<double>();
    return solution;
}

template <class Real>
Solution solve(const Scene& scene, Placement placement, std::ptrdiff_t shift) {
    HierarchyConfig config = scene.config;
    config.execution.memory = memory_of(placement);
    SceneArrays<Real> arrays(scene, placement, shift);
    HierarchyPlan<Real> plan(scene.hierarchy, config);
    plan.submit(arrays.fields());
    plan.wait();
    Solution solution = arrays.solution();
    if (is_composite(scene)) solution.convergence = plan.convergence();
    return solution;
}

template class SceneArrays<float>;
template class SceneArrays<double>;
template Solution solve<float>(const Scene&, Placement, std::ptrdiff_t);
template Solution solve<double>(const Scene&, Placement, std::ptrdiff_t);

}  // namespace poisson_gravity::test
