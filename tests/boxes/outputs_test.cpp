// Face gradients, ghost cells, the residual and the tolerances of one call.
#include <numbers>

#include "support/composite/boxes.hpp"

namespace poisson_gravity::test {
namespace {

// Needs no added block.
Hierarchy aligned_boxes(const std::string& faces) {
    Hierarchy hierarchy = random_boxes({faces, {}, false, {16, 16, 16}}, 1);
    hierarchy.boxes = {{{{}, {8, 16, 16}}, {{8, 0, 0}, {16, 16, 16}}},
                       {{{0, 8, 8}, {16, 24, 16}}, {{8, 8, 16}, {16, 16, 24}}}};
    return hierarchy;
}

std::vector<Hierarchy> meshes_with(const std::string& faces) {
    return {aligned_boxes(faces), random_boxes({faces, {2, 4}}, 4),
            random_boxes({faces, {2, 2}, false, {12, 9, 15}}, 5)};
}

double difference(const BoxData& box, Index cell, int axis) {
    return (box.potential(cell) - box.potential(moved(cell, axis, -1))) / box.widths[axis];
}

using BoxOutputs = OnBackend;

TEST_P(BoxOutputs, AmrexsAccelerationIsMinusTheMeanOfTwoFaceGradients) {
    BoxScene scene = here(box_scene(aligned_boxes("ddppmd"), rough));
    scene.config.discretisation = Discretisation::amrex;
    std::vector<double> found, expected;
    solved(scene).for_each_leaf([&](const BoxData& box, Index cell) {
        for (int axis = 0; axis < 3; ++axis) {
            const Grid& gradient = box.face_gradient[axis];
            found.push_back(box.acceleration(cell, axis));
            expected.push_back(-(gradient(cell) + gradient(moved(cell, axis, 1))) / 2);
        }
    });
    EXPECT_LT(relative_error(found, expected), 1e-14);
}

TEST_P(BoxOutputs, ACoarseFaceHasTheMeanOfTheFinerOnes) {
    const BoxScene scene = solved(here(box_scene(aligned_boxes("dmppdd"), rough)));
    const BoxData &root = scene.boxes[0], &fine = scene.boxes[2];
    for (int axis = 0; axis < 3; ++axis)
        for_each_cell(moved({8, 8, 4}, axis, 1), [&](Index face) {
            double mean = 0;
            for_each_cell(moved({2, 2, 2}, axis, -1), [&](Index child) {
                for (int along = 0; along < 3; ++along) child[along] += 2 * face[along];
                mean += fine.face_gradient[axis](child) / 4;
            });
            EXPECT_NEAR(root.face_gradient[axis]({face[0], face[1] + 4, face[2] + 4}), mean, 1e-14);
        });
}

TEST_P(BoxOutputs, OrOnRequestItsOwnDifference) {
    for (const Hierarchy& hierarchy : meshes_with("ppddmm")) {
        BoxScene scene = here(box_scene(hierarchy, rough, 1));
        scene.settings.average_face_gradients = false;
        std::vector<double> found, expected;
        for (const BoxData& box : solved(scene).boxes)
            for (int axis = 0; axis < 3; ++axis)
                for_each_cell(moved(box.size(), axis, -1), [&](Index below) {
                    found.push_back(box.face_gradient[axis](moved(below, axis, 1)));
                    expected.push_back(difference(box, moved(below, axis, 1), axis));
                });
        EXPECT_LT(relative_error(found, expected), 1e-12);
    }
}

TEST_P(BoxOutputs, TheFirstGhostCellsDifferenceToTheFaceGradient) {
    for (const char* faces : {"ddppmd", "oomooo"})
        for (const Hierarchy& hierarchy : meshes_with(faces)) {
            const BoxScene scene = solved(here(box_scene(hierarchy, rough, 3)));
            std::vector<double> found, expected;
            scene.for_each_leaf([&](const BoxData& box, Index cell) {
                for (int axis = 0; axis < 3; ++axis)
                    for (const Index face : {cell, moved(cell, axis, 1)}) {
                        if (face[axis] % box.size()[axis] != 0) continue;
                        found.push_back(difference(box, face, axis));
                        expected.push_back(box.face_gradient[axis](face));
                    }
            });
            EXPECT_LT(relative_error(found, expected), 1e-12) << faces;
            EXPECT_TRUE(std::isfinite(largest(scene.all(&BoxData::potential))));
        }
}

// The equation, the interpolation along walls and that of ghost cells are exact for a line.
TEST_P(BoxOutputs, AllGhostCellsContinueALinearPotential) {
    const auto line = [](const Point& at) { return 1 + at[0] - 2 * at[1] + 0.5 * at[2]; };
    for (const Index cells : {Index{8, 8, 8}, Index{5, 7, 6}}) {
        // A line needs boxes of two cells.
        const Hierarchy hierarchy =
            finer(random_boxes({"dddddd", {2, 2}, true, cells}, 6), cells[0] == 8 ? 2 : 3);
        BoxScene scene = here(box_scene(
            hierarchy, [](const Point&) { return 0; }, 4));
        set_wall_values(scene, line);
        std::vector<double> expected;
        for (const BoxData& box : scene.boxes)
            for_each_cell(
                box.size(), [&](Index cell) { expected.push_back(line(box.centre(cell))); }, 4);
        // Extrapolating 4 cells beyond a corner multiplies the error by up to 49^3.
        EXPECT_LT(relative_error(solved(scene).all(&BoxData::potential), expected), 1e-7);
    }
}

// So are the polish and the sampling, in any corner of a small root.
TEST_P(BoxOutputs, ALinearPotentialPullsCellsAndTracersAlike) {
    const Point pull{-1, 2, -0.5};
    const auto line = [](const Point& at) { return 1 + at[0] - 2 * at[1] + 0.5 * at[2]; };
    for (unsigned seed = 0; seed < 12; ++seed) {
        const Index cells{1 + int(seed % 4), 1 + int(seed % 5), 2 + int(seed % 7)};
        const MeshKind kind{"dddddd", {2, 2}, seed % 4 < 2, cells, {0.0625, 0.125, 0.09375}};
        BoxScene scene = here(box_scene(finer(random_boxes(kind, seed), 2 + int(seed / 6)),
                                        [](const Point&) { return 0; }));
        set_wall_values(scene, line);
        scene.config.deposit = seed % 4 == 1 ? Deposit::cic : Deposit::tsc;
        for (const BoxData& box : seed % 2 == 1 ? scene.boxes : std::vector<BoxData>{}) {
            scene.particle_mass.push_back(0);
            for (int axis = 0; axis < 3; ++axis)
                scene.particle_position[axis].push_back(box.centre({})[axis] -
                                                        0.4 * box.widths[axis]);
        }
        scene.config.max_particles = scene.particle_mass.size();
        scene = solved(scene);
        std::vector<double> found = scene.particle_acceleration, expected;
        scene.for_each_leaf([&](const BoxData& box, Index cell) {
            for (int axis = 0; axis < 3; ++axis) found.push_back(box.acceleration(cell, axis));
        });
        while (expected.size() < found.size()) expected.push_back(pull[expected.size() % 3]);
        EXPECT_LT(relative_error(found, expected), force_accuracy<double>) << "seed " << seed;
    }
}

TEST_P(BoxOutputs, GhostCellsOfABoxInTheTwoCellsThatEndALevelContinueALine) {
    const auto line = [](const Point& at) { return 1 + at[0] - 2 * at[1]; };
    Hierarchy hierarchy = random_boxes({"dddddd", {}, false, {9, 8, 8}}, 1);
    hierarchy.boxes = {{{{}, {9, 8, 8}}}, {{{16, 4, 4}, {18, 8, 8}}}};
    BoxScene scene = here(box_scene(
        hierarchy, [](const Point&) { return 0; }, 2));
    set_wall_values(scene, line);
    const BoxData box = solved(scene).boxes[1];
    EXPECT_NEAR(box.potential({3, 1, 1}), line(box.centre({3, 1, 1})), 1e-7);
}

TEST_P(BoxOutputs, TheResidualOfAGivenPotentialNeedsNoSolve) {
    // Its Laplacian is 2, for which the equation is exact on one level.
    const auto parabola = [](const Point& at) { return at[1] * at[1]; };
    BoxScene scene = here(box_scene(random_boxes({"dddddd", {}}, 1), rough));
    set_wall_values(scene, parabola);
    for (BoxData& box : scene.boxes) {
        box.residual = box.size();
        for_each_cell(box.size(),
                      [&](Index cell) { box.potential(cell) = parabola(box.centre(cell)); });
    }
    scene.settings.plain_source = scene.settings.evaluate_only = true;
    const BoxScene found = solved(scene);
    EXPECT_EQ(found.convergence.cycles, 0);
    EXPECT_EQ(found.all(&BoxData::potential), scene.all(&BoxData::potential));
    std::vector<double> expected;
    found.for_each_leaf(
        [&](const BoxData& box, Index cell) { expected.push_back(box.density(cell) - 2); });
    // The solver keeps its residual in single precision.
    EXPECT_LT(relative_error(found.all(&BoxData::residual), expected), 1e-6);
    EXPECT_NEAR(found.convergence.absolute_residual, largest(expected), 1e-6);
}

TEST_P(BoxOutputs, TheResidualOfASolveIsWhatGaussLawMisses) {
    BoxScene scene = here(box_scene(random_boxes({"ppddmm", {2, 4}, true}, 2), rough));
    for (BoxData& box : scene.boxes) box.residual = box.size();
    scene.settings.tolerance = 1e-2;
    scene = solved(scene);
    EXPECT_GT(gauss_error(scene), 1e-8);
    for (BoxData& box : scene.boxes)
        for_each_cell(box.size(), [&](Index cell) {
            box.density(cell) -= box.residual(cell) / (4 * std::numbers::pi);
        });
    EXPECT_LT(gauss_error(scene), 1e-8);
}

TEST_P(BoxOutputs, EachCallHasItsOwnTolerances) {
    BoxScene scene = here(box_scene(aligned_boxes("dddddd"), rough));
    HierarchyPlan<double> plan = plan_of<double>(scene);
    const auto ended = [&](std::optional<double> relative, double absolute) {
        scene.settings.tolerance = relative;
        scene.settings.absolute_tolerance = absolute;
        solve_boxes(plan, scene, Placement::pageable);
        return scene.convergence;
    };
    const Convergence loose = ended(1e-4, 0), absolute = ended({}, 1e-3), tight = ended({}, 0);
    EXPECT_LE(loose.residual, 1e-4);
    EXPECT_LE(tight.residual, 1e-10);
    EXPECT_LT(loose.cycles, tight.cycles);
    EXPECT_LE(absolute.absolute_residual, 1e-3);
    const double per_relative = absolute.absolute_residual / absolute.residual;
    EXPECT_GT(absolute.residual_by_cycle[absolute.cycles - 1] * per_relative, 1e-3);
    // The largest of rough() is just below 2.
    EXPECT_NEAR(per_relative, 8 * std::numbers::pi, 0.1);
}

// The parabola through the ghost cell meets the wall at the given value.
TEST_P(BoxOutputs, WallValuesHaveTheResolutionOfEachLevel) {
    BoxScene scene = here(box_scene(aligned_boxes("dddddd"), rough, 1));
    set_wall_values(scene, rough);
    const BoxData fine = solved(scene).boxes[2];
    for_each_cell({1, 16, 8}, [&](Index cell) {
        const double ghost = fine.potential(moved(cell, 0, -1));
        const double on_wall =
            (3 * ghost + 6 * fine.potential(cell) - fine.potential(moved(cell, 0, 1))) / 8;
        EXPECT_NEAR(on_wall, fine.wall_values(moved(cell, 0, -1)), 1e-13);
    });
}

// The first guess is then the walls' value, whose residual is the source. One of 0 would leave
// 8/3 of that value over h^2.
TEST_P(BoxOutputs, TheFirstGuessMeetsTheWallValuesOfTheLeaves) {
    for (const Hierarchy& hierarchy : meshes_with("dddddd")) {
        BoxScene scene = here(box_scene(hierarchy, rough));
        set_wall_values(scene, [](const Point&) { return 1000; });
        EXPECT_LT(solved(scene).convergence.residual_by_cycle[0], 1 + 1e-6);
    }
    // The blend of a root's walls is exact for a slope.
    BoxScene sloped = here(box_scene(random_boxes({"dddddd", {}, false, {12, 12, 12}}, 1), rough));
    set_wall_values(sloped, [](const Point& at) { return 100 * (at[0] + 2 * at[1] - 4 * at[2]); });
    EXPECT_LT(solved(sloped).convergence.residual_by_cycle[0], 1 + 1e-6);

    BoxScene scene = here(box_scene(aligned_boxes("dddddd"), rough));
    set_wall_values(scene, rough);
    const BoxScene expected = solved(scene);
    ASSERT_FALSE(scene.is_leaf(scene.boxes[0], {0, 6, 6}));
    scene.boxes[0].wall_values({-1, 6, 6}) = 1e30;
    EXPECT_TRUE(solved(scene).all(&BoxData::potential) == expected.all(&BoxData::potential));
}

INSTANTIATE_TEST_SUITE_P(, BoxOutputs, both_backends, backend_name);

}  // namespace
}  // namespace poisson_gravity::test
