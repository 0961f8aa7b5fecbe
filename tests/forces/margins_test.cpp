// The cells beyond open faces, which the caller has no arrays for, through a simulation.
#include "forces/trials.hpp"

namespace poisson_gravity::test {
namespace {

using Refined = std::vector<std::vector<Box>>;

const Refined inside{{{{8, 8, 8}, {24, 24, 24}}}, {{{24, 24, 24}, {40, 40, 40}}}};
const Refined at_face{{{{0, 8, 8}, {16, 24, 24}}}, {{{0, 24, 24}, {16, 40, 40}}}};

double smooth(const Point& at) { return std::exp(-std::pow(length(at - Point{2, 8, 8}), 2) / 8); }

class Margins : public Forces {
protected:
    void start(const Refined& refined, const Field& gas, int ratio = 2) {
        Hierarchy mesh = mesh_with("oooooo", {16, 16, 16}, refined);
        mesh.ratios = {ratio};
        scene = scene_of(mesh, gas);
        plan.emplace(plan_of<double>(scene));
        solve();
    }

    // The levels before `first` keep their potential.
    void regrid(std::size_t first, const Refined& refined, const Field& gas) {
        BoxScene next = scene_of(mesh_with("oooooo", {16, 16, 16}, refined), gas);
        plan->regrid_boxes(first, {refined.begin() + std::ptrdiff_t(first) - 1, refined.end()});
        for (std::size_t box = 0; next.boxes[box].level < int(first); ++box)
            next.boxes[box].potential = scene.boxes[box].potential;
        scene = next;
    }

    void solve(LevelRange levels = {}) {
        scene.settings.state = &state;
        scene.settings.levels = levels;
        solve_boxes(*plan, scene, Placement::pageable);
    }

    double error_on_finest(const BoxScene& exact) const {
        return relative_error(scene.boxes.back().acceleration.values,
                              exact.boxes.back().acceleration.values);
    }

    BoxScene scene;
    std::optional<HierarchyPlan<double>> plan;
    FieldState state;
};

TEST_P(Margins, HaveNoSourceWhateverTheBackground) {
    BoxScene uniform =
        scene_of(mesh_with("oooooo", {16, 16, 16}, at_face), [](const Point&) { return 3; });
    uniform.settings.background_density = 3;
    EXPECT_EQ(largest(solved(uniform).all(&BoxData::acceleration)), 0);
}

TEST_P(Margins, LetARangeRepeatTheWholeSolve) {
    start(at_face, rough);
    const BoxScene whole = scene;
    for (const std::size_t first : {1, 2}) {
        solve({first});
        EXPECT_LT(error_on_finest(whole), force_accuracy<double>);
    }
    scene.settings.state = nullptr;
    EXPECT_TRUE(throws(ErrorKind::invalid_argument, "give both the same state",
                       [&] { solve_boxes(*plan, scene, Placement::pageable); }));
}

TEST_P(Margins, FollowAShiftOfTheCoarsePotential) {
    start(at_face, rough);
    const BoxScene whole = scene;
    for (BoxData& box : scene.boxes)
        for (double& potential : box.potential.values) potential += 100;
    solve({2});
    EXPECT_LT(error_on_finest(whole), force_accuracy<double>);
}

TEST_P(Margins, OutlastARegrid) {
    start(at_face, rough);
    const BoxScene whole = scene;
    regrid(2, at_face, rough);
    solve({2});
    EXPECT_LT(error_on_finest(whole), force_accuracy<double>);
}

// They then have the error of the root's cells, about (h / radius)^2 / 12 = 2% of the force.
TEST_P(Margins, AreInterpolatedWhereARegridBringsNewOnes) {
    start({{{{0, 8, 8}, {8, 16, 16}}}}, smooth);
    regrid(1, at_face, smooth);
    const BoxScene whole = scene = solved(scene);
    solve({2});
    EXPECT_LT(error_on_finest(whole), 0.02);
}

TEST_P(Margins, FollowTheRootOnTheLevelThatARatioOfFourAdds) {
    start({{{{0, 16, 16}, {24, 48, 48}}}}, rough, 4);
    scene = scene_of(scene.hierarchy, smooth);
    for_each_cell(scene.boxes[0].size(), [&](Index cell) {
        scene.boxes[0].density(cell) = smooth(scene.boxes[0].centre(cell));
    });
    const BoxScene whole = solved(scene);
    state = {};
    for (int step = 0; step < 2; ++step) {
        // The first step leaves margins of the opposite sign.
        scene.settings.gravitational_constant = step == 0 ? -newton_constant : newton_constant;
        solve({0, 0});
        solve({1});
    }
    EXPECT_LT(error_on_finest(whole), 0.02);
}

TEST_P(Margins, ComeAndGoWithRegrids) {
    start(inside, rough);
    for (const Refined& refined : {at_face, inside}) {
        regrid(1, refined, rough);
        const BoxScene fresh = solved(scene);
        solve();
        EXPECT_EQ(scene.all_outputs(), fresh.all_outputs());
    }
    regrid(1, at_face, rough);
    EXPECT_TRUE(
        throws(ErrorKind::invalid_argument, "solve once from the root", [&] { solve({1}); }));
    const BoxScene fresh = solved(scene_of(scene.hierarchy, rough));
    scene.settings.warm_start = true;
    solve();
    EXPECT_LT(error_on_finest(fresh), force_accuracy<double>);
}

TEST_P(Margins, KeepAConvergedGuessConverged) {
    start(at_face, rough);
    scene.settings.warm_start = true;
    solve();
    EXPECT_LE(scene.convergence.cycles, 1);
    scene.settings.state = nullptr;
    for (int time = 0; time < 2; ++time) solve_boxes(*plan, scene, Placement::pageable);
    EXPECT_LE(scene.convergence.cycles, 1);
}

TEST_P(Margins, NeedNoStateToEvaluateAPotential) {
    start(at_face, rough);
    BoxScene given = scene;
    given.settings.state = nullptr;
    given.settings.evaluate_only = true;
    EXPECT_LT(solved(given).convergence.residual, 1e-9);
    // A leaf has the weight -6 / h^2 in its own equation.
    given.boxes.back().potential({0, 8, 8}) += 1;
    EXPECT_NEAR(solved(given).convergence.absolute_residual, 6 * 16, 1e-4);
}

INSTANTIATE_TEST_SUITE_P(, Margins, both_backends, backend_name);

}  // namespace
}  // namespace poisson_gravity::test
