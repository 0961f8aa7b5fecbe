// A caller captures a solve into a CUDA graph, and replays it on new input.
#include <cmath>
#include <cstdlib>

#include "simulation/scenes.hpp"
#include "support/cuda_driver.hpp"

namespace poisson_gravity::test {
namespace {

class GraphOnGpu : public NeedingGpu<> {
protected:
    void SetUp() override {
        NEED_GPU();
        use_device(0);
        call_driver("cuStreamCreate", &stream, 1U);
    }

    void TearDown() override {
        if (replay_ != nullptr) call_driver("cuGraphExecDestroy", replay_);
        if (stream != nullptr) call_driver("cuStreamDestroy_v2", stream);
    }

    void capture(const std::function<void()>& work) {
        constexpr int global_mode = 0;
        void* graph = nullptr;
        if (replay_ != nullptr) call_driver("cuGraphExecDestroy", replay_);
        call_driver("cuStreamBeginCapture_v2", stream, global_mode);
        EXPECT_NO_THROW(work());
        call_driver("cuStreamEndCapture", stream, &graph);
        call_driver("cuGraphInstantiateWithFlags", &replay_, graph, 0ULL);
        call_driver("cuGraphDestroy", graph);
    }

    void replay() { call_driver("cuGraphLaunch", replay_, stream); }

    Execution execution() const {
        return {.backend = Backend::gpu,
                .memory = Memory::device,
                .threads = {},
                .streams = {},
                .chunk_patches = {},
                .device_memory_limit = {},
                .stream = stream,
                .profile = true};
    }

