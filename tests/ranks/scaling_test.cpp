// What a rank sends, holds and waits for, where that is a count and not a time.
#include "detail/device_calls.hpp"
#include "ranks/split.hpp"
#include "support/ranks/division_cost.hpp"

namespace poisson_gravity::test {
namespace {

// Each level has the root's count of patches, over the middle of the one before.
Hierarchy concentric(std::array<int, 3> root, int levels, const char* faces = "oooooo") {
    Hierarchy mesh = box(root, faces);
    for (int level = 1; level <= levels; ++level)
        for (Corner& corner : mesh.levels.emplace_back(mesh.levels[0]))
            for (int axis = 0; axis < 3; ++axis)
                corner[axis] += (root[axis] << (level - 1)) - root[axis] / 2;
    return mesh;
}

class Scaling : public OnBackend {
protected:
    static Split split_of(int ranks, int levels = 2) {
        return {here(composite_scene(concentric({32, 32, 32}, levels))), ranks, Deal::balanced};
    }
};

TEST_P(Scaling, ACycleTakesTwoExchangesALevelAndTwoCollectives) {
    const Split split = split_of(4);
    on_ranks(4, [&](int rank, const Connect& connect) {
        Scene own = split.scene_of(rank);
        const auto sent_in = [&](int cycles) {
            own.config.solver.composite = {.tolerance = 0, .max_cycles = cycles};
            HierarchyPlan<double> plan = plan_on_ranks<double>(own, connect);
            return traffic_of([&] { solve_with(plan, own); });
        };
        const Traffic two = sent_in(2), cycle = sent_in(3) - two;
        EXPECT_EQ(cycle.exchanges, 2 * own.hierarchy.levels.size());
        EXPECT_EQ(cycle.collectives, 2U);
    });
}

TEST_P(Scaling, ARegridTakesNineCollectivesAndSendsLittleOfTheLevelsThatStay) {
    const Split split = split_of(4, 4);
    on_ranks(4, [&](int rank, const Connect& connect) {
        const Scene own = split.scene_of(rank);
        HierarchyPlan<double> plan = plan_on_ranks<double>(own, connect);
        plan.regrid(1, {});
        const Traffic all = traffic_of([&] { plan.regrid(1, levels_from(own, 1)); });
        plan.regrid(4, {});
        const Traffic finest = traffic_of([&] { plan.regrid(4, levels_from(own, 4)); });
        EXPECT_LE(all.collectives, 9U);
        EXPECT_LE(finest.collectives, 9U);
        EXPECT_LT(finest.bytes, all.bytes * 2 / 3);  // two levels of five, and the directory
        EXPECT_TRUE(same_bits(solve_with(plan, own),
                              split.solution_of(rank, solve<double>(split.whole()))));
    });
}

TEST(DividingAMesh, CostsARankLittleMoreAmongFourTimesAsMany) {
    const DivisionCost few = cost_of_dividing(concentric({320, 320, 320}, 2), 16);
    const DivisionCost many = cost_of_dividing(concentric({512, 512, 512}, 2), 64);
    EXPECT_LT(many.table_bytes, 1.5 * few.table_bytes);
    EXPECT_LT(many.regrid_bytes, 1.5 * few.regrid_bytes);
}

TEST(CoveringBoxes, CostsARankLittleMoreAmongFourTimesAsMany) {
    EXPECT_LT(cost_of_covering(concentric({512, 512, 512}, 1), 64),
              1.5 * cost_of_covering(concentric({320, 320, 320}, 1), 16));
}

TEST(FindingTheLeavesOfFarParticles, CostsARankLittleMoreAmongFourTimesAsMany) {
    EXPECT_LT(cost_of_leaf_directory(concentric({512, 512, 512}, 1), 64),
              1.5 * cost_of_leaf_directory(concentric({320, 320, 320}, 1), 16));
}

// Making the directory takes collectives, in the first solve that needs it.
TEST_P(Scaling, OnlyParticlesFarFromARanksOwnPatchesNeedTheLeafDirectory) {
    Scene scene = here(composite_scene(concentric({256, 16, 16}, 1, "pppppp")));
    scene.config.solver.composite = {.tolerance = 0, .max_cycles = 1};
    add_particles(scene, Deposit::tsc, 400);
    const Solution expected = solve<float>(scene);
    for (const Deal deal : {Deal::with_particles, Deal::balanced}) {
        const Split split(scene, 8, deal);
        on_ranks(8, [&](int rank, const Connect& connect) {
            const Scene own = split.scene_of(rank);
            HierarchyPlan<float> plan = plan_on_ranks<float>(own, connect);
            const auto collectives = [&] {
                EXPECT_TRUE(same_bits(solve_with(plan, own), split.solution_of(rank, expected)));
                return plan.communication().solve.collectives;
            };
            const std::size_t first = collectives();
            EXPECT_EQ(first > collectives(), deal == Deal::balanced);
        });
    }
}

INSTANTIATE_TEST_SUITE_P(, Scaling, both_backends, backend_name);

using HostOfARank = NeedingGpu<>;

TEST_F(HostOfARank, WaitsForItsGpuOnlyAfterCyclesThatMayEndTheSolve) {
    Scene scene = composite_scene(concentric({32, 32, 32}, 2));
    scene.config.execution.backend = Backend::gpu;
    const Split split(scene, 3, Deal::balanced);
    on_ranks(3, [&](int rank, const Connect& connect) {
        const Scene own = split.scene_of(rank);
        HierarchyPlan<double> plan = plan_on_ranks<double>(own, connect);
        solve_with(plan, own);
        const std::size_t before = detail::waits_for_gpu;
        const auto cycles = std::size_t(solve_with(plan, own).convergence.cycles);
        EXPECT_GT(detail::waits_for_gpu, before);
        EXPECT_LE(detail::waits_for_gpu - before, cycles + 2);  // before the first, and in wait()
    });
}

}  // namespace
}  // namespace poisson_gravity::test
