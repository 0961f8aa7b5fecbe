// The force on particles where levels end, and at the domain's faces.
#include "forces/trials.hpp"

namespace poisson_gravity::test {
namespace {

// Gm / h^2 for a mass of 1.
double pull_at_one_cell(double width) { return newton_constant / (width * width); }

TEST_P(Forces, AParticleDoesNotPushItselfNearAnEdge) {
    std::mt19937 random(1);
    for (const Deposit deposit : {Deposit::ngp, Deposit::cic, Deposit::tsc})
        for (const auto& [faces, cells] : std::vector<std::pair<std::string, int>>{
                 {"pppppp", 16}, {"pppppp", 13}, {"oooooo", 12}}) {
            const Point end{double(cells), double(cells), double(cells)};
            Trial trial(
                scene_of(mesh_with(faces, {cells, cells, cells},
                                   {ragged({{}, {2 * cells, 2 * cells, 2 * cells}}, random)}),
                         no_gas, deposit));
            std::vector<double> pushes(12);
            for (double& push : pushes)
                push = length(trial.pulls_on({anywhere_in({}, end, random)})[0]);
            EXPECT_LT(largest(pushes) / pull_at_one_cell(0.5), 5e-3)
                << faces << cells << int(deposit);
        }
}

TEST_P(Forces, NorDoesItBetweenTwoEdges) {
    std::mt19937 random(2);
    for (const Deposit deposit : both_deposits) {
        Hierarchy mesh =
            mesh_with("pppppp", {16, 16, 16}, {ragged({{16, 16, 16}, {40, 40, 40}}, random)});
        mesh.ratios = {4};
        Trial trial(scene_of(mesh, no_gas, deposit));
        std::vector<double> pushes(12);
        for (double& push : pushes)
            push = length(trial.pulls_on({anywhere_in({2, 2, 2}, {11, 11, 11}, random)})[0]);
        EXPECT_LT(largest(pushes) / pull_at_one_cell(0.25), 5e-3);
    }
}

TEST_P(Forces, AClosePairNearAnEdgeHasNextToNoNetForce) {
    std::mt19937 random(3);
    for (const Deposit deposit : both_deposits) {
        Trial trial(
            scene_of(mesh_with("pppppp", {16, 16, 16}, {ragged({{}, {32, 32, 32}}, random)}),
                     no_gas, deposit));
        std::vector<double> shares;
        while (shares.size() < 16) {
            const Point first = anywhere_in({1, 1, 1}, {15, 15, 15}, random);
            Point step = anywhere_in({-1, -1, -1}, {1, 1, 1}, random);
            for (const double size = length(step); double& along : step) along /= size;
            if (box_at(trial.scene(), first).level + box_at(trial.scene(), first + step).level < 2)
                continue;
            const std::vector pulls = trial.pulls_on({first, first + step});
            shares.push_back(length(pulls[0] + pulls[1]) / (length(pulls[0] - pulls[1]) / 2));
        }
        EXPECT_LT(largest(shares), 0.04);
    }
}

// In units of the density's pull over a root cell.
double largest_pull(const BoxScene& scene) {
    return largest(std::vector{largest(scene.particle_acceleration),
                               largest(scene.all(&BoxData::acceleration))});
}

TEST_P(Forces, AUniformLatticeAcrossLevelsFeelsNone) {
    std::mt19937 random(4);
    const auto empty_scene = [&](Deposit deposit) {
        return scene_of(mesh_with("ppmmpp", {12, 12, 12}, {ragged({{}, {24, 24, 24}}, random)}),
                        no_gas, deposit);
    };
    for (const Deposit deposit : both_deposits) {
        BoxScene scene = empty_scene(deposit);
        for_each_cell({24, 24, 24}, [&](Index at) {
            add_particle(scene, 0.125, {(at[0] + 0.5) / 2, (at[1] + 0.5) / 2, (at[2] + 0.5) / 2});
        });
        EXPECT_LT(largest_pull(solved(scene)), 1e-7);
    }
    // As a zoom starts: one in each leaf. TSC cannot keep that uniform.
    BoxScene zoom = empty_scene(Deposit::cic);
    zoom.for_each_leaf([&](const BoxData& box, Index cell) {
        add_particle(zoom, std::pow(box.widths[0], 3), box.centre(cell));
    });
    EXPECT_LT(largest_pull(solved(zoom)), 1e-7);
}

// A uniform slab pulls in proportion to the distance from its middle.
TEST_P(Forces, TracersBesideAWallOrAnOpenFaceFeelTheGasExactly) {
    std::mt19937 random(5);
    const std::vector<Box> at_both_faces{{{}, {16, 16, 8}}, {{0, 0, 40}, {16, 16, 48}}};
    for (const Deposit deposit : both_deposits)
        for (const std::string faces : {"ppppdd", "ppppoo"})
            for (const std::vector<Box>& refined : {std::vector<Box>{}, at_both_faces}) {
                BoxScene scene = scene_of(
                    mesh_with(faces, {8, 8, 24}, {refined}), [](const Point&) { return 1; },
                    deposit);
                for (int tracer = 0; tracer < 200; ++tracer)
                    add_particle(
                        scene, 0,
                        anywhere_in({}, {8, 8, 1}, random) + Point{0, 0, tracer % 2 * 23.0});
                scene = solved(scene);
                std::vector<double> errors;
                for (std::size_t tracer = 0; tracer < scene.particle_mass.size(); ++tracer)
                    errors.push_back(length(pull_on(scene, tracer) -
                                            Point{0, 0, 12 - scene.particle_position[2][tracer]}));
                EXPECT_LT(largest(errors) / 0.5, 1e-6) << faces << refined.size();
            }
}

TEST_P(Forces, ALatticeBetweenWallsFeelsTheUniformSlab) {
    const std::vector<Box> at_both_faces{{{}, {16, 16, 8}}, {{0, 0, 40}, {16, 16, 48}}};
    for (const Deposit deposit : both_deposits) {
        BoxScene scene =
            scene_of(mesh_with("ppppdd", {8, 8, 24}, {at_both_faces}), no_gas, deposit);
        for_each_cell({16, 16, 48}, [&](Index at) {
            add_particle(scene, 0.125, {(at[0] + 0.3) / 2, (at[1] + 0.9) / 2, (at[2] + 0.5) / 2});
        });
        scene = solved(scene);
        std::vector<double> errors;
        for (std::size_t particle = 0; particle < scene.particle_mass.size(); ++particle)
            errors.push_back(length(pull_on(scene, particle) -
                                    Point{0, 0, 12 - scene.particle_position[2][particle]}));
        EXPECT_LT(largest(errors) / 0.5, 1e-6);
    }
}

// The faces see the root's cells. Their means alone would put it up to half a cell off, which pulls
// with about Gm / (2 * 16^3): 1.2e-4 Gm. With its dipole, a root cell over the distance is left of
// that.
TEST_P(Forces, AParticleIsNotPulledToTheCentreOfItsRootCell) {
    std::mt19937 random(8);
    const Box middle{{8, 8, 8}, {56, 56, 56}};
    Trial trial(scene_of(mesh_with("oooooo", {32, 32, 32}, {{middle}}), no_gas, Deposit::tsc));
    const Point at = Point{16, 16, 16} + anywhere_in({0.05, 0.05, 0.05}, {0.1, 0.1, 0.1}, random);
    EXPECT_LT(length(trial.pulls_on({at})[0]) / newton_constant, 1.2e-4 / 16);
}

TEST_P(Forces, AParticleFeelsItsImageWhereAnEdgeMeetsAMirrorOrAWall) {
    std::mt19937 random(6);
    for (const Deposit deposit : both_deposits)
        for (const auto& [faces, cells] : std::vector<std::pair<std::string, int>>{
                 {"ppppmd", 8}, {"ppppdm", 8}, {"ppppmd", 7}, {"ppppdm", 7}}) {
            const Hierarchy mesh =
                mesh_with(faces, {16, 16, cells}, {ragged({{}, {32, 32, 2 * cells}}, random)});
            Trial refined(scene_of(mesh, no_gas, deposit)),
                fine(scene_of(uniform_grid(mesh, 2), no_gas, deposit));
            std::vector<double> errors;
            while (errors.size() < 6) {
                const Point at = anywhere_in({}, {16, 16, 1}, random) +
                                 Point{0, 0, double(errors.size() % 2 * (cells - 1))};
                if (box_at(refined.scene(), at).level == 1)
                    errors.push_back(length(refined.pulls_on({at})[0] - fine.pulls_on({at})[0]));
            }
            EXPECT_LT(largest(errors) / pull_at_one_cell(0.5), 1.4e-2) << faces << cells;
        }
}

// The two clouds have different widths, until a regrid has seen that both are heavy.
TEST_P(Forces, ARegridMovesEdgesAwayFromHeavyBodies) {
    const Hierarchy mesh = mesh_with("pppppp", {32, 32, 32}, {{{{16, 16, 16}, {32, 48, 48}}}});
    const std::vector<Point> pair{{15.9, 16.2, 15.7}, {17.1, 16.5, 15.4}};
    for (const Discretisation choice : {Discretisation::polished, Discretisation::amrex}) {
        BoxScene scene = scene_of(mesh, no_gas, Deposit::cic);
        scene.config.discretisation = choice;
        Trial trial(scene);
        const std::vector before = trial.pulls_on(pair);
        trial.plan().regrid_boxes(1, {mesh.boxes[1]});
        const std::vector after = trial.pulls_on(pair);
        EXPECT_LT(0.04, length(before[0] + before[1]) / length(before[0]));
        if (choice == Discretisation::amrex)
            EXPECT_EQ(after, before);
        else
            EXPECT_LT(length(after[0] + after[1]) / length(after[0]), 0.004);
    }
}

// The body goes a cell further in each solve, so it enters another block between two regrids.
TEST_P(Forces, TheBlocksRoundAHeavyBodyGoWhereItWillBe) {
    const Hierarchy mesh = mesh_with("pppppp", {48, 32, 32}, {{{{40, 24, 24}, {56, 40, 40}}}});
    const auto pull_after = [&](const std::vector<double>& path, std::size_t between_regrids) {
        Trial trial(scene_of(mesh, no_gas, Deposit::cic));
        for (std::size_t step = 0; step < path.size(); ++step) {
            trial.pulls_on({{path[step], 16.2, 15.7}});
            if ((path.size() - 1 - step) % between_regrids == 0)
                trial.plan().regrid_boxes(1, {mesh.boxes[1]});
        }
        return trial.pulls_on({{24.2, 16.2, 15.7}});
    };
    const std::vector known = pull_after({24.2}, 1), trailing = pull_after({23.7}, 1);
    EXPECT_NE(trailing, known);
    EXPECT_EQ(pull_after({23.2, 23.7}, 1), known);
    EXPECT_EQ(pull_after({22.2, 22.7, 23.2, 23.7}, 3), known);
    EXPECT_EQ(pull_after({23.5, 23.6, 23.7, 23.8}, 3), trailing);
    EXPECT_EQ(pull_after({1.0, 23.7}, 1), trailing);  // another body
}

// Each stray is alone in its block, and so dominates it too.
TEST_P(Forces, EvenAmongMoreLightStraysThanCanBeServed) {
    const Hierarchy mesh = mesh_with("pppppp", {32, 32, 64}, {{{{16, 16, 16}, {32, 48, 48}}}});
    BoxScene scene = scene_of(mesh, no_gas, Deposit::cic);
    add_particle(scene, 1, {15.9, 16.2, 15.7});
    add_particle(scene, 1, {17.1, 16.5, 15.4});
    for (int block = 0; block < 128; ++block) {
        const Index at{block % 4, block / 4 % 4, block / 16};
        add_particle(scene, 1e-6, {8.0 * at[0] + 4, 8.0 * at[1] + 4, 8.0 * at[2] + 4});
    }
    scene.config.max_particles = scene.particle_mass.size();
    HierarchyPlan<double> plan = plan_of<double>(scene);
    solve_boxes(plan, scene, Placement::pageable);
    plan.regrid_boxes(1, {mesh.boxes[1]});
    solve_boxes(plan, scene, Placement::pageable);
    EXPECT_LT(length(pull_on(scene, 0) + pull_on(scene, 1)) / length(pull_on(scene, 0)), 0.004);
}

TEST_P(Forces, ButNotFromOneOfManyParticles) {
    std::mt19937 random(7);
    const Hierarchy mesh = mesh_with("pppppp", {16, 16, 16}, {{{{8, 8, 8}, {16, 24, 24}}}});
    Trial trial([&] {
        BoxScene scene = scene_of(mesh, no_gas, Deposit::cic);
        scene.config.max_particles = 8192;
        return scene;
    }());
    std::vector<Point> crowd(8192);
    for (Point& at : crowd) at = anywhere_in({}, {16, 16, 16}, random);
    const std::vector before = trial.pulls_on(crowd);
    trial.plan().regrid_boxes(1, {mesh.boxes[1]});
    EXPECT_EQ(trial.pulls_on(crowd), before);
}

}  // namespace
}  // namespace poisson_gravity::test