    void* stream = nullptr;

private:
    void* replay_ = nullptr;
};

TEST_F(GraphOnGpu, ReplaysAHierarchy) {
    for (const Scheme scheme : {Scheme::direct, Scheme::mg, Scheme::composite}) {
        Scene scene = scene_for(scheme, scheme == Scheme::mg, 2);
        add_particles(scene, Deposit::cic, 20);
        scene.config.execution = execution();
        HierarchyPlan<double> plan(scene.hierarchy, scene.config);
        SceneArrays<double> arrays(scene, Placement::device);
        const HierarchyFields<double> fields = arrays.fields();
        capture([&] {
            plan.submit(fields);
            plan.wait();
        });
        EXPECT_EQ(arrays.solution().iterations, poison<std::int32_t>(scene.hierarchy.patches()));

        for (const double factor : {1.5, 0.0}) {
            for (double& density : scene.density) density *= factor;
            copy_with_device(const_cast<double*>(fields.density), scene.density.data(),
                             scene.density.size(), 0);
            replay();
            plan.wait();
            const Solution expected = solve<double>(scene, Placement::device);
            EXPECT_TRUE(arrays.solution() == expected) << int(scheme);
            if (scheme != Scheme::composite) continue;
            EXPECT_EQ(plan.convergence().residual_by_cycle, expected.convergence.residual_by_cycle);
        }
        EXPECT_TRUE(solve_with(plan, scene, Placement::device) == arrays.solution());
    }
}

TEST_F(GraphOnGpu, ReplaysTheRangesOfASubCycledStep) {
    Scene scene = scene_for(Scheme::composite, false, 2);
    scene.config.execution = execution();
    GuardedArray<float> earlier(scene.density, Placement::device);
    const auto step = [&](HierarchyPlan<float>& plan, HierarchyFields<float> fields) {
        fields.state = &scene.state;
        plan.submit(fields);
        fields.earlier_potential = earlier.data();
        fields.earlier_weight = 0.5;
        fields.warm_start = true;
        for (const std::size_t level : {1, 2, 2}) {
            fields.levels = {level, level};
            plan.submit(fields);
        }
        plan.wait();
    };
    SceneArrays<float> replayed(scene, Placement::device), direct(scene, Placement::device);
    HierarchyPlan<float> plan(scene.hierarchy, scene.config);
    capture([&] { step(plan, replayed.fields()); });
    replay();
    step(plan, direct.fields());
    EXPECT_TRUE(replayed.solution() == direct.solution());
}

// The larger mesh frees the buffers that the graph refers to. Its margins replace the whole solver.
TEST_F(GraphOnGpu, AReplayAfterARegridDoesNothingAndIsReported) {
    for (const auto& [scheme, periodic] :
         {std::pair{Scheme::direct, true}, {Scheme::composite, true}, {Scheme::composite, false}}) {
        Scene larger = scene_for(scheme, periodic, 2);
        larger.config.execution = execution();
        Scene scene = larger;
        scene.hierarchy.levels.resize(periodic ? 2 : 1);
        scene.density.resize(scene.hierarchy.patches() * patch_cells);
        HierarchyPlan<double> plan(scene.hierarchy, scene.config);
        SceneArrays<double> stale(scene, Placement::device), fresh(larger, Placement::device);
        capture([&] { plan.submit(stale.fields()); });
        plan.regrid(1, levels_from(larger, 1));
        replay();
        EXPECT_TRUE(
            throws(ErrorKind::invalid_argument, "captured before a regrid", [&] { plan.wait(); }));
        EXPECT_EQ(stale.solution().iterations, poison<std::int32_t>(scene.hierarchy.patches()));

        capture([&] { plan.submit(fresh.fields()); });
        replay();
        plan.wait();
        EXPECT_TRUE(fresh.solution() == solve<double>(larger, Placement::device));
    }
}

TEST_F(GraphOnGpu, AReplayThatFailsIsReported) {
    for (const Scheme scheme : both_methods) {
        Scene scene = scene_for(scheme, true, 2);
        scene.config.execution = execution();
        scene.density.back() = NAN;
        HierarchyPlan<float> plan(scene.hierarchy, scene.config);
        SceneArrays<float> arrays(scene, Placement::device);
        HierarchyFields<float> fields = arrays.fields();
        fields.status = nullptr;
        capture([&] { plan.submit(fields); });
        for (int time = 0; time < 2; ++time) {
            replay();
            EXPECT_TRUE(throws(ErrorKind::invalid_argument, "not finite", [&] { plan.wait(); }));
        }
    }
}

TEST_F(GraphOnGpu, ReplaysABatch) {
    const BatchConfig config{
        .geometry = {8, 5, 1}, .max_patches = 3, .solver = {}, .execution = execution()};
    const PatchGeometry geometry = config.geometry;
    GuardedArray<float> density(std::vector(3 * geometry.density_size(), 1.0), Placement::device);
    GuardedArray<float> coarse(std::vector(3 * geometry.coarse_size(), 2.0), Placement::device);
    GuardedArray<float> replayed(poison<float>(3 * geometry.output_size()), Placement::device);
    GuardedArray<float> direct(poison<float>(replayed.size()), Placement::device);
    BatchPlan<float> plan(config);
    const auto solve_into = [&](GuardedArray<float>& potential) {
        plan.submit({.patches = 3,
                     .density = density.data(),
                     .coarse_potential = coarse.data(),
                     .potential = potential.data()});
        return plan.wait();
    };
    capture([&] { solve_into(replayed); });
    replay();
    plan.wait();
    const std::vector<float> found = replayed.values();
    EXPECT_GT(solve_into(direct).kernel, 0);
    EXPECT_EQ(found, direct.values());
}

TEST_F(GraphOnGpu, WhatCannotBeCapturedIsRefusedAndSpoilsNothing) {
    Scene scene = scene_for(Scheme::direct, true, 1);
    scene.config.execution = execution();
    HierarchyPlan<float> plan = plan_for<float>(scene, Placement::pageable);
    SceneArrays<float> arrays(scene, Placement::pageable);
    capture([&] {
        EXPECT_TRUE(throws(ErrorKind::invalid_argument, "host arrays cannot be captured",
                           [&] { plan.submit(arrays.fields()); }));
        EXPECT_TRUE(throws(ErrorKind::invalid_argument, "regridding", [&] { plan.regrid(1, {}); }));
    });
    EXPECT_EQ(solve_with(plan, scene).status.back(), PatchStatus::converged);
}

TEST_F(GraphOnGpu, ALoopOnTheHostIsRefusedAndSpoilsNothing) {
    Scene scene = scene_for(Scheme::composite, true, 1);
    scene.config.execution = execution();
    HierarchyPlan<float> plan = plan_for<float>(scene, Placement::device);
    SceneArrays<float> arrays(scene, Placement::device);
    setenv("POISSON_GRAVITY_HOST_LOOP", "1", 1);
    capture([&] {
        EXPECT_TRUE(
            throws(ErrorKind::unavailable, "CUDA 12.4", [&] { plan.submit(arrays.fields()); }));
    });
    unsetenv("POISSON_GRAVITY_HOST_LOOP");
    EXPECT_EQ(solve_with(plan, scene, Placement::device).status.back(), PatchStatus::converged);
}

}  // namespace
}  // namespace poisson_gravity::test
