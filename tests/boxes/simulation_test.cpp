// Ranges, warm starts and regrids on meshes to which the solver adds blocks.
#include "support/composite/boxes.hpp"

namespace poisson_gravity::test {
namespace {

const std::vector<MeshKind> simulated_kinds{{"pppppp", {2, 2}},
                                            {"oooooo", {4, 2}},
                                            {"ddmmpp", {2, 4}, true},
                                            {"ppmddd", {2, 2}, false, {19, 9, 14}}};

class BoxSimulation : public OnBackend {
protected:
    void start(const Hierarchy& hierarchy, const Field& density = rough) {
        scene = here(box_scene(hierarchy, density));
        plan.emplace(plan_of<double>(scene, placement()));
        state = {};
        solve();
    }

    void solve() {
        scene.settings.state = &state;
        solve_boxes(*plan, scene, placement());
    }

    static Placement placement() { return placements(backend()).back(); }

    static void spoil(BoxScene& of, Grid BoxData::*field, int first_level, int last_level = 99) {
        for (BoxData& box : of.boxes)
            if (first_level <= box.level && box.level <= last_level)
                (box.*field).values = poison<double>((box.*field).values.size());
    }

    double change_of_force(const BoxScene& before) const {
        return relative_error(scene.all(&BoxData::acceleration),
                              before.all(&BoxData::acceleration));
    }

