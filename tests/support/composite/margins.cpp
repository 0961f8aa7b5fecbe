#include "support/composite/margins.hpp"

#include <algorithm>

namespace poisson_gravity::test {
namespace {

bool lies_on(const Hierarchy& mesh, int level, const Corner& patch, int face) {
    return patch[face / 2] == face % 2 * ((std::int64_t{mesh.root_cells[face / 2]} << level) - 8);
}

std::array<int, 6> margins_of(const Scene& scene) {
    const Hierarchy& mesh = scene.hierarchy;
    std::array<int, 6> margins{};
    for (int face = 0; face < 6; ++face) {
        const auto touches = [&](const Corner& patch) { return lies_on(mesh, 1, patch, face); };
        const bool is_touched =
            mesh.levels.size() > 1 && std::ranges::any_of(mesh.levels[1], touches);
        if ((*mesh.gravity_faces)[face] == GravityFace::open &&
            (is_touched || scene.config.max_particles > 0))
            margins[face] = 8;
    }
    return margins;
}

// On each level, the added patches follow the caller's.
Scene with_margins(Scene scene, const std::array<int, 6>& margins) {
    Hierarchy& mesh = scene.hierarchy;
    const std::vector<double> density = std::exchange(scene.density, {});
    const double* next = density.data();
    for (int level = 0; level < std::ssize(mesh.levels); ++level) {
        std::vector<Corner>& patches = mesh.levels[level];
        scene.density.insert(scene.density.end(), next, next + patches.size() * patch_cells);
        next += patches.size() * patch_cells;
        const std::size_t given = patches.size();
        for (int face = 0; face < 6; ++face)
            for (Corner patch : std::vector(patches)) {
                if (margins[face] == 0 || !lies_on(mesh, level, patch, face)) continue;
                patch[face / 2] += face % 2 * 16 - 8;
                patches.push_back(patch);
            }
        scene.density.insert(scene.density.end(), (patches.size() - given) * patch_cells,
                             scene.background_density);
        for (Corner& patch : patches)
            for (int axis = 0; axis < 3; ++axis)
                patch[axis] += std::int64_t{margins[2 * axis]} << level;
    }
    for (int face = 0; face < 6; ++face) mesh.root_cells[face / 2] += margins[face];
    return scene;
}

}  // namespace

PaddedScene::PaddedScene(const Scene& callers)
    : margins(margins_of(callers)), scene(with_margins(callers, margins)), leaves(scene.hierarchy) {
    for (std::size_t patch = 0; patch < scene.hierarchy.patches(); ++patch)
        if (is_callers(leaves.cell(patch * patch_cells))) patches.push_back(patch);
}

bool PaddedScene::is_callers(const MeshCell& cell) const {
    for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t on_root = cell.at[axis] >> cell.level;
        if (on_root < margins[2 * axis] ||
            on_root >= leaves.cells_along(axis, 0) - margins[2 * axis + 1])
            return false;
    }
    return true;
}

}  // namespace poisson_gravity::test
