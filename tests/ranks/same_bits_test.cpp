// However patches and particles are dealt out, the ranks give one process's bits.
#include "ranks/split.hpp"

namespace poisson_gravity::test {
namespace {

class Distributed : public OnBackend {
protected:
    static void expect_same_in_every_deal(const Scene& scene) {
        expect_same_bits<double>({here(scene), 3, Deal::balanced});
        expect_same_bits<float>({here(scene), 5, Deal::random}, placements(backend()).back());
        expect_same_bits<float>({here(scene), 3, Deal::by_level});
    }
};

TEST_P(Distributed, CompositeSolveWithAnyFaces) {
    unsigned seed = 0;
    for (const char* faces :
         {"pppppp", "oooooo", "dddddd", "mmmmmm", "moppom", "ppmddm", "ppoomo"}) {
        SCOPED_TRACE(faces);
        ++seed;
        Scene scene = composite_scene(ragged(box({24, 16, 32}, faces), 3, 6, seed), seed);
        expect_same_bits<double>({here(scene), 4, Deal::random});  // tiles and margins differ
        add_particles(scene, Deposit(seed % 3), 100);
        expect_same_in_every_deal(scene);
        scene.config.discretisation = Discretisation::amrex;
        expect_same_bits<double>({here(scene), 4, Deal::random});
    }
}

TEST_P(Distributed, PatchMethodInAnyBox) {
    for (unsigned seed = 1; seed <= 6; ++seed) {
        SCOPED_TRACE(seed);
        Scene scene = random_scene(seed);
        scene.config.solver.scheme = seed == 1   ? Scheme::mg
                                     : seed == 2 ? Scheme::sor
                                                 : Scheme::direct;
        scene.config.solver.gradient = seed % 2 == 0 ? Gradient::five_point : Gradient::three_point;
        if (seed > 2) add_particles(scene, Deposit(seed % 3), 200);
        expect_same_in_every_deal(scene);
    }
}

TEST_P(Distributed, OnOneRankAndOnMoreRanksThanPatches) {
    for (const Scheme scheme : both_methods) {
        Scene scene = scene_of(root_level({8, 16, 8}, periodic_faces, GravityFace::periodic), 1);
        add_children({0, 8, 0}, scene.hierarchy.levels.emplace_back(), 3);
        scene = here(scene_of(scene.hierarchy, 1));
        scene.config.solver.scheme = scheme;
        add_particles(scene, Deposit::tsc, 20);
        for (const int ranks : {1, 8}) expect_same_bits<float>({scene, ranks, Deal::balanced});
    }
}

TEST_P(Distributed, WithLargePatches) {
    for (const int size : {16, 32})
        for (const Scheme scheme : both_methods) {
            Hierarchy mesh = root_level({16, 8, 8}, mixed_faces, GravityFace::open);
            add_children({8, 0, 0}, mesh.levels.emplace_back(), 5);
            Scene scene = here(scene_of(enlarged(mesh, size), 1));
            scene.config.solver.scheme = scheme;
            scene.config.solver.composite.max_cycles = 3;
            add_particles(scene, Deposit::tsc, 300);
            expect_same_bits<float>({scene, 3, Deal::random});
        }
}

// Several ranks then have slabs. The first root, with its margins, has a level below it, and FFTW
// or cuFFT take the last.
TEST_P(Distributed, WithALargeRoot) {
    const auto expect_for = [](std::array<int, 3> cells, const char* faces, Scheme scheme) {
        SCOPED_TRACE(faces);
        Hierarchy mesh = box(cells, faces);
        refine(mesh, 1, {0, 0, 0},
               {16 * mesh.root_cell_size, 16 * mesh.root_cell_size, 40 * mesh.root_cell_size});
        Scene scene = here(composite_scene(mesh));
        scene.config.solver.scheme = scheme;
        scene.config.solver.composite.max_cycles = 2;
        expect_same_bits<float>({scene, 7, Deal::balanced});
    };
    expect_for({56, 72, 64}, "omoomo", Scheme::composite);
    expect_for({56, 64, 72}, "oooooo", Scheme::direct);
    if (!runs_big_cases) return;
    expect_for({256, 128, 144}, "ppdmpp", Scheme::composite);
    expect_for({248, 120, 152}, "oooooo", Scheme::composite);
    expect_for({136, 120, 136}, "ddppmd", Scheme::composite);
    expect_for({104, 136, 88}, "pppppp", Scheme::direct);
}

// Its few planes are cut into strips, and so are those of the last one's bottom.
TEST_P(Distributed, WithAFlatRoot) {
    const auto expect_for = [](std::array<int, 3> cells, const char* faces, Scheme scheme) {
        SCOPED_TRACE(faces);
        Scene scene = here(composite_scene(box(cells, faces)));
        scene.config.solver.scheme = scheme;
        scene.config.solver.composite.max_cycles = 2;
        expect_same_bits<float>({scene, 21, Deal::balanced});
    };
    const int side = backend() == Backend::gpu ? 600 : 160;
    expect_for({side, side - 8, 8}, "oooooo", Scheme::direct);
    expect_for({side, side - 8, 8}, "oooooo", Scheme::composite);
    expect_for({side, side - 8, 8}, "ooomoo", Scheme::composite);
    if (runs_big_cases) expect_for({648, 520, 8}, "ppdmpp", Scheme::composite);
}

// A GPU has other kernels for a level that is as small as each share of this one.
TEST_P(Distributed, WithALargeRefinedLevel) {
    Hierarchy mesh = box({48, 48, 48}, "ppdmpp");
    const double h = mesh.root_cell_size;
    refine(mesh, 1, {0, 0, 0}, {24 * h, 40 * h, 40 * h});
    Scene scene = here(composite_scene(mesh));
    scene.config.solver.composite.max_cycles = 3;
    expect_same_bits<double>({scene, 3, Deal::balanced});
}

// Here a rank knows only a part of the mesh.
TEST_P(Distributed, OnSixtyFourRanks) {
    unsigned seed = 0;
    for (const char* faces : {"pppppp", "omoomo"}) {
        SCOPED_TRACE(faces);
        ++seed;
        Scene scene = here(composite_scene(ragged(box({256, 16, 24}, faces), 2, 30, seed), seed));
        scene.config.solver.composite.max_cycles = 4;
        expect_same_bits<double>({scene, 64, Deal::balanced});
        add_particles(scene, Deposit::tsc, 2000);
        expect_same_bits<float>({scene, 64, seed == 1 ? Deal::with_particles : Deal::balanced});
    }
    Scene scene = here(scene_for(Scheme::direct, true, 1));
    add_particles(scene, Deposit::cic, 200);
    expect_same_bits<float>({scene, 64, Deal::with_particles});
}

TEST_P(Distributed, CountsWhatItSends) {
    const Split split(here(small_scene("oooooo")), 2, Deal::balanced);
    on_ranks(2, [&](int rank, const Connect& connect) {
        const Scene own = split.scene_of(rank);
        HierarchyPlan<double> plan = plan_on_ranks<double>(own, connect);
        const auto cycles = std::size_t(solve_with(plan, own).convergence.cycles);
        const auto [solve, cycle, through_nccl] = plan.communication();
        // Of two exchanges a level, those that have something for the one neighbour.
        EXPECT_GT(cycle.count, own.hierarchy.levels.size());
        EXPECT_LE(cycle.count, 2 * own.hierarchy.levels.size());
        EXPECT_EQ(cycle.collectives, 2U);
        EXPECT_EQ(through_nccl, backend() == Backend::gpu);
        EXPECT_GT(solve.count, cycles * cycle.count);
        EXPECT_GT(solve.bytes, cycles * cycle.bytes / 2);  // an incremental one sends floats
        EXPECT_GT(cycle.bytes, 0U);
    });
    HierarchyPlan<double> alone = plan_for<double>(split.whole());
    solve_with(alone, split.whole());
    EXPECT_EQ(alone.communication().solve.count, 0U);
}

INSTANTIATE_TEST_SUITE_P(, Distributed, both_backends, backend_name);

using EveryKernelOfRanks = NeedingGpu<>;

TEST_F(EveryKernelOfRanks, GivesTheBitsOfOne) {
    for (const Scheme scheme : both_methods) {
        Scene scene = scene_for(scheme, false, 1, 2);
        scene.config.execution.backend = Backend::gpu;
        scene.config.solver.composite.max_cycles = 1;
        add_particles(scene, Deposit::tsc, 10);
        expect_same_bits<float>({scene, 2, Deal::random}, Placement::device);
        expect_same_bits<double>({scene, 2, Deal::balanced});
    }
}

}  // namespace
}  // namespace poisson_gravity::test