    BoxScene scene;
    std::optional<HierarchyPlan<double>> plan;
    FieldState state;
};

TEST_P(BoxSimulation, ARangeRepeatsTheWholeSolve) {
    unsigned seed = 0;
    for (const MeshKind& kind : simulated_kinds)
        for (const int first : {1, 2}) {
            SCOPED_TRACE(kind.faces + " from " + std::to_string(first));
            start(random_boxes(kind, ++seed));
            const BoxScene whole = scene;
            spoil(scene, &BoxData::potential, first);
            spoil(scene, &BoxData::acceleration, first);
            scene.settings.levels.first = first;
            solve();
            EXPECT_LT(change_of_force(whole), 2 * force_accuracy<double>);
        }
}

// Its first level is in effect a square or a line, whose slowest mode is far below a cube's.
TEST_P(BoxSimulation, ARangeInAThinDomainTakesAboutTheCyclesOfAWholeSolve) {
    for (const std::array<int, 3> cells :
         {std::array{64, 64, 1}, {64, 64, 8}, {256, 1, 1}, {256, 9, 9}})
        for (const std::string faces : {"pppppp", "mommpp"}) {
            SCOPED_TRACE(faces + testing::PrintToString(cells));
            const auto [x, y, z] = cells;
            Hierarchy hierarchy = root_box(cells, faces);
            hierarchy.boxes.push_back({{{}, {x - 8, x == y ? y - 8 : 2 * y, 2 * z}}});
            start(hierarchy);
            const int whole = plan->convergence().cycles;
            scene.settings.levels.first = 1;
            solve();
            EXPECT_LE(plan->convergence().cycles, whole + 2);
        }
}

// With no state, its boundary is all interpolated.
TEST_P(BoxSimulation, ARangeDoesNotDependOnWhereCoarseBoxesMeet) {
    unsigned seed = 0;
    for (const MeshKind& kind : {MeshKind{"dddddd", {4, 2}}, MeshKind{"ppmdmm", {8}},
                                 MeshKind{"ppmddd", {2, 4}, false, {19, 9, 14}}})
        for (int first = 1; first <= std::ssize(kind.ratios); ++first) {
            SCOPED_TRACE(kind.faces + " from " + std::to_string(first));
            const Hierarchy whole = random_boxes(kind, ++seed);
            Hierarchy cut = cut_up(whole, 3, seed);
            std::copy(whole.boxes.begin() + first, whole.boxes.end(), cut.boxes.begin() + first);
            const auto pull_on = [&](const Hierarchy& hierarchy) {
                scene = here(box_scene(hierarchy, rough));
                for (BoxData& box : scene.boxes)
                    for_each_cell(box.size(), [&](Index cell) {
                        box.potential(cell) = rough(box.centre(cell));
                    });
                scene.settings.levels.first = first;
                scene = solved(scene, placement());
                std::erase_if(scene.boxes, [&](const BoxData& box) { return box.level < first; });
                return scene.all(&BoxData::acceleration);
            };
            EXPECT_LT(relative_error(pull_on(cut), pull_on(whole)), 2 * force_accuracy<double>);
        }
}

TEST_P(BoxSimulation, ARangeBlendsTwoCoarsePotentials) {
    start(random_boxes(simulated_kinds[1], 3));
    const BoxScene whole = scene;
    for (BoxData& box : scene.boxes) {
        box.earlier_potential = box.potential;
        for_each_cell(box.size(), [&](Index cell) {
            box.potential(cell) += rough(box.centre(cell));
            box.earlier_potential(cell) -= 3 * rough(box.centre(cell));
        });
    }
    scene.settings.levels.first = 1;
    scene.settings.earlier_weight = 0.25;
    solve();
    EXPECT_LT(change_of_force(whole), 2 * force_accuracy<double>);
}

TEST_P(BoxSimulation, ARangeNeedsOnlyTheViewsThatItUses) {
    Hierarchy hierarchy = random_boxes({"dddddd", {4, 2}}, 1);
    hierarchy.boxes = {
        {{{}, {16, 8, 24}}}, {{{16, 8, 16}, {48, 24, 48}}}, {{{48, 24, 48}, {64, 32, 64}}}};
    start(hierarchy, [](const Point&) { return 1; });
    const BoxScene whole = scene;
    scene.boxes[2] = {};
    scene.boxes[0].acceleration = {};
    scene.boxes[0].face_gradient = {};
    std::ranges::fill(scene.boxes[1].density.values, 1);
    scene.settings.levels = {1, 1};
    solve();
    // A uniform density gains little from the finest level.
    EXPECT_LT(
        relative_error(scene.boxes[1].acceleration.values, whole.boxes[1].acceleration.values),
        1e-3);

    // Only the polish reads the density of the level under it.
    scene.boxes[0].density = {};
    EXPECT_TRUE(throws(ErrorKind::invalid_argument, "boxes[0].density is null", [&] { solve(); }));
    const std::vector<double> potential = scene.boxes[1].potential.values;
    scene.boxes[1].acceleration = {};
    solve();
    EXPECT_EQ(scene.boxes[1].potential.values, potential);
}

TEST_P(BoxSimulation, AGuessThatHasConvergedCostsNoCycle) {
    unsigned seed = 0;
    for (const MeshKind& kind : simulated_kinds) {
        SCOPED_TRACE(kind.faces);
        start(random_boxes(kind, ++seed));
        const BoxScene cold = scene;
        scene.settings.warm_start = true;
        solve();
        EXPECT_EQ(scene.convergence.cycles, 0);
        EXPECT_LT(change_of_force(cold), 1e-12);
    }
}

TEST_P(BoxSimulation, EvaluatingASolutionGivesItsForces) {
    unsigned seed = 0;
    for (const MeshKind& kind : simulated_kinds) {
        SCOPED_TRACE(kind.faces);
        start(random_boxes(kind, ++seed));
        const BoxScene solution = scene;
        spoil(scene, &BoxData::acceleration, 0);
        scene.settings.evaluate_only = true;
        solve();
        EXPECT_LT(change_of_force(solution), 2 * force_accuracy<double>);
    }
}

// Its residual is within the tolerance of the peak, but spoils the force far from that.
TEST_P(BoxSimulation, AGuessWithASmoothErrorDoesNot) {
    start(random_boxes({"dddddd", {}, false, {32, 32, 32}}, 1), [](const Point&) { return 0; });
    scene.boxes[0].density({}) = 1;
    solve();
    const BoxScene exact = scene;
    for (BoxData& box : scene.boxes)
        for (double& density : box.density.values) density += 5e-11;
    solve();
    for (std::size_t box = 0; box < scene.boxes.size(); ++box)
        scene.boxes[box].density = exact.boxes[box].density;
    scene.settings.warm_start = true;
    solve();
    EXPECT_LT(scene.convergence.residual_by_cycle[0], 1e-10);
    EXPECT_LT(relative_error(scene.all(&BoxData::potential), exact.all(&BoxData::potential)),
              2 * accuracy<double>);
}

TEST_P(BoxSimulation, ARegridGivesTheBitsOfANewPlan) {
    start(random_boxes(simulated_kinds[1], 1));
    Hierarchy next = random_boxes(simulated_kinds[1], 2);
    next.boxes[0] = scene.hierarchy.boxes[0];
    plan->regrid_boxes(1, {next.boxes[1], next.boxes[2]});
    scene = here(box_scene(next, rough));
    const BoxScene expected = solved(scene);
    solve();
    EXPECT_EQ(scene.all_outputs(), expected.all_outputs());
}

TEST_P(BoxSimulation, AWarmStartReadsNoCellThatARegridBrought) {
    for (const MeshKind& kind : simulated_kinds) {
        SCOPED_TRACE(kind.faces);
        start(random_boxes(kind, 7));
        const BoxScene before = scene;
        scene = here(box_scene(random_boxes(kind, 8), rough));
        const BoxScene cold = solved(scene);
        for (BoxData& box : scene.boxes)
            for (const BoxData& former : before.boxes)
                for_each_cell(former.level == box.level ? former.size() : Index{}, [&](Index cell) {
                    Index here = cell;
                    bool inside = true;
                    for (int axis = 0; axis < 3; ++axis) {
                        here[axis] += int(former.box.first[axis] - box.box.first[axis]);
                        inside &= 0 <= here[axis] && here[axis] < box.size()[axis];
                    }
                    if (inside) box.potential(here) = former.potential(cell);
                });
        plan->regrid_boxes(0, scene.hierarchy.boxes);
        scene.settings.warm_start = true;
        solve();
        EXPECT_LT(change_of_force(cold), 2 * force_accuracy<double>);
    }
}

// Nesting has added the block that then becomes a patch.
TEST_P(BoxSimulation, AWarmStartReadsNoNewPatchWhereABlockWasAdded) {
    Hierarchy mesh = box({32, 32, 32}, "pppppp");
    mesh.levels.insert(mesh.levels.end(), {{{16, 16, 16}}, {{32, 32, 32}}});
    HierarchyPlan<double> plan(mesh, here(composite_scene(mesh)).config);
    std::vector<double> density(mesh.patches() * 512), potential(density.size());
    density[7] = 1;
    HierarchyFields<double> fields;
    fields.density = density.data();
    fields.potential = potential.data();
    plan.submit(fields);

    plan.regrid(0, {mesh.levels[0], {{16, 16, 16}, {8, 16, 16}}});
    std::fill(potential.end() - 512, potential.end(), NAN);
    fields.warm_start = true;
    plan.submit(fields);
    EXPECT_NO_THROW(plan.wait());
    EXPECT_TRUE(std::isfinite(largest(potential)));
}

TEST_P(BoxSimulation, PatchesNeedNoNestingAndMayTurnIntoBoxes) {
    Scene patches = here(composite_scene(box({16, 16, 16}, "pppppp")));
    HierarchyPlan<double> plan(patches.hierarchy, patches.config);
    patches.hierarchy.levels.resize(3);
    patches.hierarchy.levels[2] = {{20, 4, 32}};
    plan.regrid(1, {{}, patches.hierarchy.levels[2]});

    Hierarchy boxes = patches.hierarchy;
    for (const std::vector<Corner>& level : std::exchange(boxes.levels, {})) {
        boxes.boxes.emplace_back();
        for (const auto& [x, y, z] : level)
            boxes.boxes.back().push_back({{x, y, z}, {x + 8, y + 8, z + 8}});
    }
    const BoxScene expected = solved(here(box_scene(boxes, rough)));
    EXPECT_LT(gauss_error(expected), 1e-9);
    std::vector<double> density, potential(9 * 512);
    for (const BoxData& box : expected.boxes)
        for_each_cell(box.size(), [&](Index cell) { density.push_back(box.density(cell)); });
    HierarchyFields<double> fields;
    fields.density = density.data();
    fields.potential = potential.data();
    plan.submit(fields);
    plan.wait();
    EXPECT_EQ(potential, expected.all(&BoxData::potential));
}

using BoxesOnGpu = NeedingGpu<>;

// Each limit refuses the regrid at another buffer, after some have moved.
TEST_F(BoxesOnGpu, KeepTheirViewsThroughARefusedRegrid) {
    Hierarchy root = random_boxes({"pppppp", {}, false, {16, 16, 16}}, 1);
    root.boxes = {{{{}, {16, 16, 16}}}};
    HierarchyConfig config;
    config.execution.backend = Backend::gpu;
    const std::size_t bytes = HierarchyPlan<double>(root, config).info().device_bytes;
    int refused = 0;
    for (std::size_t spare = 1 << 18; spare < 1 << 21; spare += 1 << 16) {
        config.execution.device_memory_limit = bytes + spare;
        HierarchyPlan<double> plan(root, config);
        std::vector<double> density(4096), potential(4096);
        density[7] = 1;
        const BoxFields<double> views{.density = {density.data()}, .potential = {potential.data()}};
        HierarchyFields<double> fields;
        fields.boxes = &views;
        plan.submit(fields);
        plan.wait();
        const double before = potential[7];
        if (!throws(ErrorKind::out_of_memory, "GPU memory", [&] {
                plan.regrid_boxes(1, {{{{}, {32, 32, 32}}}});
            }))
            break;
        ++refused;
        density[7] = 2;
        plan.submit(fields);
        plan.wait();
        EXPECT_EQ(potential[7], 2 * before);
    }
    EXPECT_GT(refused, 4);
}

INSTANTIATE_TEST_SUITE_P(, BoxSimulation, both_backends, backend_name);

}  // namespace
}  // namespace poisson_gravity::test
