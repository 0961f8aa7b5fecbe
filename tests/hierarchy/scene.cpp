#include "hierarchy/scene.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <set>

namespace poisson_gravity::test {
namespace {

bool can_be_refined(const Hierarchy& hierarchy, const Corner& patch) {
    const std::vector<Corner>& level = hierarchy.levels.back();
    const std::set<Corner> present(level.begin(), level.end());
    for (int direction = 0; direction < 27; ++direction) {
        const std::array step{direction % 3 - 1, direction / 3 % 3 - 1, direction / 9 - 1};
        Corner next{};
        bool inside = true;
        for (int axis = 0; axis < 3; ++axis) {
            const int cells = hierarchy.root_cells[axis] << (hierarchy.levels.size() - 1);
            next[axis] = patch[axis] + 8 * step[axis];
            if (hierarchy.faces[2 * axis] == Boundary::periodic)
                next[axis] = (next[axis] + cells) % cells;
            inside = inside && next[axis] >= 0 && next[axis] < cells;
        }
        if (inside && !present.contains(next)) return false;
    }
    return true;
}

// Level 1 covers the corners of the box, since they can be refined again whatever the boundaries.
void refine_randomly(Hierarchy& hierarchy, std::mt19937& random) {
    const bool is_first = hierarchy.levels.size() == 1;
    const auto in_corner = [&](const Corner& patch) {
        for (int axis = 0; axis < 3; ++axis) {
            const bool wraps = hierarchy.faces[2 * axis] == Boundary::periodic;
            if (patch[axis] != 0 && !(wraps && patch[axis] == hierarchy.root_cells[axis] - 8))
                return false;
        }
        return true;
    };
    std::vector<Corner> children;
    for (const Corner& patch : hierarchy.levels.back()) {
        if (is_first && in_corner(patch))
            add_children(patch, children);
        else if (children.size() < 12 && can_be_refined(hierarchy, patch))
            add_children(patch, children, std::min<int>(8, 1 + random() % 12));
    }
    std::shuffle(children.begin(), children.end(), random);
    if (!children.empty()) hierarchy.levels.push_back(children);
}

template <class T, class From>
Array<T> array_of(const std::vector<From>& values, Placement placement) {
    const std::vector<T> converted(values.begin(), values.end());
    Array<T> array(values.size(), placement);
    if (placement == Placement::device && !values.empty())
        copy_with_device(array.data(), converted.data(), values.size(), 0);
    else
        std::copy(converted.begin(), converted.end(), array.data());
    return array;
}

template <class To, class T>
std::vector<To> values_of(const Array<T>& array, Placement placement) {
    if (placement != Placement::device) return {array.span().begin(), array.span().end()};
    std::vector<T> values(array.size());
    copy_with_device(values.data(), array.data(), array.size(), 0);
    return {values.begin(), values.end()};
}

}  // namespace

Hierarchy root_level(std::array<int, 3> cells, Faces faces, RootGravity gravity) {
    Hierarchy hierarchy{cells, 0.375, faces, gravity, {{}}};
    for (int z = 0; z < cells[2]; z += 8)
        for (int y = 0; y < cells[1]; y += 8)
            for (int x = 0; x < cells[0]; x += 8) hierarchy.levels[0].push_back({x, y, z});
    return hierarchy;
}

void add_children(const Corner& parent, std::vector<Corner>& level, int count) {
    for (int child = 0; child < count; ++child)
        level.push_back({2 * parent[0] + child % 2 * 8, 2 * parent[1] + child / 2 % 2 * 8,
                         2 * parent[2] + child / 4 * 8});
}

Scene scene_of(const Hierarchy& hierarchy, unsigned seed) {
    std::mt19937 random(seed);
    Scene scene;
    scene.hierarchy = hierarchy;
    scene.density.resize(hierarchy.patches() * patch_cells);
    for (std::size_t cell = 0; cell < scene.density.size(); ++cell) {
        const std::size_t patch = cell / patch_cells;
        scene.density[cell] = double(patch % 3) + double(random() % 4096) / 2048;
    }
    return scene;
}

Scene random_scene(std::array<int, 3> cells, Faces faces, RootGravity gravity, unsigned seed) {
    std::mt19937 random(seed);
    Hierarchy hierarchy = root_level(cells, faces, gravity);
    std::shuffle(hierarchy.levels[0].begin(), hierarchy.levels[0].end(), random);
    for (int level = 1; level <= 3; ++level) refine_randomly(hierarchy, random);
    return scene_of(hierarchy, seed);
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
    return random_scene(cells, faces, RootGravity(seed % 2), seed);
}

// Half of them lie in patches of the finest level. Some sit on the edge or the centre of a cell.
void add_particles(Scene& scene, Deposit deposit, std::size_t count) {
    const Hierarchy& hierarchy = scene.hierarchy;
    std::mt19937 random(count);
    std::uniform_real_distribution<double> uniform;
    scene.config.deposit = deposit;
    scene.config.max_particles = count + 3;
    for (std::size_t particle = 0; particle < count; ++particle) {
        const int level = particle % 2 == 0 ? 0 : int(hierarchy.levels.size()) - 1;
        const Corner& patch = hierarchy.levels[level][random() % hierarchy.levels[level].size()];
        const double h = std::ldexp(hierarchy.root_cell_size, -level);
        scene.particle_mass.push_back(20 * uniform(random) * h * h * h);
        for (int axis = 0; axis < 3; ++axis) {
            const double cells = particle % 5 == 0 ? 0.5 * (random() % 16) : 8 * uniform(random);
            scene.particle_position[axis].push_back((patch[axis] + cells) * h);
        }
    }
}

template <class Real>
SceneArrays<Real>::SceneArrays(const Scene& scene, Placement placement)
    : scene_(scene),
      placement_(placement),
      density_(array_of<Real>(scene.density, placement)),
      potential_(array_of<Real>(std::vector<Real>(density_.size(), NAN), placement)),
      acceleration_(array_of<Real>(std::vector<Real>(3 * density_.size(), NAN), placement)),
      iterations_(array_of<std::int32_t>(std::vector(scene.hierarchy.patches(), -1), placement)),
      status_(array_of<PatchStatus>(std::vector(iterations_.size(), PatchStatus(-1)), placement)),
      mass_(array_of<double>(scene.particle_mass, placement)),
      x_(array_of<double>(scene.particle_position[0], placement)),
      y_(array_of<double>(scene.particle_position[1], placement)),
      z_(array_of<double>(scene.particle_position[2], placement)) {}

template <class Real>
HierarchyFields<Real> SceneArrays<Real>::fields() {
    return {.gravitational_constant = scene_.gravitational_constant,
            .scale_factors = scene_.scale_factors.empty() ? nullptr : scene_.scale_factors.data(),
            .background_density = scene_.background_density,
            .density_floor = scene_.density_floor,
            .density = density_.data(),
            .particles = {mass_.size(), mass_.data(), {x_.data(), y_.data(), z_.data()}},
            .potential = potential_.data(),
            .acceleration = acceleration_.data(),
            .iterations = iterations_.data(),
            .status = status_.data()};
}

template <class Real>
Solution SceneArrays<Real>::solution() const {
    return {values_of<double>(potential_, placement_), values_of<double>(acceleration_, placement_),
            values_of<std::int32_t>(iterations_, placement_),
            values_of<PatchStatus>(status_, placement_)};
}

template <class Real>
Solution solve(const Scene& scene, Placement placement) {
    HierarchyConfig config = scene.config;
    config.execution.memory = placement == Placement::device ? Memory::device : Memory::host;
    SceneArrays<Real> arrays(scene, placement);
    HierarchyPlan<Real> plan(scene.hierarchy, config);
    plan.submit(arrays.fields());
    plan.wait();
    return arrays.solution();
}

template class SceneArrays<float>;
template class SceneArrays<double>;
template Solution solve<float>(const Scene&, Placement);
template Solution solve<double>(const Scene&, Placement);

double worst_level_error(const Hierarchy& hierarchy, const std::vector<double>& a,
                         const std::vector<double>& b) {
    const std::size_t per_patch = b.size() / hierarchy.patches();
    double worst = 0;
    std::size_t at = 0;
    for (const std::vector<Corner>& level : hierarchy.levels) {
        double difference = 0;
        double size = std::numeric_limits<double>::min();
        for (const std::size_t end = at + level.size() * per_patch; at < end; ++at) {
            if (std::isnan(a.at(at) - b[at])) return NAN;
            difference = std::max(difference, std::abs(a[at] - b[at]));
            size = std::max(size, std::abs(b[at]));
        }
        worst = std::max(worst, difference / size);
    }
    return worst;
}

bool has_gpu() {
    try {
        return device_count() > 0;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace poisson_gravity::test
