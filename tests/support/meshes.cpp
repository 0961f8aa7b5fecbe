#include "support/meshes.hpp"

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
            if (hierarchy.gas_faces[2 * axis] == Boundary::periodic)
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
            const bool wraps = hierarchy.gas_faces[2 * axis] == Boundary::periodic;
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

}  // namespace

Hierarchy root_level(std::array<int, 3> cells, Faces faces, GravityFace gravity) {
    Hierarchy hierarchy{cells, 0.375, faces, {{}}, all_faces(gravity)};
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

Hierarchy random_hierarchy(std::array<int, 3> cells, Faces faces, GravityFace gravity,
                           unsigned seed) {
    std::mt19937 random(seed);
    Hierarchy hierarchy = root_level(cells, faces, gravity);
    std::shuffle(hierarchy.levels[0].begin(), hierarchy.levels[0].end(), random);
    for (int level = 1; level <= 3; ++level) refine_randomly(hierarchy, random);
    return hierarchy;
}

Hierarchy enlarged(Hierarchy hierarchy, int patch_size) {
    hierarchy.patch_size = patch_size;
    for (int& cells : hierarchy.root_cells) cells *= patch_size / 8;
    for (std::vector<Corner>& level : hierarchy.levels)
        for (Corner& corner : level)
            for (std::int64_t& cell : corner) cell *= patch_size / 8;
    return hierarchy;
}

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

}  // namespace poisson_gravity::test
