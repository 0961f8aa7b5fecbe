// Kicks that take the output of a solve, and the caller's stream.
#include <numbers>

#include "kick/scene.hpp"
#include "poisson_gravity/poisson_gravity.hpp"
#include "support/backends.hpp"
#include "support/cuda_driver.hpp"
#include "support/meshes.hpp"

namespace poisson_gravity::test {
namespace {

class KickAfterASolve : public OnBackend {
protected:
    static Execution execution() {
        Execution execution;
        execution.backend = backend();
        return execution;
    }
};
INSTANTIATE_TEST_SUITE_P(, KickAfterASolve, both_backends, backend_name);

std::vector<double> waves(std::size_t count) {
    std::vector<double> values(count);
    for (std::size_t at = 0; at < count; ++at) values[at] = 2 + std::sin(0.37 * double(at));
    return values;
}

TEST_P(KickAfterASolve, OfABatchIsThatBatchsOwnKick) {
    constexpr std::size_t patches = 3;
    BatchConfig config;
    config.geometry = {16, 3, 2};
    config.operation = Operation::solve_and_kick;
    config.max_patches = patches;
    config.solver.gradient = Gradient::five_point;
    config.execution = execution();
    const auto density = waves(patches * config.geometry.density_size());
    const auto coarse = waves(patches * config.geometry.coarse_size());
    std::vector<double> potential(patches * config.geometry.output_size());
    auto fused = waves(patches * config.geometry.fluid_size());
    auto fluid = fused;
    BatchPlan<double> solver(config);
    solver.submit(
        {patches, 0.5, 1, 0.1, density.data(), coarse.data(), potential.data(), fused.data()});
    solver.wait();

    const Strides strides = block_strides(16, fluid_components);
    KickPlan<double> plan({16, Gradient::five_point, execution()});
    plan.submit(SplitKick<double>{.step = {patches, 0.1, 0.5},
                                  .gravity = {with_ghosts(potential.data(), 16, 2)},
                                  .gas = {{fluid.data(), strides},
                                          {&fluid[strides.component], strides},
                                          {&fluid[4 * strides.component], strides}}});
    plan.wait();
    // The stored potential, of order 10, is rounded once more than the one that the fused kick
    // reads.
    for (std::size_t at = 0; at < fluid.size(); ++at) ASSERT_NEAR(fluid[at], fused[at], 1e-13);
}

// The potential of cos(kx) is -4 pi G cos(kx) / k^2.
TEST_P(KickAfterASolve, OfAHierarchyMovesGasAndWavesOnAllLevels) {
    Hierarchy hierarchy = root_level({32, 32, 32}, periodic_faces, GravityFace::periodic);
    hierarchy.root_cell_size = 1;
    add_children({8, 8, 8}, hierarchy.levels.emplace_back());
    constexpr double k = 2 * std::numbers::pi / 32, dt = 0.25;
    std::vector<double> kx;
    for (std::size_t level = 0; level < 2; ++level)
        for (const Corner& corner : hierarchy.levels[level])
            for (int cell = 0; cell < patch_cells; ++cell)
                kx.push_back(k * (double(corner[0] + cell % 8) + 0.5) / (1 << level));
    const std::size_t cells = kx.size();
    std::vector<double> density(cells), potential(cells), acceleration(3 * cells);
    std::ranges::transform(kx, density.begin(), [](double angle) { return 2 + std::cos(angle); });

    HierarchyConfig config;
    config.solver.scheme = Scheme::composite;
    config.execution = execution();
    HierarchyPlan<double> solver(hierarchy, config);
    HierarchyFields<double> fields;
    fields.gravitational_constant = k * k / (4 * std::numbers::pi);
    fields.density = density.data();
    fields.potential = potential.data();
    fields.acceleration = acceleration.data();
    solver.submit(fields);
    solver.wait();

    std::vector<double> momentum(3 * cells), energy(cells), phase(cells);
    const KickStep step{hierarchy.patches(), dt};
    const KickGravity<double> gravity{{potential.data()}, {acceleration.data()}};
    KickPlan<double> plan({.execution = execution()});
    plan.submit(
        SplitKick<double>{step, gravity, {{density.data()}, {momentum.data()}, {energy.data()}}});
    plan.submit(HybridKick<double>{step, gravity, {}, {phase.data()}});
    plan.wait();
    // The root's truncation errors are of order (kh)^2 / 2, which is 2%.
    for (std::size_t cell = 0; cell < cells; ++cell) {
        const double along_x = momentum[cell + cell / patch_cells * 2 * patch_cells];
        ASSERT_NEAR(along_x / (density[cell] * k * dt), -std::sin(kx[cell]), 0.02) << cell;
        ASSERT_NEAR(phase[cell] / dt, std::cos(kx[cell]), 0.02) << cell;
    }
}

using KickInAGraph = NeedingGpu<>;

TEST_F(KickInAGraph, RunsOnceForEachReplay) {
    const KickScene scene({.kind = KickKind::unsplit});
    KickArrays<float> twice(scene, Placement::device);
    twice.kicked_on(Backend::gpu);
    const Kicked expected = twice.kicked_on(Backend::gpu);

    use_device(0);
    constexpr unsigned non_blocking = 1;
    constexpr int global_mode = 0;
    void* stream = nullptr;
    call_driver("cuStreamCreate", &stream, non_blocking);
    KickArrays<float> arrays(scene, Placement::device);
    KickConfig config = arrays.config(Backend::gpu);
    config.execution.stream = stream;
    config.execution.profile = true;
    KickPlan<float> plan(config);

    void* graph = nullptr;
    call_driver("cuStreamBeginCapture_v2", stream, global_mode);
    plan.submit(arrays.unsplit());
    plan.wait();
    call_driver("cuStreamEndCapture", stream, &graph);
    plan.wait();
    EXPECT_TRUE(arrays.now().block == scene.block);

    void* replay = nullptr;
    call_driver("cuGraphInstantiateWithFlags", &replay, graph, 0ULL);
    call_driver("cuGraphLaunch", replay, stream);
    call_driver("cuGraphLaunch", replay, stream);
    call_driver("cuStreamSynchronize", stream);
    EXPECT_TRUE(arrays.now() == expected);

    plan.submit(arrays.unsplit());
    EXPECT_GT(plan.wait().kernel, 0);
    call_driver("cuGraphExecDestroy", replay);
    call_driver("cuGraphDestroy", graph);
    call_driver("cuStreamDestroy_v2", stream);
}

}  // namespace
}  // namespace poisson_gravity::test
