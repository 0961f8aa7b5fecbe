// The host forks, and sets its threads' arithmetic.
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <cmath>
#include <thread>

#include "guest/scenes.hpp"
#include "support/assertions.hpp"

namespace poisson_gravity::test {
namespace {

bool holds_in_a_child(const std::function<bool()>& check) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(120);  // ends one that hangs
        _exit(check() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
}

TEST(Fork, AChildUsesItsParentsPlansAndMakesItsOwn) {
    for (const Scheme scheme : both_methods) {
        const Scene scene = isolated_scene(scheme);
        const Solution expected = solve<double>(scene);
        HierarchyPlan<double> inherited(scene.hierarchy, scene.config);
        const auto solves = [&] {
            SceneArrays<double> arrays(scene, Placement::pageable);
            inherited.submit(arrays.fields());
            return arrays.solution() == expected && solve<double>(scene) == expected;
        };
        EXPECT_TRUE(holds_in_a_child([&] { return solves() && holds_in_a_child(solves); }));
        EXPECT_TRUE(solves());
    }
}

TEST(Fork, AChildSolvesABatch) {
    SmallBatch work;
    BatchPlan<float> plan(work.config);
    const std::vector<float> expected = work.solved_by(plan);
    EXPECT_TRUE(holds_in_a_child([&] { return work.solved_by(plan) == expected; }));
}

// Runs work() on a thread whose whole team traps and rounds upwards, and must still do so after it.
void with_strict_arithmetic(const std::function<void()>& work) {
    constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    const auto make_strict = [] {
        std::feclearexcept(FE_ALL_EXCEPT);
        feenableexcept(traps);
        std::fesetround(FE_UPWARD);
    };
    std::thread([&] {
        make_strict();
#pragma omp parallel num_threads(3)
        make_strict();
        work();
#pragma omp parallel num_threads(3)
        {
            EXPECT_EQ(fegetexcept(), traps);
            EXPECT_EQ(std::fegetround(), FE_UPWARD);
            EXPECT_EQ(std::fetestexcept(traps), 0);
        }
    }).join();
}

TEST(HostsArithmetic, NeitherTrapsNorChangesAHierarchy) {
    for (const Scheme scheme : both_methods)
        for (const int threads : {1, 3}) {
            Scene scene = isolated_scene(scheme, threads);
            scene.particle_mass.assign(scene.particle_mass.size(), 0);
            SceneArrays<double> arrays(scene, Placement::pageable);
            with_strict_arithmetic([&] {
                HierarchyPlan<double>(scene.hierarchy, scene.config).submit(arrays.fields());
            });
            EXPECT_TRUE(arrays.solution() == solve<double>(scene));
        }
}

TEST(HostsArithmetic, LeavesBadInputToBeReported) {
    SmallBatch work;
    work.density.assign(work.density.size(), INFINITY);
    with_strict_arithmetic([&] {
        BatchPlan<float>(work.config).submit(work.batch());
        work.config.solver.sor.omega = NAN;
        EXPECT_TRUE(throws(ErrorKind::invalid_argument, "omega", [&] { validate(work.config); }));
    });
    EXPECT_EQ(work.status, std::vector(work.patches, PatchStatus::not_finite));
}

TEST(HostsParallelRegion, MaySolveOnEachOfItsThreads) {
    const Scene scene = isolated_scene(Scheme::direct);
    const Solution expected = solve<double>(scene);
#pragma omp parallel num_threads(2)
    EXPECT_TRUE(solve<double>(scene) == expected);
}

}  // namespace
}  // namespace poisson_gravity::test
