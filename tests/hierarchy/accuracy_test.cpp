// Hierarchies made here, against the oracle.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "hierarchy/oracle.hpp"

namespace poisson_gravity::test {
namespace {

// Round-off adds up over the levels. Extrapolating three cells beyond a face magnifies it 19 times
// per axis, so the error in these small rough boxes varies with the FFT library's rounding. The
// acceleration is a difference of potentials, which costs it a digit or two.
template <class Real>
void expect_close(const Scene& scene, const Solution& expected) {
    const double allowance =
        scene.config.solver.scheme == Scheme::direct && scene.hierarchy.gas_faces == periodic_faces
            ? 1
            : 4;
    const double tolerance = allowance * (std::is_same_v<Real, float> ? 1e-5 : 1e-12);
    const Solution found = solve<Real>(scene);
    EXPECT_LT(worst_level_error(scene.hierarchy, found.potential, expected.potential), tolerance);
    EXPECT_LT(worst_level_error(scene.hierarchy, found.acceleration, expected.acceleration),
              100 * tolerance);
    EXPECT_EQ(found.status, std::vector(found.status.size(), PatchStatus::converged));

    const auto refined = found.iterations.begin() + scene.hierarchy.levels[0].size();
    const bool iterates = scene.config.solver.scheme != Scheme::direct;
    EXPECT_TRUE(std::all_of(found.iterations.begin(), refined, [](int n) { return n == 0; }));
    EXPECT_TRUE(std::all_of(refined, found.iterations.end(),
                            [&](int n) { return iterates ? n > 0 : n == 0; }));
}

void expect_oracle(Scene scene, std::initializer_list<Scheme> schemes = {Scheme::direct}) {
    const Solution expected = oracle(scene);
    for (const Scheme scheme : schemes) {
        SCOPED_TRACE(testing::Message() << "scheme " << int(scheme));
        scene.config.solver.scheme = scheme;
        expect_close<float>(scene, expected);
        expect_close<double>(scene, expected);
    }
}

const auto all_schemes = {Scheme::sor, Scheme::mg, Scheme::direct};

class Accuracy : public OnBackend {};
INSTANTIATE_TEST_SUITE_P(, Accuracy, both_backends, backend_name);

TEST_P(Accuracy, PeriodicBox) {
    Scene scene = here(random_scene({16, 24, 8}, periodic_faces, GravityFace::periodic, 1));
    scene.background_density = 2;
    ASSERT_GE(scene.hierarchy.levels.size(), 3U);
    expect_oracle(scene, all_schemes);
}

TEST_P(Accuracy, IsolatedBoxWithEveryKindOfFace) {
    Scene scene = here(random_scene({24, 8, 16}, mixed_faces, GravityFace::open, 2));
    scene.config.solver.interpolation = Interpolation::quad;
    scene.config.solver.gradient = Gradient::five_point;
    scene.config.self_cell_weight = 2.5;
    ASSERT_GE(scene.hierarchy.levels.size(), 3U);
    expect_oracle(scene, all_schemes);
}

TEST_P(Accuracy, NoGasLiesBeyondAVacuumFace) {
    Faces faces = mixed_faces;
    faces[0] = faces[3] = faces[5] = Boundary::vacuum;
    expect_oracle(here(random_scene({24, 8, 16}, faces, GravityFace::open, 2)));
}

TEST_P(Accuracy, RandomBoxesAndBoundaries) {
    for (unsigned seed = 10; seed < 18; ++seed) {
        SCOPED_TRACE(testing::Message() << "seed " << seed);
        Scene scene = here(random_scene(seed));
        scene.config.limiter = 0.5 * (seed % 5);
        scene.config.solver.gradient = seed % 3 == 0 ? Gradient::five_point : Gradient::three_point;
        expect_oracle(scene);
    }
}

TEST_P(Accuracy, ComovingWithADensityFloor) {
    Scene scene = here(random_scene({16, 8, 8}, mixed_faces, GravityFace::open, 3));
    scene.scale_factors = {0.02, 0.021, 0.023, 0.026};
    scene.background_density = 1;
    scene.density_floor = 1.25;
    expect_oracle(scene, all_schemes);
}

TEST_P(Accuracy, Particles) {
    Faces faces = mixed_faces;
    faces[2] = faces[3] = Boundary::periodic;
    for (const Deposit deposit : {Deposit::ngp, Deposit::cic, Deposit::tsc}) {
        SCOPED_TRACE(testing::Message() << "deposit " << int(deposit));
        Scene scene = here(
            random_scene({16, 8, 16}, faces,
                         deposit == Deposit::cic ? GravityFace::open : GravityFace::periodic, 4));
        scene.density_floor = 0.5;
        add_particles(scene, deposit, 60);
        scene.particle_position[1][0] -= 3 * 8 * scene.hierarchy.root_cell_size;  // wraps back
        expect_oracle(scene, {deposit == Deposit::tsc ? Scheme::mg : Scheme::direct});
    }
}

// The roots are periodic, since the oracle's direct sum would take long on these boxes.
TEST_P(Accuracy, PatchesOfSixteen) {
    for (const Faces& faces : {periodic_faces, mixed_faces}) {
        const Hierarchy mesh = random_hierarchy({16, 8, 8}, faces, GravityFace::periodic, 3);
        Scene scene = here(scene_of(enlarged(mesh, 16), 3));
        ASSERT_GE(scene.hierarchy.levels.size(), 3U);
        scene.hierarchy.levels.resize(3);
        scene.density.resize(scene.hierarchy.patches() * cubed(16));
        if (faces == mixed_faces) add_particles(scene, Deposit::tsc, 20);
        expect_oracle(scene, {Scheme::direct, faces == mixed_faces ? Scheme::mg : Scheme::sor});
    }
}

TEST_P(Accuracy, PatchesOfThirtyTwo) {
    Faces faces = mixed_faces;
    faces[2] = faces[3] = Boundary::periodic;
    Hierarchy mesh = root_level({16, 8, 8}, faces, GravityFace::periodic);
    add_children({8, 0, 0}, mesh.levels.emplace_back(), 3);
    Scene scene = here(scene_of(enlarged(mesh, 32), 4));
    scene.config.solver.gradient = Gradient::five_point;
    add_particles(scene, Deposit::cic, 20);
    expect_oracle(scene, {Scheme::direct, Scheme::mg});
}

TEST_P(Accuracy, LightParticlesBesideAHeavyOne) {
    Scene scene = here(random_scene({8, 8, 8}, mixed_faces, GravityFace::open, 5));
    add_particles(scene, Deposit::cic, 20);
    const Solution expected = oracle(scene);
    for (const double mass : {1e15, -1e15}) {  // their sums cancel to the bit
        scene.particle_mass.push_back(mass);
        for (auto& position : scene.particle_position) position.push_back(1);
    }
    expect_close<double>(scene, expected);
}

// A full grid at the finest level would have 2^57 cells.
TEST_P(Accuracy, FifteenSparseLevels) {
    Hierarchy hierarchy = root_level({16, 16, 16}, periodic_faces, GravityFace::periodic);
    for (int level = 1; level <= 15; ++level) {
        const std::int64_t centre = std::int64_t{8} << (level - 1);
        auto& patches = hierarchy.levels.emplace_back();
        for (const Corner& offset : hierarchy.levels[0])
            add_children({centre - offset[0], centre - offset[1], centre - offset[2]}, patches);
    }
    hierarchy.levels.back().resize(3);
    const Scene scene = here(scene_of(hierarchy, 6));
    const Solution expected = oracle(scene);
    EXPECT_LT(worst_level_error(hierarchy, solve<double>(scene).potential, expected.potential),
              1e-13);
}

// From mathematics alone: a cosine is an eigenvector of the seven-point Laplacian.
TEST_P(Accuracy, RootOfAnAwkwardSizeRecoversACosine) {
    const std::array cells{136, 40, 88};
    Scene scene = here(scene_of(root_level(cells, periodic_faces, GravityFace::periodic), 0));
    const std::array wave{2 * std::numbers::pi * 3 / cells[0], 2 * std::numbers::pi / cells[1],
                          2 * std::numbers::pi * 2 / cells[2]};
    const double eigenvalue = 2 * (cos(wave[0]) + cos(wave[1]) + cos(wave[2])) - 6;
    const double k_h2 = 4 * std::numbers::pi * scene.gravitational_constant *
                        std::pow(scene.hierarchy.root_cell_size, 2);
    std::vector<double> potential;
    for (const Corner& corner : scene.hierarchy.levels[0])
        for (int cell = 0; cell < patch_cells; ++cell) {
            const Corner at{corner[0] + cell % 8, corner[1] + cell / 8 % 8, corner[2] + cell / 64};
            const double mode = cos(wave[0] * at[0] + wave[1] * at[1] + wave[2] * at[2]);
            scene.density[potential.size()] = 1 + mode;
            potential.push_back(k_h2 * mode / eigenvalue);
        }
    EXPECT_LT(worst_level_error(scene.hierarchy, solve<float>(scene).potential, potential), 2e-6);
    EXPECT_LT(worst_level_error(scene.hierarchy, solve<double>(scene).potential, potential), 1e-13);
}

TEST_P(Accuracy, UnitsFarFromOne) {
    struct Units {
        double density;
        double length;
        double gravitational_constant;
    };
    for (const Units units :
         {Units{1e-25, 1, 1}, Units{1e25, 1, 1}, Units{1e-27, 3e24, 6.674e-8}}) {
        SCOPED_TRACE(testing::Message() << "density " << units.density);
        Scene scene = here(random_scene({16, 8, 8}, mixed_faces, GravityFace::open, 7));
        for (double& density : scene.density) density *= units.density;
        scene.hierarchy.root_cell_size *= units.length;
        scene.gravitational_constant = units.gravitational_constant;
        add_particles(scene, Deposit::tsc, 10);
        for (double& mass : scene.particle_mass) mass *= units.density;
        expect_oracle(scene, all_schemes);
    }
}

}  // namespace
}  // namespace poisson_gravity::test
