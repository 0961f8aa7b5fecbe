// wait() reports a patch that has failed, unless the caller has taken charge of it.
#include <cmath>

#include "solver.hpp"
#include "support/assertions.hpp"

namespace poisson_gravity::test {
namespace {

class FailedBatch : public SolverTest {
protected:
    // Submits all of them without a status array, and then waits.
    void solve(const std::vector<Problem>& problems) const {
        in_precision(solver, [&]<class Real>(Real) {
            BatchPlan<Real> plan(solver.config(problems.front()));
            std::vector<Arrays<Real>> arrays;
            arrays.reserve(problems.size());
            for (const Problem& problem : problems) {
                Batch<Real> batch = arrays.emplace_back(problem, solver.placement).batch();
                batch.status = nullptr;
                plan.submit(batch);
            }
            try {
                plan.wait();
            } catch (const Error&) {
                EXPECT_NO_THROW(plan.wait());
                throw;
            }
        });
    }

    const Problem sound = random_problem({}, 40);
};
INSTANTIATE_TEST_SUITE_P(, FailedBatch, testing::ValuesIn(solvers()), solver_name);

TEST_P(FailedBatch, NamesTheFirstPatchThatIsNotFinite) {
    Problem problem = sound;
    for (const std::size_t patch : {21, 38})
        problem.density[patch * problem.geometry.density_size()] = NAN;
    solver.execution.chunk_patches = 16;
    for (const Placement placement : placements(backend())) {
        solver.placement = placement;
        EXPECT_TRUE(
            throws(ErrorKind::invalid_argument, "patch 21 has a value that is not finite", [&] {
                solve({sound, problem, sound});
            }));
        EXPECT_NO_THROW(solve({sound}));
    }
}

TEST_P(FailedBatch, AtItsLimitUnlessTheCountIsFixed) {
    SolverOptions& options = solver.options;
    options.sor.max_iterations = options.multigrid.max_cycles = 1;
    if (options.scheme != Scheme::direct) {
        EXPECT_TRUE(
            throws(ErrorKind::not_converged, "patch 0 has not converged", [&] { solve({sound}); }));
    }
    options.sor.min_iterations = 1;
    options.multigrid.tolerance = 0;
    EXPECT_NO_THROW(solve({sound}));
}

}  // namespace
}  // namespace poisson_gravity::test
