// The mean density of a periodic box, in the patch method.
#include <cmath>
#include <numbers>
#include <numeric>

#include "support/scene.hpp"

namespace poisson_gravity::test {
namespace {

class Background : public OnBackend {};
INSTANTIATE_TEST_SUITE_P(, Background, both_backends, backend_name);

// From mathematics alone. The root has 270 patches, whose sum takes two rounds.
TEST_P(Background, RefinedLevelsFeelTheForceOfAWaveOnAMean) {
    Hierarchy hierarchy = root_level({80, 72, 24}, periodic_faces, GravityFace::periodic);
    add_children({16, 8, 8}, hierarchy.levels.emplace_back());
    Scene scene = here(scene_of(hierarchy, 0));
    const double k = 2 * std::numbers::pi / (80 * hierarchy.root_cell_size);
    const double peak = 4 * std::numbers::pi * scene.gravitational_constant / k;
    std::vector<double> force;
    for (int level = 0; level < 2; ++level)
        for (const Corner& corner : hierarchy.levels[level])
            for (int cell = 0; cell < patch_cells; ++cell) {
                const double x = std::ldexp(double(corner[0] + cell % 8) + 0.5, -level) *
                                 hierarchy.root_cell_size;
                scene.density[force.size()] = 3 + std::cos(k * x);
                force.push_back(-peak * std::sin(k * x));
            }
    // Twice the root's truncation error, (kh)^2 / 12.
    const double bound = peak * std::pow(k * hierarchy.root_cell_size, 2) / 6;
    Scene with_other_background = scene;
    with_other_background.background_density = 1;
    for (const Solution& found :
         {solve<float>(scene), solve<double>(scene), solve<double>(with_other_background)})
        for (std::size_t cell = 0; cell < force.size(); ++cell)
            ASSERT_NEAR(
                found.acceleration[cell / patch_cells * 3 * patch_cells + cell % patch_cells],
                force[cell], bound)
                << cell;
}

// A background too small to change any density keeps the plan from looking for the mean.
TEST_P(Background, AContrastWhoseMeanIsRoundOffKeepsItsBits) {
    Scene scene = here(random_scene({16, 24, 8}, periodic_faces, GravityFace::periodic, 1));
    scene.density_floor = -INFINITY;
    scene.config.source_as_in_gamer = true;
    const auto root_cells = std::ptrdiff_t(scene.hierarchy.levels[0].size()) * patch_cells;
    const double mean =
        std::accumulate(scene.density.begin(), scene.density.begin() + root_cells, 0.0) /
        double(root_cells);
    for (double& density : scene.density) density -= mean;
    const Solution found = solve<float>(scene);
    scene.background_density = 1e-30;
    EXPECT_TRUE(found == solve<float>(scene));
}

}  // namespace
}  // namespace poisson_gravity::test
