#include "simulation/scenes.hpp"
#include "support/heap/heap.hpp"

namespace poisson_gravity::test {
namespace {

class Regrid : public OnBackend {};
INSTANTIATE_TEST_SUITE_P(, Regrid, both_backends, backend_name);

// None is heavy enough for a regrid to add blocks round it, even on level 5.
Scene with_particles(Scene scene) {
    add_particles(scene, Deposit::tsc, 30);
    for (double& mass : scene.particle_mass) mass *= 1e-5;
    return scene;
}

Scene cut_to(Scene scene, std::size_t levels) {
    scene.hierarchy.levels.resize(levels);
    scene.density.resize(scene.hierarchy.patches() * patch_cells);
    return scene;
}

// The root's order is the plan's for good.
Scene on_root_of(const Scene& first, Scene scene) {
    scene.hierarchy.levels[0] = first.hierarchy.levels[0];
    return scene;
}

TEST_P(Regrid, GivesTheBitsOfAFreshPlan) {
    for (const Scheme scheme : {Scheme::direct, Scheme::mg, Scheme::composite})
        for (const bool periodic : {false, true}) {
            const Placement placement =
                periodic ? placements(backend()).back() : Placement::pageable;
            const Scene first = here(with_particles(cut_to(scene_for(scheme, periodic, 1), 1)));
            HierarchyPlan<float> plan = plan_for<float>(first, placement);
            for (const unsigned seed : {2, 3, 4}) {
                SCOPED_TRACE(testing::Message() << int(scheme) << periodic << seed);
                const Scene next = here(with_particles(
                    on_root_of(first, scene_for(scheme, periodic, seed, seed == 3 ? 5 : 2))));
                plan.regrid(1, levels_from(next, 1));
                EXPECT_TRUE(solve_with(plan, next, placement) == solve<float>(next));
            }
            plan.regrid(1, {});
            EXPECT_TRUE(solve_with(plan, first, placement) == solve<float>(first));
        }
}

TEST_P(Regrid, SurroundsAHeavyBodyOnlyIfItPolishes) {
    for (const Discretisation discretisation : {Discretisation::polished, Discretisation::amrex}) {
        Hierarchy mesh = box({16, 16, 16}, "pppppp");
        add_patch(mesh, 1, {8, 8, 8});
        Scene scene = here(composite_scene(mesh));
        scene.config.discretisation = discretisation;
        add_particle(scene, 100, {1.6, 2, 2});
        HierarchyPlan<double> plan = plan_for<double>(scene);
        const Solution fresh = solve_with(plan, scene);
        plan.regrid(1, levels_from(scene, 1));
        EXPECT_EQ(solve_with(plan, scene) == fresh, discretisation == Discretisation::amrex);
    }
}

TEST_P(Regrid, KeepsTheCoarserLevels) {
    for (const Scheme scheme : both_methods) {
        const Scene whole = here(scene_for(scheme, false, 2));
        ASSERT_GT(whole.hierarchy.levels.size(), 2U);
        const Scene coarse = cut_to(whole, 2);
        HierarchyPlan<double> plan = plan_for<double>(coarse);
        plan.regrid(2, levels_from(whole, 2));
        EXPECT_TRUE(solve_with(plan, whole) == solve<double>(whole));
        plan.regrid(2, {{}, {}});
        EXPECT_TRUE(solve_with(plan, coarse) == solve<double>(coarse));
    }
}

TEST_P(Regrid, ARefusedMeshIsNamedAndLeavesThePlanUsable) {
    using Faults = std::vector<std::pair<std::vector<std::vector<Corner>>, std::string>>;
    const Faults of_patch_method{
        {{{{0, 0, 0}, {8, 4, 0}}}, "patch 1 of level 1, at cell (8, 4, 0), does not start at"},
        {{{{0, 0, 0}}, {{32, 0, 0}}}, "no parent on level 1"},
        {{{}, {{0, 0, 0}}}, "no parent on level 1"},
        {{{{8, 8, 8}}, {{16, 16, 16}}}, "at cell (0, 0, 0) of level 1"}};
    const Faults of_both{
        {{{{-8, 0, 0}}}, "lies outside the domain of 32 x 48 x 32"},
        {{{{0, 0, 0}, {8, 0, 0}, {0, 0, 0}}},
         "patch 2 of level 1, at cell (0, 0, 0), overlaps patch 0"},
        {std::vector<std::vector<Corner>>(max_levels), "the number of levels is 33"}};
    for (const Scheme scheme : both_methods) {
        const Scene scene = here(scene_for(scheme, false, 1));
        HierarchyPlan<float> plan = plan_for<float>(scene);
        const Solution before = solve_with(plan, scene);
        Faults faults = scheme == Scheme::composite ? Faults{} : of_patch_method;
        faults.insert(faults.end(), of_both.begin(), of_both.end());
        for (const auto& mesh : faults) {
            EXPECT_TRUE(throws(ErrorKind::invalid_argument, mesh.second,
                               [&] { plan.regrid(1, mesh.first); }));
            EXPECT_TRUE(solve_with(plan, scene) == before) << mesh.second;
        }
        EXPECT_TRUE(throws(ErrorKind::invalid_argument, "the first level to replace",
                           [&] { plan.regrid(scene.hierarchy.levels.size() + 1, {}); }));
    }
}

TEST_P(Regrid, MemoryStaysFlatOverAThousand) {
    for (const auto& [scheme, periodic] : {std::pair{Scheme::direct, false},
                                           {Scheme::composite, true},
                                           {Scheme::composite, false}}) {
        std::vector<std::vector<std::vector<Corner>>> meshes;
        for (unsigned seed = 1; seed <= 5; ++seed)
            meshes.push_back(levels_from(scene_for(scheme, periodic, seed), 1));
        HierarchyPlan<float> plan = plan_for<float>(here(scene_for(scheme, periodic, 1)));
        const auto peak_of = [&](std::size_t times) {
            return peak_bytes_of([&] {
                for (std::size_t time = 0; time < times; ++time) plan.regrid(1, meshes[time % 5]);
            });
        };
        peak_of(10);  // each mesh has now been in both sets of tables
        const std::size_t device_bytes = plan.info().device_bytes;
        // Each regrid lists the blocks of margins anew, and other margins make another root.
        const bool has_margins = scheme == Scheme::composite && !periodic;
        const std::size_t passing = has_margins ? peak_of(10) : 0;
        const std::size_t times = !runs_big_cases ? 20 : has_margins ? 100 : 1000;
        // Less than the fields of one patch, or a few bytes for each regrid.
        EXPECT_LT(peak_of(times), passing + 4096);
        EXPECT_EQ(plan.info().device_bytes, device_bytes);
    }
}

using RegridOnGpu = NeedingGpu<>;

TEST_F(RegridOnGpu, AMeshThatDoesNotFitLeavesThePlanUsable) {
    for (const Scheme scheme : both_methods) {
        Scene scene = scene_for(scheme, true, 1);
        scene.config.execution.backend = Backend::gpu;
        scene.config.execution.device_memory_limit =
            plan_for<float>(scene).info().device_bytes + (1 << 20);
        HierarchyPlan<float> plan = plan_for<float>(scene);
        const Solution before = solve_with(plan, scene);
        std::vector<std::vector<Corner>> full{scene.hierarchy.levels[0], {}, {}, {}};
        for (std::size_t level = 1; level < full.size(); ++level)
            for (const Corner& parent : full[level - 1]) add_children(parent, full[level]);
        full.erase(full.begin());
        EXPECT_TRUE(
            throws(ErrorKind::out_of_memory, "MB of GPU memory", [&] { plan.regrid(1, full); }));
        EXPECT_TRUE(solve_with(plan, scene) == before);
    }
}

}  // namespace
}  // namespace poisson_gravity::test
