// Launches each kernel of the composite solve for two cycles, which suits compute-sanitizer:
//     compute-sanitizer --tool racecheck composite_tests --gtest_filter='EveryKernel*'
#include "support/composite/checks.hpp"

namespace poisson_gravity::test {
namespace {

// Both backends take the same steps, and differ by the round-off of corrections in single
// precision: a few tens of epsilons, and a digit more in their differences.
template <class Real>
void expect_the_cpus_steps(Scene scene, int cycles = 2) {
    scene.config.solver.composite.max_cycles = cycles;
    const Solution expected = solve<Real>(scene);
    scene.config.execution.backend = Backend::gpu;
    const Solution found = solve<Real>(scene, Placement::device);
    EXPECT_EQ(found.iterations, expected.iterations);
    EXPECT_LT(relative_error(found.potential, expected.potential), 1e-5);
    EXPECT_LT(relative_error(found.acceleration, expected.acceleration), 1e-4);
    if (scene.particle_mass.empty()) return;
    EXPECT_LT(relative_error(found.particle_acceleration, expected.particle_acceleration), 1e-4);
}

using EveryKernelOfTheCompositeSolve = NeedingGpu<>;

TEST_F(EveryKernelOfTheCompositeSolve, AgreesWithTheCpu) {
    for (const std::string faces : {"pppppp", "dmppdd", "ooppmo"}) {
        SCOPED_TRACE(faces);
        Hierarchy hierarchy = box({24, 8, 8}, faces);
        add_patch(hierarchy, 2, {0, 8, 8});
        Scene scene = composite_scene(hierarchy);
        for (const std::size_t particles : {0, 10}) {  // the two sizes of tile
            if (particles > 0) add_particles(scene, Deposit::tsc, particles);
            expect_the_cpus_steps<float>(scene);
            expect_the_cpus_steps<double>(scene);
        }
    }
}

TEST_F(EveryKernelOfTheCompositeSolve, WithPlainCloudsInTilesAndLeaves) {
    Hierarchy hierarchy = box({32, 16, 16}, "pppppp");
    add_patch(hierarchy, 1, {8, 8, 8});
    for (const Deposit deposit : {Deposit::ngp, Deposit::cic, Deposit::tsc}) {
        Scene scene = composite_scene(hierarchy);
        add_particles(scene, deposit, 400);
        expect_the_cpus_steps<double>(scene, 1);
    }
}

TEST_F(EveryKernelOfTheCompositeSolve, WithLargePatches) {
    Hierarchy hierarchy = box({8, 8, 8}, "dmppdd");
    add_patch(hierarchy, 1, {0, 8, 8});
    Scene scene = composite_scene(enlarged(hierarchy, 16));
    add_particles(scene, Deposit::tsc, 10);
    expect_the_cpus_steps<float>(scene);
}

// Levels of over 512 blocks have kernels of their own, and so has a bottom of over 32 cells a side.
Scene large_levels(const std::string& faces) {
    Hierarchy hierarchy = box({32, 64, 144}, faces);
    const double h = hierarchy.root_cell_size;
    refine(hierarchy, 1, {0, 0, 0}, {24 * h, 40 * h, 40 * h});
    return composite_scene(hierarchy);
}

TEST_F(EveryKernelOfTheCompositeSolve, WithLargeLevelsAndOneBelowTheRoot) {
    expect_the_cpus_steps<float>(large_levels("pppppp"), 1);
}

using LargeLevelsOnGpu = NeedingGpu<>;

TEST_F(LargeLevelsOnGpu, TakeTheCpusStepsAtAnyFaces) {
    for (const std::string faces : {"dmppmd", "moppmo"})
        for (const Discretisation choice : {Discretisation::polished, Discretisation::amrex}) {
            SCOPED_TRACE(faces);
            Scene scene = large_levels(faces);
            scene.config.discretisation = choice;
            expect_the_cpus_steps<double>(scene, 4);
        }
}

}  // namespace
}  // namespace poisson_gravity::test
