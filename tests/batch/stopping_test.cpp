// The settings of the iterative schemes, up to their limits.
#include <algorithm>

#include "checks.hpp"

namespace poisson_gravity::test {
namespace {

using Iterative = SolverTest;
INSTANTIATE_TEST_SUITE_P(, Iterative, testing::ValuesIn(solvers({Scheme::sor, Scheme::mg})),
                         solver_name);

TEST_P(Iterative, ALimitOfTwoMarksThePatchesThatNeedMore) {
    solver.options.sor.max_iterations = solver.options.multigrid.max_cycles = 2;
    Problem problem = select(random_problem({}, 1), {0, 0, 0, 0});
    std::fill_n(problem.density.begin(), problem.geometry.density_size(), 0);
    std::fill_n(problem.coarse.begin(), problem.geometry.coarse_size(), 0);
    problem.fluid[3 * problem.geometry.fluid_size()] = 0;
    const Result result = run(solver, problem);
    EXPECT_EQ(result.iterations, (std::vector{1, 2, 2, 2}));
    EXPECT_EQ(result.status, (std::vector{PatchStatus::converged, PatchStatus::iteration_limit,
                                          PatchStatus::iteration_limit, PatchStatus::not_finite}));
}

TEST_P(Iterative, ConvergingInTheLastAllowedIterationCounts) {
    const Problem problem = random_problem({}, 1);
    const Result unlimited = run(solver, problem);
    solver.options.sor.max_iterations = unlimited.iterations[0];
    solver.options.multigrid.max_cycles = unlimited.iterations[0];
    EXPECT_TRUE(has_same_bits(run(solver, problem), unlimited));
}

using Sor = SolverTest;
INSTANTIATE_TEST_SUITE_P(, Sor, testing::ValuesIn(solvers({Scheme::sor})), solver_name);

TEST_P(Sor, RunsTheLeastNumberOfIterationsAskedFor) {
    solver.options.sor.min_iterations = 150;
    const Problem problem = random_problem({}, 2);
    const Result result = run(solver, problem);
    EXPECT_TRUE(is_exact(solver, problem, result));
    EXPECT_EQ(result.iterations, (std::vector{150, 150}));
}

TEST_P(Sor, ConvergesMoreSlowlyAwayFromTheOptimalOmega) {
    const Problem problem = random_problem({}, 1);
    const int at_optimum = run(solver, problem).iterations[0];
    for (const double omega : {1.0, 1.9}) {
        solver.options.sor.omega = omega;
        const Result result = run(solver, problem);
        EXPECT_TRUE(is_exact(solver, problem, result, 4)) << "omega " << omega;
        EXPECT_GT(result.iterations[0], 2 * at_optimum) << "omega " << omega;
    }
}

using Multigrid = SolverTest;
INSTANTIATE_TEST_SUITE_P(, Multigrid, testing::ValuesIn(solvers({Scheme::mg})), solver_name);

TEST_P(Multigrid, StopsAtRoundOffWhenTheToleranceIsOutOfReach) {
    for (const double tolerance : {0.0, 1e-30})
        for (const PatchGeometry geometry : solve_cubes_of(8)) {
            solver.options.multigrid.tolerance = tolerance;
            solver.options.multigrid.max_cycles = 15;
            EXPECT_TRUE(solves(solver, random_problem(geometry, 3)));
        }
}

TEST_P(Multigrid, ALooseToleranceTakesFewerCycles) {
    const Problem problem = random_problem({}, 1);
    const int usual = run(solver, problem).iterations[0];
    solver.options.multigrid.tolerance = 1e-2;
    const Result result = run(solver, problem);
    EXPECT_TRUE(is_exact(solver, problem, result, 1e-2 / accuracy(solver, problem.geometry)));
    EXPECT_LT(result.iterations[0], usual);
}

TEST_P(Multigrid, ConvergesWithAnySmoothing) {
    for (const auto& [before, after] : {std::pair{0, 1}, {1, 0}, {1, 1}, {3, 3}, {0, 4}}) {
        solver.options.multigrid.pre_smoothing = before;
        solver.options.multigrid.post_smoothing = after;
        EXPECT_TRUE(solves(solver, random_problem({}, 3), 4)) << before << " and " << after;
        // Without smoothing, the blocks that share a large patch exchange in another order.
        if (solver.on_gpu() && before * after == 0 && must_hold(solver, {32, 2, 1})) {
            EXPECT_TRUE(solves(solver, random_problem({32, 2, 1}, 1), 4)) << before << " before";
        }
    }
}

}  // namespace
}  // namespace poisson_gravity::test
