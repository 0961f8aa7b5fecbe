// Launches each kernel of regrids, ranges and blocks, which suits compute-sanitizer:
//     compute-sanitizer --tool racecheck simulation_tests --gtest_filter='EveryKernel*'
#include "simulation/scenes.hpp"

namespace poisson_gravity::test {
namespace {

std::vector<double> stepped(Scene scene, Backend backend) {
    const Placement placement = placements(backend).back();
    scene.config.execution.backend = backend;
    scene.config.solver.composite.max_cycles = 2;
    HierarchyPlan<float> plan = plan_for<float>(scene, placement);
    plan.regrid(1, {});
    plan.regrid(1, levels_from(scene, 1));

    GuardedArray<float> padded(poison<float>(scene.hierarchy.patches() * cubed(10)), placement);
    SceneArrays<float> arrays(scene, placement);
    HierarchyFields<float> fields = arrays.fields();
    fields.potential = padded.data() + 111;
    fields.potential_strides = block_strides(10, 1);
    fields.potential_ghost = 1;
    fields.state = &scene.state;
    plan.submit(fields);
    fields.levels.first = 1;
    fields.warm_start = true;
    plan.submit(fields);
    plan.wait();
    return padded.values<double>();
}

using EveryKernelOfASimulation = NeedingGpu<>;

// The backends differ by some tens of epsilons, and ghost cells beyond a corner by 7^3 times that.
TEST_F(EveryKernelOfASimulation, AgreesWithTheCpu) {
    for (const Scheme scheme : both_methods) {
        Scene scene = scene_for(scheme, false, 1, 2);
        // Without particles, the regrids take the margins away and bring them back.
        for (const std::size_t particles : {0, 10}) {
            if (particles > 0) add_particles(scene, Deposit::tsc, particles);
            EXPECT_LT(relative_error(stepped(scene, Backend::gpu), stepped(scene, Backend::cpu)),
                      1e-3);
        }
    }
}

}  // namespace
}  // namespace poisson_gravity::test
