// The host uses CUDA too.
#include <thread>

#include "guest/scenes.hpp"
#include "poisson_gravity/poisson_gravity.h"
#include "support/assertions.hpp"
#include "support/cuda_driver.hpp"

namespace poisson_gravity::test {
namespace {

void* current_context() {
    void* context = nullptr;
    call_driver("cuCtxGetCurrent", &context);
    return context;
}

bool reaches_all_host_memory() {
    constexpr int pageable_memory_access = 88;  // of CUdevice_attribute
    int value = 0;
    call_driver("cuDeviceGetAttribute", &value, pageable_memory_access, 0);
    return value != 0;
}

Scene scene_on_gpu(Scheme scheme) {
    Scene scene = isolated_scene(scheme);
    scene.config.execution.backend = Backend::gpu;
    return scene;
}

// Each step makes, uses and destroys its plans and arrays.
void expect_context_to_stay(void* context) {
    describe_device(0);
    EXPECT_EQ(current_context(), context) << "after describe_device";
    for (const Scheme scheme : both_methods)
        for (const Placement placement : placements(Backend::gpu)) {
            const Solution solution = solve<float>(scene_on_gpu(scheme), placement);
            EXPECT_EQ(solution.status.back(), PatchStatus::converged);
            EXPECT_EQ(current_context(), context)
                << "after scheme " << int(scheme) << " with placement " << int(placement);
        }
    {
        SmallBatch work;
        work.config.execution.backend = Backend::gpu;
        BatchPlan<float> plan(work.config);
        EXPECT_LT(work.solved_by(plan).back(), 0);
        plan = BatchPlan<float>(work.config);
    }
    EXPECT_EQ(current_context(), context) << "after a batch";
}

using HostsCuda = NeedingGpu<>;

// The density arrives late, through the stream of those who name none.
TEST_F(HostsCuda, DeviceArraysAreReadAfterTheWorkInTheDefaultStream) {
    const Scene scene = scene_on_gpu(Scheme::composite);
    Scene empty = scene;
    std::ranges::fill(empty.density, 0);
    SceneArrays<float> arrays(empty, Placement::device), full(scene, Placement::device);
    empty.config.execution.memory = Memory::device;
    HierarchyPlan<float> plan(empty.hierarchy, empty.config);
    void* const default_stream = nullptr;
    void (*const pause)(void*) = [](void*) {
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
    };
    use_device(0);
    call_driver("cuLaunchHostFunc", default_stream, pause, default_stream);
    call_driver("cuMemcpyDtoDAsync_v2", arrays.fields().density, full.fields().density,
                scene.density.size() * sizeof(float), default_stream);
    plan.submit(arrays.fields());
    plan.wait();
    EXPECT_TRUE(arrays.solution() == solve<float>(scene));
}

TEST_F(HostsCuda, AContextOfItsOwnStaysCurrent) {
    std::thread([] {
        void* own = nullptr;
        call_driver("cuCtxCreate_v2", &own, 0U, 0);
        ASSERT_NE(own, nullptr);
        expect_context_to_stay(own);
        call_driver("cuCtxDestroy_v2", own);
    }).join();
}

TEST_F(HostsCuda, AThreadHasNoContextUntilItAsksForOne) {
    std::thread([] {
        expect_context_to_stay(nullptr);
        EXPECT_EQ(pg_use_device(0, nullptr), PG_SUCCESS);
        EXPECT_NE(current_context(), nullptr);
    }).join();
}

TEST_F(HostsCuda, AHostArrayInPlaceOfADeviceArrayLeavesTheGpuUsable) {
    for (const Scheme scheme : both_methods) {
        Scene scene = scene_on_gpu(scheme);
        scene.config.execution.memory = Memory::device;
        const Solution expected = solve<double>(scene, Placement::device);
        SceneArrays<double> arrays(scene, Placement::device);
        HierarchyPlan<double> plan(scene.hierarchy, scene.config);
        HierarchyFields<double> fields = arrays.fields();
        fields.particles.position[1] = scene.particle_position[1].data();
        if (!reaches_all_host_memory()) {
            ASSERT_TRUE(throws(ErrorKind::invalid_argument, "particles.position[1] is not in",
                               [&] { plan.submit(fields); }));
            fields = arrays.fields();
        }
        plan.submit(fields);
        plan.wait();
        EXPECT_TRUE(arrays.solution() == expected);
    }
}

TEST_F(HostsCuda, ABatchOnTheHostIsRefusedAsDeviceMemoryUnlessTheGpuReachesIt) {
    SmallBatch work;
    work.config.execution.backend = Backend::gpu;
    work.config.execution.memory = Memory::device;
    BatchPlan<float> plan(work.config);
    if (reaches_all_host_memory()) {
        EXPECT_LT(work.solved_by(plan).back(), 0);
    } else {
        EXPECT_TRUE(throws(ErrorKind::invalid_argument, "density is not in the memory of GPU 0",
                           [&] { plan.submit(work.batch()); }));
    }
}

TEST_F(HostsCuda, PinnedArraysServeAsDeviceMemory) {
    Scene scene = scene_on_gpu(Scheme::direct);
    const Solution expected = solve<double>(scene);
    scene.config.execution.memory = Memory::device;
    SceneArrays<double> arrays(scene, Placement::pinned);
    HierarchyPlan<double> plan(scene.hierarchy, scene.config);
    plan.submit(arrays.fields());
    plan.wait();
    EXPECT_TRUE(arrays.solution() == expected);
}

}  // namespace
}  // namespace poisson_gravity::test
