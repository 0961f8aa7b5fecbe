// Boxes, their views and the settings of one call reach the solver through C.
#include "c_api/boxes.hpp"

namespace poisson_gravity::test {
namespace {

using Arrays = Boxes<>::Arrays;

class CBoxes : public CallOnBackend {
protected:
    void start(const pg_hierarchy_config& config) {
        ASSERT_TRUE(succeeds(create(pg_plan_create_hierarchy, config)));
    }

    Boxes<> mesh;
};
INSTANTIATE_TEST_SUITE_P(, CBoxes, testing::Values(PG_CPU, PG_GPU), c_backend_name);

TEST_P(CBoxes, SolvesInBothPrecisions) {
    const auto check = [&](auto&& boxes) {
        start(boxes.config);
        EXPECT_EQ(converge(boxes.fields).status, PG_CONVERGED);
        EXPECT_LT(boxes.error(), boxes.error_bound);
    };
    check(Boxes<float>());
    check(Boxes<double>());
}

TEST_P(CBoxes, TakesAWidthForEachAxis) {
    Boxes<> stretched({0, 1, 2, 3, 4}, {0.0625, 0.125, 0.09375});
    start(stretched.config);
    converge(stretched.fields);
    EXPECT_LT(stretched.error(), stretched.error_bound);
}

TEST_P(CBoxes, PlacesParticlesFromTheOrigin) {
    const double mass = 0;
    const Position position{-0.03, 0.4, -0.8};
    Position pull{NAN, NAN, NAN};
    mesh.config.max_particles = mesh.fields.particles = 1;
    mesh.fields.particle_mass = &mass;
    for (int axis = 0; axis < 3; ++axis) mesh.fields.particle_position[axis] = &position[axis];
    mesh.fields.particle_acceleration = pull.data();
    start(mesh.config);
    converge(mesh.fields);
    for (int axis = 0; axis < 3; ++axis)
        EXPECT_NEAR(pull[axis], -mesh.gradient_at(position)[axis], mesh.error_bound);
}

// With a potential of 0, on the walls too, the residual is the source.
TEST_P(CBoxes, FindsTheResidualOfAGivenPotential) {
    for (Arrays& box : mesh.arrays) std::ranges::fill(box.potential.values, 0);
    mesh.fields.box_wall_values = nullptr;
    mesh.fields.box_residual = mesh.views<pg_output_field>(&Arrays::residual);
    mesh.fields.evaluate_only = 1;
    start(mesh.config);
    for (const int plain : {1, 0}) {
        mesh.fields.plain_source = plain;
        const double source = plain == 1 ? 2 : 8 * std::numbers::pi;
        const double bound = 1e-6 * source;  // the solver's residual is in single precision
        const pg_convergence ended = converge(mesh.fields);
        EXPECT_EQ(ended.cycles, 0);
        EXPECT_NEAR(ended.absolute_residual, source, bound);
        EXPECT_NEAR(mesh.arrays[0].residual({1, 2, 3}), source, bound);
        EXPECT_NEAR(mesh.arrays[4].residual({11, 18, 24}), source, bound);
    }
}

TEST_P(CBoxes, HasTolerancesForEachCall) {
    mesh.fields.box_wall_values = nullptr;
    start(mesh.config);
    const pg_convergence tight = converge(mesh.fields);
    mesh.fields.absolute_tolerance = 1e-3;
    const pg_convergence absolute = converge(mesh.fields);
    mesh.fields.absolute_tolerance = 0;
    mesh.fields.tolerance = 1e-4;
    const pg_convergence relative = converge(mesh.fields);
    mesh.fields.tolerance = PG_MESH_TOLERANCE;
    EXPECT_LE(converge(mesh.fields).residual, 1e-2);
    EXPECT_LE(tight.residual, 1e-10);
    EXPECT_LE(absolute.absolute_residual, 1e-3);
    EXPECT_LT(absolute.cycles, tight.cycles);
    EXPECT_LE(relative.residual, 1e-4);
    EXPECT_LT(relative.cycles, tight.cycles);
}

TEST_P(CBoxes, GivesACoveredFaceTheMeanOfFinerOnesOrItsOwnDifference) {
    Arrays &root = mesh.arrays[1], &fine = mesh.arrays[2];
    fine.density({3, 5, 6}) = 1000;
    start(mesh.config);
    converge(mesh.fields);
    double mean = 0;
    for (int face = 0; face < 16; ++face)
        mean += fine.face_gradient[0]({4, 4 + face % 4, 4 + face / 4}) / 16;
    EXPECT_NEAR(root.face_gradient[0]({2, 1, 1}), mean, 1e-12);

    mesh.fields.average_face_gradients = 0;
    converge(mesh.fields);
    const double own = (root.potential({2, 1, 1}) - root.potential({1, 1, 1})) / root.width[0];
    EXPECT_NEAR(root.face_gradient[0]({2, 1, 1}), own, 1e-12);
    EXPECT_GT(std::abs(own - mean), 1e-3);
}

TEST_P(CBoxes, BlendsAnEarlierPotentialUnderARange) {
    ASSERT_TRUE(succeeds(pg_field_state_create(&mesh.fields.state, &error)));
    const State state(mesh.fields.state, pg_field_state_destroy);
    start(mesh.config);
    converge(mesh.fields);
    for (Arrays& box : mesh.arrays)
        box.for_each_cell([&](const Cell& cell) {
            box.earlier_potential(cell) = box.potential(cell) - 3;
            box.potential(cell) += 1;
        });
    mesh.fields.first_level = 1;
    mesh.fields.box_earlier_potential = mesh.views<pg_input_field>(&Arrays::earlier_potential);
    mesh.fields.earlier_weight = 0.25;
    converge(mesh.fields);
    EXPECT_LT(mesh.error(), 2 * mesh.error_bound);  // of two solves
}

TEST_P(CBoxes, ReadsAViewForEachBoxOfTheLatestRegrid) {
    Boxes<> root({0, 1});
    root.config.levels = 1;
    start(root.config);
    ASSERT_TRUE(succeeds(
        pg_plan_regrid_boxes(plan.get(), 1, 1, &mesh.level_boxes[1], &mesh.boxes[2], &error)));
    EXPECT_TRUE(fails(
        pg_plan_regrid_boxes(plan.get(), 0, 1, mesh.level_boxes.data(), &mesh.boxes[1], &error),
        "outside the domain"));
    EXPECT_TRUE(fails(pg_plan_regrid_boxes(plan.get(), 1, 1, &mesh.level_boxes[1], nullptr, &error),
                      "boxes is null"));
    converge(mesh.fields);
    EXPECT_LT(mesh.error(), mesh.error_bound);

    ASSERT_TRUE(succeeds(pg_plan_regrid_boxes(plan.get(), 1, 0, nullptr, nullptr, &error)));
    converge(root.fields);
    EXPECT_LT(root.error(), root.error_bound);
}

TEST_P(CBoxes, TakesViewsOfPatches) {
    Wave wave;
    run(wave);
    std::vector<double> potential(wave.potential.size());
    std::vector<pg_input_field> densities;
    std::vector<pg_output_field> potentials;
    for (size_t first = 0; first < potential.size(); first += 512) {
        densities.push_back({&wave.density[first], {}});
        potentials.push_back({&potential[first], {}});
    }
    pg_hierarchy_fields fields = initialised(pg_hierarchy_fields_init);
    fields.box_density = densities.data();
    fields.box_potential = potentials.data();
    converge(fields);
    EXPECT_TRUE(potential == wave.potential);
}

TEST_P(CBoxes, SharesBoxesAmongRanks) {
    std::vector<int32_t> owners(6, -1);
    ASSERT_TRUE(succeeds(pg_balance_patches(owners.data(), &mesh.config, 2, &error)));
    EXPECT_EQ(owners[0] + owners[1], 1);
    EXPECT_EQ(std::min({owners[2], owners[3], owners[4]}), 0);
    EXPECT_EQ(std::max({owners[2], owners[3], owners[4]}), 1);
    EXPECT_EQ(owners[5], -1);
}

TEST_P(CBoxes, NamesWhatItRefuses) {
    const int64_t corner[3]{};
    const std::pair<const char*, std::function<void(pg_hierarchy_config&)>> faults[] = {
        {"both corners and boxes", [&](auto& config) { config.corners = corner; }},
        {"ratios is null", [](auto& config) { config.ratios = nullptr; }},
        {"ratio_count is 33", [](auto& config) { config.ratio_count = 33; }},
        {"outside the domain", [](auto& config) { config.ratio_count = 0; }},
        {"cell size is -1", [](auto& config) { config.root_cell_widths[1] = PG_DEFAULT; }},
        {"origin is not finite", [](auto& config) { config.origin[2] = NAN; }}};
    for (const auto& [text, spoil] : faults) {
        pg_hierarchy_config config = mesh.config;
        spoil(config);
        EXPECT_TRUE(fails(create(pg_plan_create_hierarchy, config), text));
    }
    start(mesh.config);
    mesh.fields.box_density = nullptr;
    EXPECT_TRUE(
        fails(pg_plan_submit_hierarchy(plan.get(), &mesh.fields, &error), "density is null"));
    mesh.fields.tolerance = -2;
    EXPECT_TRUE(
        fails(pg_plan_submit_hierarchy(plan.get(), &mesh.fields, &error), "tolerance is -2"));
}

}  // namespace
}  // namespace poisson_gravity::test
