// What must hold for any hierarchy, on seeded random ones.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "support/scene.hpp"

namespace poisson_gravity::test {
namespace {

class Property : public OnBackend {
protected:
    template <class Check>
    static void for_random_scenes(const Check& check) {
        for (unsigned seed = 100; seed < 106; ++seed) {
            SCOPED_TRACE(testing::Message() << "seed " << seed);
            Scene scene = here(random_scene(seed));
            scene.config.solver.interpolation = Interpolation(4 + seed / 2 % 2);
            check(scene);
        }
    }

    static void expect_potential(const Scene& scene, const std::vector<double>& expected) {
        EXPECT_LT(worst_level_error(scene.hierarchy, solve<double>(scene).potential, expected),
                  1e-11);
    }
};
INSTANTIATE_TEST_SUITE_P(, Property, both_backends, backend_name);

// Rearranges the cells within every patch.
std::vector<double> rearranged(const std::vector<double>& field, int (*source_of)(int)) {
    std::vector<double> result(field.size());
    for (std::size_t at = 0; at < field.size(); ++at)
        result[at] = field[at - at % patch_cells + source_of(int(at % patch_cells))];
    return result;
}

// Without slopes, the interpolation of the density is linear and treats the axes alike.
TEST_P(Property, IsLinear) {
    for_random_scenes([](Scene scene) {
        scene.config.limiter = 0;
        scene.density_floor = -INFINITY;
        Scene other = scene;
        other.density = scene_of(scene.hierarchy, 1).density;
        std::vector<double> expected = solve<double>(scene).potential;
        const std::vector<double> second = solve<double>(other).potential;
        for (std::size_t at = 0; at < expected.size(); ++at) {
            expected[at] -= 3 * second[at];
            scene.density[at] -= 3 * other.density[at];
        }
        expect_potential(scene, expected);
    });
}

TEST_P(Property, IgnoresAConstantAddedToDensityAndBackground) {
    for_random_scenes([](Scene scene) {
        scene.background_density = 1;
        const std::vector<double> expected = solve<double>(scene).potential;
        for (double& density : scene.density) density += 5;
        scene.background_density += 5;
        expect_potential(scene, expected);
    });
}

TEST_P(Property, MirrorsWithTheBox) {
    for_random_scenes([](Scene scene) {
        const auto mirror = [](int cell) { return cell ^ 7; };
        const std::vector<double> expected = rearranged(solve<double>(scene).potential, mirror);
        scene.density = rearranged(scene.density, mirror);
        Hierarchy& box = scene.hierarchy;
        std::swap(box.gas_faces[0], box.gas_faces[1]);
        for (std::size_t level = 0; level < box.levels.size(); ++level)
            for (Corner& corner : box.levels[level])
                corner[0] = (box.root_cells[0] << level) - 8 - corner[0];
        expect_potential(scene, expected);
    });
}

TEST_P(Property, FollowsASwapOfAxes) {
    for_random_scenes([](Scene scene) {
        scene.config.limiter = 0;
        const auto swap = [](int cell) { return cell / 64 + cell / 8 % 8 * 8 + cell % 8 * 64; };
        const std::vector<double> expected = rearranged(solve<double>(scene).potential, swap);
        scene.density = rearranged(scene.density, swap);
        Hierarchy& box = scene.hierarchy;
        std::swap(box.root_cells[0], box.root_cells[2]);
        std::swap_ranges(&box.gas_faces[0], &box.gas_faces[2], &box.gas_faces[4]);
        for (auto& level : box.levels)
            for (Corner& corner : level) std::swap(corner[0], corner[2]);
        expect_potential(scene, expected);
    });
}

TEST_P(Property, SchemesAgree) {
    for_random_scenes([](Scene scene) {
        const std::vector<double> expected = solve<double>(scene).potential;
        for (const Scheme scheme : {Scheme::sor, Scheme::mg}) {
            scene.config.solver.scheme = scheme;
            expect_potential(scene, expected);
        }
    });
}

TEST_P(Property, OrderOfPatchesChangesNoBit) {
    const auto reverse_levels = [](const Hierarchy& hierarchy, std::vector<double> field) {
        std::size_t first = 0;
        for (const auto& level : hierarchy.levels) {
            for (std::size_t a = first, b = first + level.size() - 1; a < b; ++a, --b)
                std::swap_ranges(&field[a * patch_cells], &field[(a + 1) * patch_cells],
                                 &field[b * patch_cells]);
            first += level.size();
        }
        return field;
    };
    for_random_scenes([&](Scene scene) {
        const auto expected = reverse_levels(scene.hierarchy, solve<float>(scene).potential);
        scene.density = reverse_levels(scene.hierarchy, scene.density);
        for (auto& level : scene.hierarchy.levels) std::reverse(level.begin(), level.end());
        EXPECT_TRUE(solve<float>(scene).potential == expected);
    });
}

TEST_P(Property, ThreadsChunksAndOrderOfParticlesChangeNoBit) {
    for (const Scheme scheme : {Scheme::sor, Scheme::mg, Scheme::direct}) {
        Scene scene = here(random_scene({24, 16, 16}, mixed_faces, GravityFace::open, 8));
        add_particles(scene, Deposit::tsc, 20000);
        scene.config.solver.scheme = scheme;
        scene.config.execution.threads = 1;
        const Solution expected = solve<double>(scene);

        scene.config.execution.threads = 5;
        scene.config.execution.chunk_patches = 3;
        std::reverse(scene.particle_mass.begin(), scene.particle_mass.end());
        for (auto& position : scene.particle_position)
            std::reverse(position.begin(), position.end());
        Solution reversed = solve<double>(scene);
        std::ranges::reverse(reversed.particle_potential);
        std::ranges::reverse(reversed.particle_acceleration);
        for (std::size_t x = 0; x < reversed.particle_acceleration.size(); x += 3)
            std::swap(reversed.particle_acceleration[x], reversed.particle_acceleration[x + 2]);
        EXPECT_TRUE(reversed == expected) << "scheme " << int(scheme);
    }
}

}  // namespace
}  // namespace poisson_gravity::test
