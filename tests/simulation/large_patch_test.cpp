// The composite equation knows cells, not patches, so cutting large ones up changes no bit.
#include <cmath>

#include "simulation/scenes.hpp"

namespace poisson_gravity::test {
namespace {

class LargePatches : public OnBackend {};
INSTANTIATE_TEST_SUITE_P(, LargePatches, both_backends, backend_name);

// Calls visit(patch, first cell) for each cube of 8^3 cells.
template <class Visit>
void for_each_cube(std::size_t patches, int size, const Visit& visit) {
    for (std::size_t patch = 0; patch < patches; ++patch)
        for (int z = 0; z < size; z += 8)
            for (int y = 0; y < size; y += 8)
                for (int x = 0; x < size; x += 8) visit(patch, Corner{x, y, z});
}

std::vector<double> cut(const std::vector<double>& field, int size, int components, int ghost = 0) {
    const int side = size + 2 * ghost;
    std::vector<double> cubes;
    for_each_cube(field.size() / components / cubed(side), size, [&](std::size_t patch, Corner at) {
        for (int component = 0; component < components; ++component)
            for (int z = 0; z < 8 + 2 * ghost; ++z)
                for (int y = 0; y < 8 + 2 * ghost; ++y) {
                    const double* row = &field[(patch * components + component) * cubed(side) +
                                               at[0] + side * (at[1] + y + side * (at[2] + z))];
                    cubes.insert(cubes.end(), row, row + 8 + 2 * ghost);
                }
    });
    return cubes;
}

Scene cut(Scene scene) {
    const int size = std::exchange(scene.hierarchy.patch_size, 8);
    scene.density = cut(scene.density, size, 1);
    for (std::vector<Corner>& level : scene.hierarchy.levels) {
        const std::vector<Corner> whole = std::exchange(level, {});
        for_each_cube(whole.size(), size, [&](std::size_t patch, Corner at) {
            const auto [x, y, z] = whole[patch];
            level.push_back({x + at[0], y + at[1], z + at[2]});
        });
    }
    return scene;
}

Scene large_scene(int size, const std::string& faces) {
    Hierarchy hierarchy = box({16, 8, 8}, faces);
    add_patch(hierarchy, size == 16 ? 2 : 1, {8, 0, 8});
    Scene scene = composite_scene(enlarged(hierarchy, size));
    scene.config.solver.composite.max_cycles = 2;
    add_particles(scene, Deposit::tsc, 30);
    return scene;
}

template <class Real>
void expect_the_bits_of_small_patches(const Scene& scene, Placement placement) {
    const int size = scene.hierarchy.patch_size;
    const Solution expected = solve<Real>(cut(scene), placement);
    Solution found = solve<Real>(scene, placement);
    EXPECT_EQ(found.iterations, std::vector(scene.hierarchy.patches(), 2));
    EXPECT_EQ(found.status, std::vector(scene.hierarchy.patches(), expected.status.front()));
    found.potential = cut(found.potential, size, 1);
    found.acceleration = cut(found.acceleration, size, 3);
    found.iterations = expected.iterations;
    found.status = expected.status;
    EXPECT_TRUE(found == expected) << size << ", placement " << int(placement);
}

TEST_P(LargePatches, GiveTheBitsOfSmallOnes) {
    for (const int size : {16, 32}) {
        expect_the_bits_of_small_patches<float>(here(large_scene(size, "moppoo")),
                                                placements(backend()).front());
        expect_the_bits_of_small_patches<double>(
            here(large_scene(size, size == 16 ? "pppppp" : "dmppdd")),
            placements(backend()).back());
    }
}

// After a regrid, the refined levels are solved again from a guess and a blended root.
std::vector<double> padded_after_a_step(const Scene& scene, Placement placement, int ghost) {
    const int side = scene.hierarchy.patch_size + 2 * ghost;
    const std::size_t values = scene.hierarchy.patches() * cubed(side);
    GuardedArray<double> padded(poison<double>(values), placement);
    GuardedArray<double> earlier(std::vector<double>(values, 1), placement);
    SceneArrays<double> arrays(scene, placement);
    HierarchyFields<double> fields = arrays.fields();
    const int first_own = ghost * (1 + side + side * side);
    fields.potential = padded.data() + first_own;
    fields.potential_strides = block_strides(side, 1);
    fields.potential_ghost = ghost;

    HierarchyPlan<double> plan = plan_for<double>(scene, placement);
    plan.submit(fields);
    plan.regrid(2, {});
    plan.regrid(2, levels_from(scene, 2));
    fields.levels.first = 1;
    fields.warm_start = true;
    fields.earlier_potential = earlier.data() + first_own;
    fields.earlier_weight = 0.25;
    plan.submit(fields);
    plan.wait();
    return padded.values();
}

TEST_P(LargePatches, TakeRegridsRangesAndGhostCells) {
    for (const int size : {16, 32})
        for (const Placement placement : placements(backend())) {
            const Scene scene = here(large_scene(size, "dmppdd"));
            // Only at a patch's own faces is the first layer the equation's.
            const auto without_first_layers = [](std::vector<double> cubes) {
                const auto outside = [](std::size_t at) {
                    return std::abs(int(at % 14) - std::clamp(int(at % 14), 3, 10));
                };
                for (std::size_t at = 0; at < cubes.size(); ++at)
                    if (outside(at) == 1 || outside(at / 14) == 1 || outside(at / 196) == 1)
                        cubes[at] = 0;
                return cubes;
            };
            EXPECT_TRUE(
                without_first_layers(cut(padded_after_a_step(scene, placement, 3), size, 1, 3)) ==
                without_first_layers(padded_after_a_step(cut(scene), placement, 3)))
                << size << ", placement " << int(placement);
        }
}

TEST_P(LargePatches, AreNamedAsTheCallerNumbersThem) {
    Scene scene = here(large_scene(16, "dmppdd"));
    scene.hierarchy.levels.pop_back();
    scene.density.resize(scene.hierarchy.patches() * cubed(16));
    scene.density.back() = NAN;
    const Convergence ended = solve<float>(scene).convergence;
    EXPECT_EQ(ended.status, SolveStatus::not_finite);
    EXPECT_EQ(ended.level, 1U);
    EXPECT_EQ(ended.patch, scene.hierarchy.levels[1].size() - 1);
}

}  // namespace
}  // namespace poisson_gravity::test
