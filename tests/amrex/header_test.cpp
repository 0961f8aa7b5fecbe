// AmrexPoisson beside MLMG, on meshes from AMReX's clustering and on any number of ranks.
#include <gtest/gtest.h>

#include "examples/amrex/problem.hpp"

namespace balls {
namespace {

using poisson_gravity::AmrexPoisson;
using poisson_gravity::AmrexSolve;
constexpr auto periodic = amrex::LinOpBCType::Periodic, wall = amrex::LinOpBCType::Dirichlet,
               mirror = amrex::LinOpBCType::Neumann;
constexpr Real tight = 1e-12;

AmrexPoisson solver_for(const Mesh& mesh, bool open = false) {
    return {mesh.Geom(), mesh.shape.low, mesh.shape.high, open};
}

AmrexSolve above(const MultiFab* coarse) {
    AmrexSolve how;
    how.coarse = coarse;
    how.relative = tight;
    return how;
}

void expect_same(const Solution& found, const Solution& expected, double bound = 1e-9) {
    for (int at = 0; at < found.phi.size(); ++at) {
        const int there = at + found.first - expected.first;
        SCOPED_TRACE("level " + std::to_string(found.first + at));
        EXPECT_LT(difference(found.phi[at], expected.phi[there]), bound);
        for (int axis = 0; axis < 3; ++axis)
            EXPECT_LT(difference(found.gradient[at][axis], expected.gradient[there][axis]), bound);
    }
}

// Against the balls in empty space.
double gradient_error(const Solution& found, int level) {
    double largest = 0;
    for (int axis = 0; axis < 3; ++axis) {
        const MultiFab& gradient = found.gradient[level - found.first][axis];
        MultiFab exact(gradient.boxArray(), gradient.DistributionMap(), 1, 0);
        fill(exact, found.mesh.Geom(level), found.mesh.sum([&](const Ball& ball, const Point& at) {
            return ball.gradient(at, axis);
        }));
        largest = std::max(difference(gradient, exact), largest);
    }
    return largest;
}

// Where nothing fixes the potential, the two solvers choose different constants.
void remove_constant(Solution& solution) {
    const Real mean = solution.phi[0].sum() / Real(solution.phi[0].boxArray().numPts());
    for (MultiFab& level : solution.phi) level.plus(-mean, 1);
}

Shape with_faces(Faces low, Faces high) {
    Shape shape;
    shape.low = low;
    shape.high = high;
    shape.balls.push_back({{0.08, 0.9, 0.3}, 0.12});  // brings the levels to two faces
    return shape;
}

class BesideMlmg : public testing::TestWithParam<Shape> {
protected:
    Mesh mesh{GetParam()};
    AmrexPoisson solver = solver_for(mesh);
};

TEST_P(BesideMlmg, AWholeSolveAgrees) {
    ASSERT_EQ(mesh.finestLevel(), 2);
    Solution ours(mesh), theirs(mesh);
    EXPECT_LT(ours.solve(solver, above(nullptr)), 2 * tight);
    theirs.solve_by_mlmg(tight);
    if (mesh.shape.low[2] != wall && mesh.shape.high[2] != wall)
        for (Solution* solution : {&ours, &theirs}) remove_constant(*solution);
    expect_same(ours, theirs);
}

TEST_P(BesideMlmg, RangesAndCorrectionsAgreeWithoutAnEarlierSolve) {
    Solution whole(mesh);
    whole.solve_by_mlmg(1e-6);
    for (const auto& [first, last] : {std::pair{1, 1}, {1, 2}, {2, 2}})
        for (const bool correction : {false, true}) {
            SCOPED_TRACE(testing::PrintToString(std::tuple(first, last, correction)));
            AmrexSolve how = above(correction ? nullptr : &whole.phi[first - 1]);
            how.correction = correction;
            Solution ours(mesh, first, last), theirs(mesh, first, last);
            ours.solve(solver, how);
            theirs.solve_by_mlmg(tight, how.coarse);
            expect_same(ours, theirs);
        }
}

constexpr std::array shape_names{"Walls", "AtWalls", "Periodic", "Mixed"};
INSTANTIATE_TEST_SUITE_P(
    , BesideMlmg,
    testing::Values(Shape{}, with_faces({wall, wall, wall}, {wall, wall, wall}),
                    with_faces({periodic, periodic, periodic}, {periodic, periodic, periodic}),
                    with_faces({mirror, periodic, wall}, {wall, periodic, mirror})),
    [](const auto& shape) { return shape_names[shape.index]; });

TEST(Amrex, WallsKeepTheirValuesUntilTheyAreWrittenAgain) {
    const Mesh mesh(with_faces({wall, mirror, wall}, {wall, wall, wall}));
    AmrexPoisson solver = solver_for(mesh);
    Solution ours(mesh), theirs(mesh), sync(mesh);
    theirs.solve_by_mlmg(tight);
    for (MultiFab& level : sync.phi) level.setVal(0);
    AmrexSolve correction;
    correction.correction = true;
    for (int again = 0; again < 2; ++again) {
        ours.solve(solver, above(nullptr));
        expect_same(ours, theirs);
        EXPECT_LT(
            solver.evaluate(amrex::GetVecOfPtrs(ours.phi), amrex::GetVecOfConstPtrs(ours.rhs)),
            1e-9);
        sync.solve(solver, correction);
    }

    // A failed solve leaves NaN in the ghost cells.
    for (MultiFab& level : ours.rhs) level.setVal(NAN);
    EXPECT_THROW(ours.solve(solver), poisson_gravity::Error);
    for (int level = 0; level <= 2; ++level) {
        MultiFab::Copy(ours.rhs[level], theirs.rhs[level], 0, 0, 1, 0);
        ours.phi[level].setVal(0, 0, 1, 0);
    }
    ours.solve(solver, above(nullptr));
    expect_same(ours, theirs);

    for (Solution* solution : {&ours, &theirs})
        for (MultiFab& level : solution->phi) level.setVal(0);
    ours.solve(solver, above(nullptr));
    theirs.solve_by_mlmg(tight);
    expect_same(ours, theirs);
}

TEST(Amrex, FollowsRegridsThatAddMoveAndDropLevels) {
    Shape shape;
    const Mesh deepest(shape);
    AmrexPoisson solver = solver_for(deepest);
    for (const int levels : {1, 3, 3, 2}) {
        shape.levels = levels;
        shape.balls[1].centre[0] -= 0.07;
        const Mesh mesh(shape);
        Solution ours(mesh), theirs(mesh);
        ours.solve(solver, above(nullptr));
        theirs.solve_by_mlmg(tight);
        expect_same(ours, theirs);
    }
}

// The solver adds cells to these, so it has another truncation error.
TEST(Amrex, RatioFourAndSmallBlockingFactorsAreAsAccurateAsMlmg) {
    for (const auto& [ratio, blocking_factor] : {std::pair{4, 8}, {2, 4}, {2, 2}}) {
        SCOPED_TRACE(testing::PrintToString(std::pair(ratio, blocking_factor)));
        Shape shape;
        shape.root = amrex::IntVect(64 / ratio);
        shape.ratio = ratio;
        shape.blocking_factor = blocking_factor;
        shape.balls.pop_back();
        const Mesh mesh(shape);
        AmrexPoisson solver = solver_for(mesh);
        Solution ours(mesh), theirs(mesh);
        ours.solve(solver);
        theirs.solve_by_mlmg(1e-10);
        for (int level = 0; level <= 2; ++level)
            EXPECT_LT(gradient_error(ours, level), 1.2 * gradient_error(theirs, level)) << level;

        for (const int first : {1, 2}) {
            AmrexSolve how = above(&theirs.phi[first - 1]);
            if (first == 2) how.coarser = {&theirs.phi[0]};
            Solution range(mesh, first, 2);
            range.solve(solver, how);
            for (int level = first; level <= 2; ++level)
                EXPECT_LT(gradient_error(range, level), 1.2 * gradient_error(theirs, level))
                    << level << " from " << first;
        }
    }
}

// As a code that subcycles takes them. The coarse boxes meet beside the fine ones' faces.
TEST(Amrex, LevelByLevelSolvesAtRatioFourAreAsAccurateAsMlmg) {
    for (const int largest_box : {8, 16, 64}) {
        SCOPED_TRACE(largest_box);
        Shape shape;
        shape.ratio = 4;
        shape.levels = 2;
        shape.largest_box = largest_box;
        const Mesh mesh(shape);
        AmrexPoisson solver = solver_for(mesh);
        Solution root(mesh, 0, 0), ours(mesh, 1, 1), theirs(mesh, 1, 1);
        root.solve(solver);
        ours.solve(solver, above(&root.phi[0]));
        theirs.solve_by_mlmg(1e-10, &root.phi[0]);
        EXPECT_LT(gradient_error(ours, 1), 1.2 * gradient_error(theirs, 1));

        // A correction from the root leaves nothing in the boundary of the next.
        AmrexSolve sync = above(nullptr);
        sync.correction = true;
        Solution before(mesh, 1, 1), from_root(mesh), after(mesh, 1, 1);
        before.solve(solver, sync);
        from_root.solve(solver, sync);
        after.solve(solver, sync);
        expect_same(after, before);
    }
}

TEST(Amrex, OpenFacesNeedNoWallValues) {
    Shape shape;
    shape.balls.push_back({{0.15, 0.7, 0.3}, 0.14});
    const Mesh mesh(shape);
    ASSERT_EQ(mesh.boxArray(1).minimalBox().smallEnd(0), 0);
    AmrexPoisson solver = solver_for(mesh, true);
    Solution ours(mesh), theirs(mesh);
    for (MultiFab& level : ours.phi) level.setVal(0);
    ours.solve(solver, above(nullptr));
    theirs.solve_by_mlmg(1e-10);
    for (int level = 0; level <= 2; ++level)
        EXPECT_LT(gradient_error(ours, level), 1.2 * gradient_error(theirs, level)) << level;

    // Corrections between a solve and its range change nothing, and do not depend on each other.
    AmrexSolve sync = above(nullptr);
    sync.correction = true;
    Solution before(mesh, 1, 2), from_root(mesh), after(mesh, 1, 2), range(mesh, 1, 2);
    before.solve(solver, sync);
    for (MultiFab& level : from_root.rhs) level.mult(-3);
    from_root.solve(solver, sync);
    after.solve(solver, sync);
    expect_same(after, before);
    Solution zero(mesh, 0, 0), over_zero(mesh, 1, 2);
    sync.coarse = zero.phi.data();
    over_zero.solve(solver, sync);
    expect_same(over_zero, before);
    range.solve(solver, above(&ours.phi[0]));
    expect_same(range, ours);
}

TEST(Amrex, GhostCellsGiveTheGradient) {
    const Mesh mesh{Shape{}};
    AmrexPoisson solver = solver_for(mesh);
    Solution ours(mesh);
    ours.solve(solver);
    const amrex::BoxArray faces = ours.gradient[2][0].boxArray();
    MultiFab on_host(ours.phi[2].boxArray(), mesh.DistributionMap(2), 1, 1,
                     amrex::MFInfo().SetArena(amrex::The_Pinned_Arena()));
    MultiFab slopes(faces, mesh.DistributionMap(2), 1, 0,
                    amrex::MFInfo().SetArena(amrex::The_Pinned_Arena()));
    MultiFab::Copy(on_host, ours.phi[2], 0, 0, 1, 1);
    amrex::Gpu::streamSynchronize();
    for (const int box : slopes.IndexArray())
        amrex::LoopOnCpu(faces[box], [&](int i, int j, int k) {
            const auto phi = on_host.const_array(box);
            slopes.array(box)(i, j, k) = (phi(i, j, k) - phi(i - 1, j, k)) * 128;
        });
    EXPECT_LT(difference(slopes, ours.gradient[2][0]), 1e-11);
}

TEST(Amrex, TolerancesAndResidualsHoldForEachCall) {
    const Mesh mesh(with_faces({periodic, periodic, periodic}, {periodic, periodic, periodic}));
    AmrexPoisson solver = solver_for(mesh);
    Solution ours(mesh), residual(mesh);
    AmrexSolve loose;
    loose.relative = -1;
    loose.absolute = 1e-4;
    const Real returned = ours.solve(solver, loose);
    EXPECT_LT(returned, 1e-4);
    EXPECT_GT(returned, 1e-6);

    AmrexSolve check;
    check.residual = amrex::GetVecOfPtrs(residual.rhs);
    const auto phi = amrex::GetVecOfPtrs(ours.phi);
    EXPECT_NEAR(solver.evaluate(phi, amrex::GetVecOfConstPtrs(ours.rhs), check), returned, 1e-9);
    EXPECT_NEAR(std::max({residual.rhs[0].norminf(0), residual.rhs[1].norminf(0),
                          residual.rhs[2].norminf(0)}),
                returned, 1e-9);

    ours.solve(solver);
    EXPECT_GT(solver.convergence().cycles, 3);
    ours.solve(solver);
    EXPECT_LE(solver.convergence().cycles, 1);
}

TEST(Amrex, ThePolishedAccelerationServesWholeSolvesAndRanges) {
    const Mesh mesh{Shape{}};
    AmrexPoisson solver(mesh.Geom(), mesh.shape.low, mesh.shape.high, true,
                        poisson_gravity::Discretisation::polished);
    Solution whole(mesh), range(mesh, 2, 2);
    Vector<MultiFab> pull;
    for (const MultiFab& level : whole.phi)
        pull.emplace_back(level.boxArray(), level.DistributionMap(), 3, 2);
    MultiFab exact(mesh.boxArray(2), mesh.DistributionMap(2), 1, 0);
    fill(exact, mesh.Geom(2),
         mesh.sum([](const Ball& ball, const Point& at) { return -ball.gradient(at, 1); }));
    const auto error = [&] {
        return difference(MultiFab(pull[2], amrex::make_alias, 1, 1), exact);
    };

    // The second order's (h / radius)^2, for level 1 and the smaller ball.
    constexpr double bound = 0.015;
    AmrexSolve how;
    how.acceleration = amrex::GetVecOfPtrs(pull);
    whole.solve(solver, how);
    EXPECT_LT(error(), bound);
    pull[2].setVal(0);
    how.coarse = &whole.phi[1];
    how.acceleration = {&pull[2]};
    range.solve(solver, how);
    EXPECT_LT(error(), bound);
}

template <class Call>
void expect_refused(const std::string& words, const Call& call) {
    try {
        call();
        ADD_FAILURE() << "not refused: " << words;
    } catch (const poisson_gravity::Error& error) {
        EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
    }
}

TEST(Amrex, NamesWhatItDoesNotServe) {
    const Mesh mesh{Shape{}};
    const Faces walls = mesh.shape.low;
    EXPECT_EQ(AmrexPoisson::unserved(mesh.Geom(), walls, walls), "");
    const auto expect_unserved = [&](const std::string& words, const amrex::Geometry& second,
                                     Faces high) {
        const Vector<amrex::Geometry> geometry{mesh.Geom(0), second};
        EXPECT_NE(AmrexPoisson::unserved(geometry, walls, high).find(words), std::string::npos);
        expect_refused(words, [&] { return AmrexPoisson(geometry, walls, high); });
    };
    expect_unserved("ratio", amrex::refine(mesh.Geom(0), 3), walls);
    expect_unserved("ratio", amrex::refine(mesh.Geom(0), amrex::IntVect(2, 2, 4)), walls);
    expect_unserved("Neumann", mesh.Geom(1), {wall, amrex::LinOpBCType::Robin, wall});
    expect_unserved("axis 2", mesh.Geom(1), {wall, wall, periodic});
    amrex::Geometry cylinder = mesh.Geom(0);
    cylinder.SetCoord(amrex::CoordSys::RZ);
    EXPECT_NE(AmrexPoisson::unserved({cylinder}, walls, walls).find("RZ"), std::string::npos);
    EXPECT_EQ(AmrexPoisson::unserved(Solution(mesh).gradient[0][0]), "nodal data are not served");
}

TEST(Amrex, SaysWhatASolveOfFinerLevelsLacks) {
    const Mesh at_faces(with_faces({wall, wall, wall}, {wall, wall, wall}));
    AmrexPoisson open = solver_for(at_faces, true);
    const Solution root(at_faces, 0, 0);
    expect_refused("from level 0",
                   [&] { Solution(at_faces, 1, 2).solve(open, above(&root.rhs[0])); });

    Shape shape;
    shape.blocking_factor = 2;
    Mesh narrow(shape);
    const amrex::BoxArray finest(amrex::Box(amrex::IntVect(36), amrex::IntVect(75)));
    for (const int level : {1, 2}) {
        const amrex::BoxArray grids = level == 2 ? finest : amrex::coarsen(finest, 2).grow(2);
        narrow.SetBoxArray(level, grids);
        narrow.SetDistributionMap(level, amrex::DistributionMapping(grids));
    }
    AmrexPoisson solver = solver_for(narrow);
    const Solution middle(narrow, 1, 1);
    expect_refused("coarser", [&] { Solution(narrow, 2, 2).solve(solver, above(&middle.rhs[0])); });
}

TEST(Amrex, RefusesDataThatDoNotFitAndThenGoesOn) {
    const Mesh mesh{Shape{}};
    AmrexPoisson solver = solver_for(mesh);
    Solution ours(mesh), theirs(mesh);
    const auto phi = amrex::GetVecOfPtrs(ours.phi);
    const auto rhs = amrex::GetVecOfConstPtrs(ours.rhs);
    expect_refused("setGrids", [&] { solver.solve(phi, rhs); });
    solver.setGrids(mesh.boxArray(), mesh.DistributionMap());
    expect_refused("as many levels", [&] { solver.solve(phi, {rhs[0]}); });
    expect_refused("rhs of level 0 does not lie", [&] { solver.solve({phi[0]}, {rhs[1]}); });
    expect_refused("nodal", [&] { solver.solve({&ours.gradient[0][0]}, {rhs[0]}); });
    expect_refused("ghost cell", [&] { solver.solve({&theirs.rhs[0]}, {rhs[0]}); });
    Solution spoilt(mesh);
    spoilt.rhs[2].setVal(NAN);
    expect_refused("not finite", [&] { spoilt.solve(solver); });

    ours.solve(solver, above(nullptr));
    theirs.solve_by_mlmg(tight);
    expect_same(ours, theirs);
}

}  // namespace
}  // namespace balls

int main(int count, char** arguments) {
    testing::InitGoogleTest(&count, arguments);
    amrex::Initialize(count, arguments);
    const int status = RUN_ALL_TESTS();
    amrex::Finalize();
    return status;
}
