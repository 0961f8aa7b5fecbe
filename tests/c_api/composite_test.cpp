// Every member of the composite solve reaches it through C, and callers from before it still work.
#include <algorithm>
#include <cstring>

#include "c_api/caller.hpp"

namespace poisson_gravity::test {
namespace {

class CComposite : public CallOnBackend {
protected:
    CComposite() { options.scheme = PG_COMPOSITE; }

    void set_faces_along_x(int32_t lower, int32_t upper) {
        std::fill_n(wave.config.gravity_faces, 6, PG_GRAVITY_FACE_PERIODIC);
        wave.config.gravity_faces[0] = lower;
        wave.config.gravity_faces[1] = upper;
    }

    void add_particle() {
        wave.config.max_particles = wave.fields.particles = 1;
        wave.fields.particle_mass = &mass;
        for (int axis = 0; axis < 3; ++axis) wave.fields.particle_position[axis] = &position[axis];
    }

    // All leaves are on the finer level. `expected` takes x, and is about 1 in size or more.
    template <class Expected>
    void expect_potential(const Expected& expected) const {
        for (std::size_t cell = Wave::root_values; cell < wave.potential.size(); ++cell)
            ASSERT_NEAR(wave.potential[cell], expected(wave.phase[cell] / Wave::k), 1e-8) << cell;
    }

