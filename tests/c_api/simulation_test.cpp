// Regrids, ranges, warm starts and strides reach the library through C.
#include "c_api/caller.hpp"

namespace poisson_gravity::test {
namespace {

class CSimulation : public CallOnBackend {
protected:
    CSimulation() { options.scheme = PG_COMPOSITE; }

    Wave wave;
};
INSTANTIATE_TEST_SUITE_P(, CSimulation, testing::Values(PG_CPU, PG_GPU), c_backend_name);

TEST_P(CSimulation, Regrids) {
    run(wave);
    const std::vector<double> expected = wave.potential;
    const size_t* patches = &wave.level_patches[1];
    ASSERT_TRUE(succeeds(pg_plan_regrid(plan.get(), 1, 0, nullptr, nullptr, &error)));
    converge(wave.fields);
    EXPECT_NE(wave.potential, expected);
    ASSERT_TRUE(succeeds(pg_plan_regrid(plan.get(), 1, 1, patches, &wave.corners[24], &error)));
    EXPECT_TRUE(
        fails(pg_plan_regrid(plan.get(), 1, 1, patches, wave.corners.data(), &error), "overlaps"));
    EXPECT_TRUE(fails(pg_plan_regrid(plan.get(), 1, 1, patches, nullptr, &error), "corners"));
    converge(wave.fields);
    EXPECT_EQ(wave.potential, expected);
    wave.fields.warm_start = 1;
    EXPECT_EQ(converge(wave.fields).cycles, 0);
}

TEST_P(CSimulation, SolvesARangeFromTwoTimes) {
    options.scheme = PG_DIRECT;
    ASSERT_TRUE(succeeds(pg_field_state_create(&wave.fields.state, &error)));
    const State state(wave.fields.state, pg_field_state_destroy);
    run(wave);
    const std::vector<double> expected = wave.potential;
    std::vector<double> earlier = expected;
    for (double& value : earlier) value *= 2;
    std::ranges::fill(wave.potential, 0);
    wave.fields.first_level = wave.fields.last_level = 1;
    wave.fields.earlier_potential = earlier.data();
    wave.fields.earlier_weight = 0.5;
    ASSERT_TRUE(succeeds(pg_plan_submit_hierarchy(plan.get(), &wave.fields, &error)));
    ASSERT_TRUE(succeeds(pg_plan_wait(plan.get(), &error)));
    for (size_t cell = 0; cell < expected.size(); ++cell)
        ASSERT_EQ(wave.potential[cell], cell < Wave::root_values ? 0 : expected[cell]) << cell;
    wave.fields.state = nullptr;
    EXPECT_TRUE(fails(pg_plan_submit_hierarchy(plan.get(), &wave.fields, &error), "same state"));
}

TEST_P(CSimulation, HasTheDefaultsOfTheOtherLanguages) {
    options.scheme = initialised(pg_options_init).scheme;
    run(wave);
    EXPECT_GT(convergence().cycles, 1);
    EXPECT_EQ(wave.fields.density_floor, -INFINITY);
    EXPECT_NEAR(wave.config.self_cell_weight, 2.837297, 1e-6);
    std::fill_n(wave.config.gravity_faces, 6,
                initialised(pg_hierarchy_config_init).gravity_faces[0]);
    EXPECT_TRUE(
        fails(create(pg_plan_create_hierarchy, wave.config), "gravity_faces must be given"));
}

TEST_P(CSimulation, AFailureIsAnErrorWithoutAStatusArray) {
    options.composite_max_cycles = 1;
    run(wave);
    wave.fields.status = nullptr;
    ASSERT_TRUE(succeeds(pg_plan_submit_hierarchy(plan.get(), &wave.fields, &error)));
    EXPECT_TRUE(fails(pg_plan_wait(plan.get(), &error), "max_cycles", PG_NOT_CONVERGED));
    wave.density.back() = NAN;
    ASSERT_TRUE(succeeds(pg_plan_submit_hierarchy(plan.get(), &wave.fields, &error)));
    EXPECT_TRUE(fails(pg_plan_wait(plan.get(), &error), "not finite on level 1, patch 63"));
}

TEST_P(CSimulation, TakesStridesAndFillsGhostCells) {
    run(wave);
    std::vector<double> density(2 * wave.density.size()), padded(72000),
        acceleration(wave.acceleration.size());
    for (size_t cell = 0; cell < wave.density.size(); ++cell)
        density[2 * cell] = wave.density[cell];
    pg_hierarchy_fields fields = wave.fields;
    fields.density = density.data();
    fields.density_strides = {2, 16, 128, 0, 1024};
    fields.potential = &padded[111];
    fields.potential_strides = {1, 10, 100, 0, 1000};
    fields.potential_ghost = 1;
    fields.acceleration = acceleration.data();
    fields.acceleration_strides = {3, 24, 192, 1, 1536};
    converge(fields);
    EXPECT_EQ(padded[111], wave.potential[0]);
    EXPECT_EQ(padded[119], wave.potential[512]);
    EXPECT_EQ(acceleration[3], wave.acceleration[1]);
}

}  // namespace
}  // namespace poisson_gravity::test
