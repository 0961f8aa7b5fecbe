// Launches each GPU kernel once and briefly, which suits compute-sanitizer:
//     compute-sanitizer --tool racecheck batch_tests --gtest_filter='EveryKernel*'
#include "checks.hpp"

namespace poisson_gravity::test {
namespace {

class EveryKernel : public SolverTest {
protected:
    // Both backends take the same steps, so they agree long before they converge.
    void expect_same_steps_as_the_cpu(const Problem& problem) {
        if (!must_hold(solver, problem.geometry)) return;
        solver.options.sor.max_iterations = 3;
        solver.options.multigrid.max_cycles = 2;
        solver.execution.streams = 1;
        Solver cpu = solver;
        cpu.execution.backend = Backend::cpu;

        const Result actual = run(solver, problem);
        const Result expected = run(cpu, problem);
        const PatchGeometry geometry = problem.geometry;
        const double bound = 2 * accuracy(solver, geometry);
        SCOPED_TRACE(testing::Message() << problem << ", compared with the CPU");
        EXPECT_TRUE(is_near(actual.potential, expected.potential, geometry.output_side(), bound));
        EXPECT_TRUE(is_near(actual.fluid, expected.fluid, geometry.cells, 4 * bound));
        EXPECT_EQ(actual.iterations, expected.iterations);
        EXPECT_EQ(actual.status, expected.status);
    }
};
INSTANTIATE_TEST_SUITE_P(, EveryKernel, testing::ValuesIn(solvers_on(Backend::gpu)), solver_name);

TEST_P(EveryKernel, SolvesAndKicks) {
    for (const int cells : {8, 16, 32})
        for (const PatchGeometry geometry : solve_cubes_of(cells))
            expect_same_steps_as_the_cpu(random_problem(geometry, 2));
    expect_same_steps_as_the_cpu(random_problem({8, 5, 1}, 3));
    expect_same_steps_as_the_cpu(random_problem({8, 5, 0}, 3));
    expect_same_steps_as_the_cpu(random_problem({16, 5, 1}, 1));
    expect_same_steps_as_the_cpu(random_problem({32, 5, 0}, 1));
}

TEST_P(EveryKernel, KicksAlone) { expect_same_steps_as_the_cpu(random_kick({8, 2, 2}, 3)); }

}  // namespace
}  // namespace poisson_gravity::test