    Wave wave;
    double mass = 0;
    std::array<double, 3> position{0.3, 0.6, 0.7};
};
INSTANTIATE_TEST_SUITE_P(, CComposite, testing::Values(PG_CPU, PG_GPU), c_backend_name);

// A cosine is an eigenvector of the seven-point Laplacian.
TEST_P(CComposite, SolvesAPeriodicBoxAndTellsHowItConverged) {
    wave.fields.gravitational_constant = 3;
    run(wave);
    const double amplitude =
        -12 * std::numbers::pi * std::pow(Wave::h / 4 / std::sin(Wave::k * Wave::h / 4), 2);
    expect_potential([&](double x) { return amplitude * std::cos(Wave::k * x); });

    const pg_convergence ended = convergence();
    EXPECT_EQ(ended.status, PG_CONVERGED);
    EXPECT_LE(ended.residual, 1e-10);
    // The first guess is the root's solution, which has that level's truncation error.
    EXPECT_LT(ended.residual_by_cycle[0], std::pow(Wave::k * Wave::h, 2) / 12);
    EXPECT_GT(ended.residual_by_cycle[0], ended.residual_by_cycle[1]);
    EXPECT_EQ(ended.residual_by_cycle[ended.cycles], ended.residual);
    EXPECT_EQ(ended.residual_by_cycle[ended.cycles + 1], 0);

    options.composite_tolerance = 1e-3;
    run(wave);
    EXPECT_LT(convergence().cycles, ended.cycles);
}

// 2 pi x^2 + 5 solves the equation exactly for a density of 1.
TEST_P(CComposite, ReadsGivenFacesAndSamplesParticles) {
    constexpr double curvature = 2 * std::numbers::pi;
    std::ranges::fill(wave.density, 1);
    set_faces_along_x(PG_GRAVITY_FACE_MIRROR, PG_GRAVITY_FACE_DIRICHLET);
    const std::vector given(256, curvature + 5);
    wave.fields.face_potential[1] = given.data();
    add_particle();
    wave.config.deposit = PG_NGP;
    double potential = NAN;
    std::array<double, 3> pull{NAN, NAN, NAN};
    wave.fields.particle_potential = &potential;
    wave.fields.particle_acceleration = pull.data();
    run(wave);

    expect_potential([&](double x) { return curvature * x * x + 5; });
    const double x = 9.5 / 32;  // the centre of the particle's cell
    EXPECT_NEAR(potential, curvature * x * x + 5, 1e-8);
    EXPECT_NEAR(std::hypot(pull[0] + 2 * curvature * x, pull[1], pull[2]), 0, 32e-8);
}

// On the face of a uniform slab, 2 pi sum(sigma |x - x'|) is pi, and h^2 terms are below 1%.
TEST_P(CComposite, WritesOpenFaces) {
    std::ranges::fill(wave.density, 1);
    set_faces_along_x(PG_GRAVITY_FACE_OPEN, PG_GRAVITY_FACE_OPEN);
    std::vector<double> found(256, NAN);
    wave.fields.open_face_potential[1] = found.data();
    run(wave);
    for (const double value : found) ASSERT_NEAR(value / std::numbers::pi, 1, 0.01);
}

// Under AMReX's rules a particle beside a level's edge pulls itself with a good part of G m / h^2.
TEST_P(CComposite, TheDiscretisationDecidesAParticlesForceOnItself) {
    wave.level_patches[1] = 32;  // the lower half along z
    std::ranges::fill(wave.density, 0);
    mass = std::pow(Wave::h / 2, 2);
    position[2] = 0.5 - Wave::h / 4;
    add_particle();
    std::array<double, 3> pull{NAN, NAN, NAN};
    wave.fields.particle_acceleration = pull.data();
    const auto self_force = [&] {
        run(wave);
        return std::hypot(pull[0], pull[1], pull[2]);
    };
    EXPECT_EQ(wave.config.discretisation, PG_POLISHED);
    const double polished = self_force();
    EXPECT_LT(polished, 5e-3);
    wave.config.discretisation = PG_AMREX;
    EXPECT_GT(self_force(), 5e-2);
    wave.config.discretisation = 2;
    EXPECT_TRUE(fails(create(pg_plan_create_hierarchy, wave.config), "discretisation is 2"));
    wave.config.struct_size = offsetof(pg_hierarchy_config, discretisation);
    EXPECT_EQ(self_force(), polished);
}

TEST_P(CComposite, ReportsEachWayToFail) {
    options.composite_max_cycles = 2;
    run(wave);
    EXPECT_EQ(convergence().status, PG_ITERATION_LIMIT);
    EXPECT_EQ(convergence().cycles, 2);
    EXPECT_EQ(wave.status, std::vector<int32_t>(72, PG_ITERATION_LIMIT));

    wave.density[Wave::root_values + 5 * 512] = NAN;
    run(wave);
    EXPECT_EQ(convergence().status, PG_NOT_FINITE);
    EXPECT_EQ(convergence().level, 1U);
    EXPECT_EQ(convergence().patch, 5U);

    const std::array<double, 3> values{0.5, 0.5, NAN};
    wave.config.max_particles = wave.fields.particles = values.size();
    wave.fields.particle_mass = values.data();
    std::fill_n(wave.fields.particle_position, 3, values.data());
    run(wave);
    EXPECT_EQ(convergence().status, PG_BAD_PARTICLE);
    EXPECT_EQ(convergence().particle, 2U);
}

TEST_P(CComposite, FillsNoMoreOfAConvergenceThanTheCallerHas) {
    run(wave);
    pg_convergence ended{};
    ended.residual = -7;
    ASSERT_TRUE(succeeds(
        pg_plan_get_convergence(plan.get(), &ended, offsetof(pg_convergence, residual), &error)));
    EXPECT_GT(ended.cycles, 0);
    EXPECT_EQ(ended.residual, -7);
}

TEST_P(CComposite, NamesWhatItRefuses) {
    pg_convergence ended{};
    EXPECT_TRUE(
        fails(pg_plan_get_convergence(nullptr, &ended, sizeof ended, &error), "plan is null"));
    run(wave);
    EXPECT_TRUE(fails(pg_plan_get_convergence(plan.get(), nullptr, sizeof ended, &error),
                      "convergence is null"));
    options.scheme = PG_DIRECT;
    run(wave);
    EXPECT_TRUE(fails(pg_plan_get_convergence(plan.get(), &ended, sizeof ended, &error),
                      "only the composite scheme"));

    set_faces_along_x(PG_GRAVITY_FACE_OPEN, PG_GRAVITY_FACE_OPEN);
    EXPECT_TRUE(fails(create(pg_plan_create_hierarchy, wave.config), "the patch method needs"));
    set_faces_along_x(PG_GRAVITY_FACE_OPEN, PG_DEFAULT);
    EXPECT_TRUE(fails(create(pg_plan_create_hierarchy, wave.config), "a gravity face is -1"));
}

// As a caller holds it whose header ends the struct after `size` bytes: what follows is not theirs.
template <class Struct>
void cut_to(Struct& value, std::size_t size) {
    value.struct_size = size;
    std::memset(reinterpret_cast<char*>(&value) + size, 0x7f, sizeof value - size);
}

TEST_P(CComposite, ServesCallersWhoDeclareOnlyTheLeadingMembers) {
    for (const int scheme : {PG_DIRECT, PG_COMPOSITE}) {
        options = initialised(pg_options_init);
        options.backend = GetParam();
        options.scheme = scheme;
        Wave current;
        run(current);
        cut_to(options, 112);
        for (const auto& [config_size, fields_size] :
             {std::pair{offsetof(pg_hierarchy_config, patch_size), std::size_t{120}},
              {offsetof(pg_hierarchy_config, boxes), offsetof(pg_hierarchy_fields, tolerance)}}) {
            Wave released;
            cut_to(released.config, config_size);
            cut_to(released.fields, fields_size);
            run(released);
            EXPECT_TRUE(released.potential == current.potential) << scheme;
            EXPECT_EQ(released.status, std::vector<int32_t>(72, PG_CONVERGED));
        }
    }
}

}  // namespace
}  // namespace poisson_gravity::test
