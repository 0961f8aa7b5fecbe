// What a plan takes of the host's memory, and what it says that it will.
#include "guest/scenes.hpp"
#include "support/heap/heap.hpp"

namespace poisson_gravity::test {
namespace {

// The children of every other root patch, which no other refined patch touches.
Hierarchy scattered(GravityFace gravity) {
    Hierarchy hierarchy = root_level({64, 64, 64}, {}, gravity);
    std::vector<Corner> children;
    for (const Corner& patch : hierarchy.levels[0])
        if ((patch[0] | patch[1] | patch[2]) % 16 == 0) add_children(patch, children);
    hierarchy.levels.push_back(children);
    return hierarchy;
}

// The 2% allow for the allocator's rounding and for what does not grow with the hierarchy. The
// estimate may be larger by two copies of the spectrum, which are gone before the last arrays come.
template <class Real>
void expect_foreseen(const Hierarchy& hierarchy, const HierarchyConfig& config) {
    double said = 0;
    const auto saying = double(
        peak_bytes_of([&] { said = double(HierarchyPlan<Real>::host_bytes(hierarchy, config)); }));
    const auto taken =
        double(peak_bytes_of([&] { const HierarchyPlan<Real> plan(hierarchy, config); }));
    EXPECT_GT(1.02 * said, taken);
    const bool in_double = config.solver.scheme == Scheme::composite;  // as open faces always are
    // Level 1 touches the lower faces, and particles bring the upper margins too.
    const int margins = !in_double ? 0 : config.max_particles > 0 ? 16 : 8;
    const int modes =
        hierarchy.gravity_faces == all_faces(GravityFace::periodic) ? 33 : 65 + margins;
    EXPECT_LT(said, taken + cubed(modes) *
                                (sizeof(double) + (in_double ? sizeof(double) : sizeof(Real))));
    EXPECT_LT(saying, 0.2 * taken);
}

TEST(HostBytes, AreWhatAPlanThenTakes) {
    for (const GravityFace gravity : {GravityFace::periodic, GravityFace::open})
        for (const Scheme scheme : {Scheme::direct, Scheme::mg, Scheme::composite})
            for (const std::size_t particles : {0, 1000}) {
                SCOPED_TRACE(testing::Message() << "gravity " << int(gravity) << ", scheme "
                                                << int(scheme) << ", particles " << particles);
                HierarchyConfig config;
                config.solver.scheme = scheme;
                config.execution.threads = 3;
                config.max_particles = particles;
                expect_foreseen<float>(scattered(gravity), config);
                expect_foreseen<double>(scattered(gravity), config);
            }
}

TEST(HostBytes, OfAGpuPlanLeaveOutItsArraysAndNeedNoGpu) {
    const Hierarchy hierarchy = scattered(GravityFace::periodic);
    HierarchyConfig config;
    const std::size_t on_cpu = HierarchyPlan<double>::host_bytes(hierarchy, config);
    config.execution.backend = Backend::gpu;
    config.execution.device = 1000;
    const std::size_t on_gpu = HierarchyPlan<double>::host_bytes(hierarchy, config);
    EXPECT_GT(on_gpu, 0U);
    EXPECT_LT(on_gpu, on_cpu / 4);
}

// Eight siblings fill 16^3 cells and read 24^3, or 27 patches' worth, of the 64 that they touch.
TEST(HostBytes, ParticlesAreSummedOnlyInTheCellsThatASolveReads) {
    const Hierarchy hierarchy = scattered(GravityFace::periodic);
    HierarchyConfig config;
    config.solver.scheme = Scheme::direct;
    const std::size_t without = HierarchyPlan<float>::host_bytes(hierarchy, config);
    config.max_particles = 1;
    const std::size_t cells = hierarchy.levels[1].size() / 8 * cubed(24);
    const std::size_t sums = cells * 16 + hierarchy.levels[1].size() * patch_cells * sizeof(float);
    EXPECT_LT(HierarchyPlan<float>::host_bytes(hierarchy, config) - without, sums * 21 / 20);
}

// Every block has a sum and a density in each cell. Here all but the covered ones keep a tile for
// CIC clouds, and tiles reach all 3584 blocks that level 1 lacks, which have sums too.
TEST(HostBytes, OnlyThePolishKeepsTilesAndRimsForParticles) {
    const Hierarchy hierarchy = scattered(GravityFace::periodic);
    const auto for_particles = [&](Discretisation discretisation) {
        HierarchyConfig config;
        config.discretisation = discretisation;
        const std::size_t without = HierarchyPlan<float>::host_bytes(hierarchy, config);
        config.max_particles = 1;
        return HierarchyPlan<float>::host_bytes(hierarchy, config) - without;
    };
    const std::size_t sums = hierarchy.patches() * patch_cells * (16 + sizeof(double));
    const std::size_t tiles = (hierarchy.patches() - 64) * cubed(14) * sizeof(double);
    const std::size_t rims = std::size_t{3584} * patch_cells * 16;
    EXPECT_LT(for_particles(Discretisation::amrex), sums * 21 / 20);
    EXPECT_LT(for_particles(Discretisation::polished), (sums + tiles + rims) * 21 / 20);
}

TEST(Allocation, HappensInAHierarchysPlanAndNotWhenSolving) {
    for (const Scheme scheme : both_methods) {
        const Scene scene = isolated_scene(scheme);
        SceneArrays<float> arrays(scene, Placement::pageable);
        HierarchyPlan<float> plan(scene.hierarchy, scene.config);
        const long before = allocations();
        plan.submit(arrays.fields());
        EXPECT_EQ(allocations(), before);
    }
}

}  // namespace
}  // namespace poisson_gravity::test
