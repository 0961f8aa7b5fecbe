// How a plan treats its arrays, hard inputs and the device.
#include <algorithm>
#include <cmath>
#include <future>
#include <limits>
#include <string>

#include "support/scene.hpp"

namespace poisson_gravity::test {
namespace {

constexpr std::array schemes{Scheme::sor, Scheme::mg, Scheme::direct};

Scene small_scene(Backend backend, Scheme scheme = Scheme::direct) {
    Scene scene = random_scene({16, 8, 8}, mixed_faces, GravityFace::open, 9);
    scene.config.execution.backend = backend;
    scene.config.solver.scheme = scheme;
    return scene;
}

std::size_t count_of(const Solution& solution, PatchStatus status) {
    return std::count(solution.status.begin(), solution.status.end(), status);
}

class Plan : public OnBackend {};
INSTANTIATE_TEST_SUITE_P(, Plan, both_backends, backend_name);

TEST_P(Plan, SolvesManyDensitiesInOrder) {
    Scene first = small_scene(GetParam());
    Scene second = first;
    add_particles(first, Deposit::cic, 30);
    second.density = scene_of(first.hierarchy, 1).density;
    const Placement placement =
        GetParam() == Backend::gpu ? Placement::pinned : Placement::pageable;
    SceneArrays<float> first_arrays(first, placement);
    SceneArrays<float> second_arrays(second, placement);

    HierarchyPlan<float> plan(first.hierarchy, first.config);
    for (SceneArrays<float>* arrays : {&first_arrays, &second_arrays, &first_arrays})
        plan.submit(arrays->fields());
    plan.wait();
    EXPECT_TRUE(first_arrays.solution() == solve<float>(first));
    EXPECT_TRUE(second_arrays.solution() == solve<float>(second));
}

TEST_P(Plan, OptionalOutputsChangeNoBitOfThePotential) {
    for (const Scheme scheme : schemes) {
        const Scene scene = small_scene(GetParam(), scheme);
        SceneArrays<float> arrays(scene, Placement::pageable);
        HierarchyFields<float> fields = arrays.fields();
        fields.acceleration = nullptr;
        fields.iterations = nullptr;
        fields.status = nullptr;
        HierarchyPlan<float> plan(scene.hierarchy, scene.config);
        plan.submit(fields);
        plan.wait();
        EXPECT_TRUE(arrays.solution().potential == solve<float>(scene).potential);
    }
}

TEST_P(Plan, TimesEachLevelAndAcceptsEmptyOnes) {
    Scene scene = small_scene(GetParam(), Scheme::mg);
    const Solution expected = solve<float>(scene);
    const std::size_t levels = scene.hierarchy.levels.size();
    scene.hierarchy.levels.resize(levels + 2);
    scene.config.execution.profile = true;
    SceneArrays<float> arrays(scene, Placement::pageable);
    HierarchyPlan<float> plan(scene.hierarchy, scene.config);
    plan.submit(arrays.fields());
    plan.wait();
    EXPECT_TRUE(arrays.solution() == expected);
    ASSERT_EQ(plan.level_seconds().size(), levels + 2);
    for (std::size_t level = 0; level < levels; ++level) EXPECT_GT(plan.level_seconds()[level], 0);
}

TEST_P(Plan, SeparatePlansWorkFromSeparateThreads) {
    const Scene scene = small_scene(GetParam());
    const Solution expected = solve<double>(scene);
    std::array<std::future<Solution>, 4> solutions;
    for (auto& solution : solutions)
        solution = std::async(std::launch::async, [&] { return solve<double>(scene); });
    for (auto& solution : solutions) EXPECT_TRUE(solution.get() == expected);
}

TEST_P(Plan, NoMassGivesZero) {
    for (const Scheme scheme : schemes) {
        Scene scene = small_scene(GetParam(), scheme);
        add_particles(scene, Deposit::cic, 5);
        scene.density.assign(scene.density.size(), 0);
        scene.particle_mass.assign(5, 0);
        const Solution solution = solve<float>(scene);
        EXPECT_TRUE(solution.potential == scene.density);
        EXPECT_EQ(count_of(solution, PatchStatus::converged), scene.hierarchy.patches());
    }
}

TEST_P(Plan, ReportsPatchesThatReachTheIterationLimit) {
    Scene scene = small_scene(GetParam(), Scheme::sor);
    scene.config.solver.sor.max_iterations = 2;
    const Solution solution = solve<float>(scene);
    const std::size_t root = scene.hierarchy.levels[0].size();
    EXPECT_EQ(count_of(solution, PatchStatus::converged), root);
    EXPECT_EQ(count_of(solution, PatchStatus::iteration_limit), solution.status.size() - root);
    EXPECT_EQ(solution.iterations.back(), 2);
}

// The cell lies within the ghost layers of the next patch along x, and of no other.
TEST_P(Plan, ABadCellSpoilsOnlyThePatchesThatReadIt) {
    Hierarchy hierarchy = root_level({24, 8, 8}, mixed_faces, GravityFace::open);
    hierarchy.levels.push_back({{0, 0, 0}, {8, 0, 0}, {16, 0, 0}, {24, 0, 0}});
    for (const Scheme scheme : schemes)
        for (const double bad : {NAN, INFINITY, -INFINITY}) {
            Scene scene = here(scene_of(hierarchy, 1));
            scene.config.solver.scheme = scheme;
            scene.config.source_as_in_gamer = true;  // or else the root holds the cell too
            const Solution clean = solve<float>(scene);
            scene.density[3 * patch_cells + 7] = bad;
            const Solution spoilt = solve<float>(scene);
            for (std::size_t patch = 0; patch < hierarchy.patches(); ++patch) {
                const bool reads_it = patch == 3 || patch == 4;
                EXPECT_EQ(spoilt.status[patch] == PatchStatus::not_finite, reads_it);
                const double* values = &clean.potential[patch * patch_cells];
                EXPECT_TRUE(reads_it || std::equal(values, values + patch_cells,
                                                   &spoilt.potential[patch * patch_cells]));
            }
        }
}

TEST_P(Plan, ABadRootCellOrParticleSpoilsEveryPatch) {
    Scene clean = small_scene(GetParam());
    add_particles(clean, Deposit::ngp, 4);
    std::array scenes{clean, clean, clean};
    scenes[0].config.source_as_in_gamer = true;
    scenes[0].density[100] = NAN;
    scenes[1].particle_mass[2] = INFINITY;
    scenes[2].particle_position[1][3] = NAN;
    for (const Scene& scene : scenes)
        EXPECT_EQ(count_of(solve<float>(scene), PatchStatus::not_finite),
                  scene.hierarchy.patches());
}

using OnGpu = NeedingGpu<>;

TEST_F(OnGpu, PlacementOfTheArraysChangesNoBit) {
    for (const Scheme scheme : schemes) {
        Scene scene = small_scene(Backend::gpu, scheme);
        add_particles(scene, Deposit::tsc, 30);
        const Solution expected = solve<float>(scene);
        EXPECT_TRUE(solve<float>(scene, Placement::pinned) == expected);
        EXPECT_TRUE(solve<float>(scene, Placement::device) == expected);
    }
}

// cudaStreamPerThread is the stream that copy_with_device uses, so reading the results waits for
// the plan only if the plan is ordered within that stream.
TEST_F(OnGpu, LaterWorkInTheCallersStreamSeesTheResult) {
    Scene scene = small_scene(Backend::gpu, Scheme::sor);
    scene.config.solver.sor.min_iterations = 5000;
    const Solution expected = solve<double>(scene);
    scene.config.execution.memory = Memory::device;
    scene.config.execution.stream = reinterpret_cast<void*>(2);  // NOLINT(*-no-int-to-ptr)
    SceneArrays<double> arrays(scene, Placement::device);
    HierarchyPlan<double> plan(scene.hierarchy, scene.config);
    plan.submit(arrays.fields());
    EXPECT_TRUE(arrays.solution() == expected);
}

TEST_F(OnGpu, AHierarchyThatCannotFitSaysHowMuchItNeeds) {
    for (const Scheme scheme : schemes) {
        Scene scene = random_scene({32, 32, 32}, periodic_faces, GravityFace::open, 1);
        scene.config = small_scene(Backend::gpu, scheme).config;
        const Solution expected = solve<double>(scene);
        scene.config.execution.device_memory_limit = 1 << 20;
        try {
            solve<double>(scene);
            FAIL() << "it fitted";
        } catch (const Error& error) {
            EXPECT_EQ(error.kind(), ErrorKind::out_of_memory);
            const std::string message = error.what();
            const std::size_t needed = std::stoul(message.substr(message.find("needs ") + 6)) << 20;
            scene.config.execution.device_memory_limit = needed;
            EXPECT_LE(HierarchyPlan<double>(scene.hierarchy, scene.config).info().device_bytes,
                      needed);
            EXPECT_TRUE(solve<double>(scene) == expected);
        }
    }
}

// Launches every kernel of the hierarchy on a few patches, for compute-sanitizer.
class EveryKernelOfAHierarchy : public OnGpu {
protected:
    template <class Real>
    static void expect_the_cpus_result(Scene scene) {
        const Solution expected = solve<Real>(scene);
        scene.config.execution.backend = Backend::gpu;
        scene.config.execution.memory = Memory::device;
        SceneArrays<Real> arrays(scene, Placement::device);
        HierarchyPlan<Real> plan(scene.hierarchy, scene.config);
        HierarchyFields<Real> fields = arrays.fields();
        plan.submit(fields);
        fields.acceleration = fields.particle_acceleration = nullptr;
        plan.submit(fields);
        plan.wait();
        const Solution found = arrays.solution();
        const double tolerance = 200 * std::numeric_limits<Real>::epsilon();
        EXPECT_LT(worst_level_error(scene.hierarchy, found.potential, expected.potential),
                  tolerance);
        EXPECT_LT(worst_level_error(scene.hierarchy, found.acceleration, expected.acceleration),
                  100 * tolerance);
    }
};

TEST_F(EveryKernelOfAHierarchy, AgreesWithTheCpu) {
    Hierarchy hierarchy = root_level({16, 8, 8}, mixed_faces, GravityFace::open);
    hierarchy.levels.push_back({{0, 0, 0}, {8, 0, 0}});
    std::array<SolverOptions, 3> solvers;
    for (SolverOptions& solver : solvers) solver.scheme = Scheme::direct;
    solvers[1].gradient = Gradient::five_point;
    solvers[2].kernel = Kernel::global;
    for (const int size : {8, 16, 32})
        for (const SolverOptions& solver : solvers) {
            SCOPED_TRACE(size);
            Scene scene = scene_of(enlarged(hierarchy, size), 1);
            add_particles(scene, Deposit::tsc, 10);
            scene.config.solver = solver;
            expect_the_cpus_result<float>(scene);
            expect_the_cpus_result<double>(scene);
        }
}

// cuFFT takes the length with a factor of 17.
TEST_F(EveryKernelOfAHierarchy, ConvolvesTheRoot) {
    for (const int cells : {24, 136, 1024}) {
        SCOPED_TRACE(cells);
        const Scene scene = scene_of(root_level({8, cells, 8}, {}, GravityFace::periodic), 1);
        expect_the_cpus_result<float>(scene);
        expect_the_cpus_result<double>(scene);
    }
}

}  // namespace
}  // namespace poisson_gravity::test
