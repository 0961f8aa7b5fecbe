// Clouds across the ends of levels and the faces of the box.
#include <cmath>
#include <numbers>

#include "support/composite/checks.hpp"

namespace poisson_gravity::test {
namespace {

constexpr std::array deposits{Deposit::ngp, Deposit::cic, Deposit::tsc};

class Clouds : public OnBackend {};
INSTANTIATE_TEST_SUITE_P(, Clouds, both_backends, backend_name);

// Just inside and just outside two opposite corners of every patch, and on the corners of the box.
void add_particles_at_every_end(Scene& scene) {
    const Hierarchy& hierarchy = scene.hierarchy;
    const Leaves leaves(hierarchy);
    const auto add = [&](double mass, Point at) {
        for (int axis = 0; axis < 3; ++axis)
            if (leaves.face(axis, 1) != GravityFace::periodic)
                at[axis] = std::clamp(at[axis], 0.0, hierarchy.root_cells[axis] * leaves.width(0));
        add_particle(scene, mass, at);
    };
    for (std::size_t first = 0; first < leaves.size(); first += patch_cells) {
        const auto [level, corner] = leaves.cell(first);
        const double h = leaves.width(level);
        for (const Point& offset : {Point{0.125, 0.25, 0.375},
                                    {-0.25, 3.5, 0.125},
                                    {7.75, 7.875, 7.625},
                                    {4.25, 8.25, 8.125}})
            add(10 * h * h * h, {(corner[0] + offset[0]) * h, (corner[1] + offset[1]) * h,
                                 (corner[2] + offset[2]) * h});
    }
    add(0.5, {0, 0, 0});
    add(0.25, {100, 100, 100});
    add(0.125, {-50, 100, -20});
}

TEST_P(Clouds, DepositAndSampleAcrossLevelsWrapsAndFolds) {
    for (const Deposit deposit : deposits)
        for (const std::string faces : {"pppppp", "mdppdm", "ommopp"}) {
            SCOPED_TRACE(testing::Message() << "deposit " << int(deposit) << ", faces " << faces);
            Scene scene = small_scene(faces, 2);
            scene.hierarchy.root_cell_size = 0.5;  // so that dividing by it rounds no position
            add_particles(scene, deposit, 40);
            add_particles_at_every_end(scene);
            expect_solved(here(scene));
            scene.config.discretisation = Discretisation::amrex;
            EXPECT_TRUE(solves<double>(scene, solve<double>(here(scene)))) << "without tiles";
        }
}

// They are too many for the room that 30 blocks have to sort them in, and for one team in a block.
TEST_P(Clouds, ACrowdIsTakenInBatches) {
    Scene scene = small_scene("ppmdpp", 2);
    scene.hierarchy.root_cell_size = 0.5;
    add_particles(scene, Deposit::tsc, 70'000);
    for (std::vector<double>& along : scene.particle_position)
        for (std::size_t particle = 0; particle < 60'000; ++particle)
            along[particle] = 1 + along[particle] / 64;
    EXPECT_TRUE(solves<double>(scene, solve<double>(here(scene))));
}

// Gauss's law: the flux out of the box is 4 pi G times the mass in it.
TEST_P(Clouds, NoMassIsLostAtAWallOrCorner) {
    Hierarchy hierarchy = box({16, 16, 16}, "dddddd");
    add_patch(hierarchy, 1, {0, 0, 0});
    const Leaves leaves(hierarchy);
    double worst = 0;
    for (const Deposit deposit : deposits)
        for (const Point& position : {Point{0.01, 3.1, 2.9}, {0, 0, 0}, {5.99, 5.98, 6}}) {
            Scene scene = here(composite_scene(hierarchy));
            scene.density.assign(scene.density.size(), 0);
            scene.face_potential = {};
            scene.config.deposit = deposit;
            add_particle(scene, 3, position);
            const Solution solution = solve<double>(scene);
            const Derivatives derivatives(leaves, scene, solution);
            double flux = 0;
            for (const std::size_t index : leaves.indices())
                for (int face = 0; face < 6; ++face) {
                    const MeshCell leaf = leaves.cell(index);
                    const int axis = face / 2, step = face % 2 * 2 - 1;
                    if (leaves.beyond_box(leaf.moved(axis, step), axis))
                        flux += derivatives.outward(leaf, axis, step) *
                                std::pow(leaves.width(leaf.level), 2);
                }
            const double lost =
                1 - flux / (4 * std::numbers::pi * scene.gravitational_constant * 3);
            // The residual is at most 1e-10 of a source in one fine cell, and the box holds 32^3.
            EXPECT_NEAR(lost, 0, 1e-10 * 32 * 32 * 32)
                << int(deposit) << testing::PrintToString(position);
            worst = std::max(worst, std::abs(lost));
        }
    RecordProperty("mass_lost", testing::PrintToString(worst));
}

// An NGP cloud lies up to 0.87 cells from its particle, which is 7% of the least distance. A cloud
// that lost what spills would lose 47% or more.
TEST_P(Clouds, NoMassIsLostAtAnOpenFaceOrCorner) {
    Hierarchy hierarchy = box({16, 16, 16}, "oooooo");
    add_patch(hierarchy, 1, {0, 0, 0});
    for (const Deposit deposit : deposits)
        for (const Point& at : {Point{0.01, 3.1, 2.9}, {0, 0, 0}, {5.99, 5.98, 6}}) {
            Scene scene = here(composite_scene(hierarchy));
            scene.density.assign(scene.density.size(), 0);
            scene.config.deposit = deposit;
            add_particle(scene, 3, at);
            const Point far{5.8125, 0.1875, 0.1875};
            add_particle(scene, 0, far);
            const double distance = std::hypot(at[0] - far[0], at[1] - far[1], at[2] - far[2]);
            EXPECT_NEAR(solve<double>(scene).particle_potential[1] * distance /
                            (3 * scene.gravitational_constant),
                        -1, 0.07)
                << int(deposit) << testing::PrintToString(at);
        }
}

// Ten cells apart, the lattice and the clouds change Newton's law by about (h / r)^2.
TEST_P(Clouds, TwoParticlesPullEachOtherAsNewtonSays) {
    Scene scene = here(composite_scene(box({24, 16, 16}, "oooooo")));
    scene.density.assign(scene.density.size(), 0);
    scene.config.deposit = Deposit::tsc;
    add_particle(scene, 2, {2.1, 2.2, 3.3});
    add_particle(scene, 5, {5.1, 4.2, 2.3});
    const double pull = scene.gravitational_constant / std::pow(14, 1.5);
    const std::vector expected{15 * pull, 10 * pull, -5 * pull, -6 * pull, -4 * pull, 2 * pull};
    EXPECT_LT(relative_error(solve<double>(scene).particle_acceleration, expected), 0.01);
}

TEST_P(Clouds, MasslessParticlesSampleTheFieldAndLeaveItAlone) {
    Scene scene = here(small_scene("ooppmo"));
    scene.config.max_particles = 20;  // for the same margins
    const Solution without = solve<double>(scene);
    add_particles(scene, Deposit::cic, 20);
    scene.particle_mass.assign(20, 0);
    const Solution with = solve<double>(scene);
    EXPECT_TRUE(with.potential == without.potential);
    EXPECT_TRUE(solves<double>(scene, with));
}

TEST_P(Clouds, LightAndNegativeMassesBesideAHeavyOne) {
    Scene scene = here(small_scene("ppppoo"));
    add_particles(scene, Deposit::tsc, 20);
    scene.particle_mass[3] *= -1;
    scene.particle_mass[5] = 1e6;
    expect_solved(scene);
}

// So many periods do not fit in a double, but the rest does.
TEST_P(Clouds, AVeryFarParticleWrapsRoundExactly) {
    Scene far = here(composite_scene(box({24, 8, 8}, "pppppp")));
    far.hierarchy.root_cell_size = 1;
    add_particles(far, Deposit::tsc, 100);
    Scene wrapped = far;
    for (int particle = 0; particle < 6; ++particle) {
        far.particle_position[0][particle] = 1e17 + 16 * particle;
        wrapped.particle_position[0][particle] = std::fmod(far.particle_position[0][particle], 24);
    }
    for (const Scheme scheme : {Scheme::composite, Scheme::direct}) {
        far.config.solver.scheme = wrapped.config.solver.scheme = scheme;
        EXPECT_EQ(solve<double>(far).particle_acceleration,
                  solve<double>(wrapped).particle_acceleration)
            << int(scheme);
    }
}

TEST_P(Clouds, TheFirstBadParticleIsNamed) {
    Scene clean = here(small_scene("omppoo"));
    add_particles(clean, Deposit::cic, 12);
    std::vector<Scene> scenes(7, clean);
    scenes[0].particle_position[0][4] = -0.01;
    scenes[1].particle_position[0][4] = 6.01;
    scenes[2].particle_position[2][4] = 1e300;
    scenes[3].particle_position[1][4] = NAN;
    scenes[4].particle_position[1][4] = INFINITY;
    scenes[5].particle_mass[4] = NAN;
    scenes[6].particle_mass[4] = -INFINITY;
    for (Scene& scene : scenes) {
        SCOPED_TRACE(&scene - scenes.data());
        scene.particle_position[2][9] = -1;
        const Solution solution = solve<float>(scene);
        EXPECT_EQ(solution.convergence.status, SolveStatus::bad_particle);
        EXPECT_EQ(solution.convergence.particle, 4U);
        EXPECT_EQ(solution.status, std::vector(solution.status.size(), PatchStatus::not_finite));
        EXPECT_TRUE(std::isnan(solution.potential[0]) &&
                    std::isnan(solution.particle_potential[0]));
    }
}

}  // namespace
}  // namespace poisson_gravity::test
