// More than 2^31 values in one array. It needs about 16 GB on the host and on the GPU:
//     batch_tests --gtest_also_run_disabled_tests --gtest_filter='*LargeBatch*'
#include <algorithm>

#include "checks.hpp"

namespace poisson_gravity::batch_test {
namespace {

constexpr std::size_t patches = 560000;
constexpr std::size_t different = 7;  // odd, so an offset that wraps around finds another patch
static_assert(patches % different == 0 && patches * PatchGeometry{}.density_size() > std::size_t{1}
                                                                                         << 31);

Array<float> repeated(const Values& values, Placement placement) {
    const std::vector<float> start(values.begin(), values.end());
    Array<float> array(patches / different * start.size(), placement);
    copy_values(array.data(), start.data(), start.size(), placement);
    for (std::size_t done = start.size(); done < array.size(); done *= 2)
        copy_values(array.data() + done, array.data(), std::min(done, array.size() - done),
                    placement);
    return array;
}

// Each kernel on the device, and each backend once from the host, where arrays are slow to fill.
std::vector<Solver> large_batch_solvers() {
    std::vector<Solver> chosen(2);
    chosen[1].execution.backend = Backend::gpu;
    for (Solver solver : solvers_on(Backend::gpu)) {
        solver.placement = Placement::device;
        if (solver.single) chosen.push_back(solver);
    }
    return chosen;
}

using LargeBatch = SolverTest;
INSTANTIATE_TEST_SUITE_P(, LargeBatch, testing::ValuesIn(large_batch_solvers()), solver_name);

TEST_P(LargeBatch, DISABLED_TheLastPatchesAreRight) {
    Problem problem = random_problem({}, different);
    problem.fluid.clear();
    const Result result = run(solver, problem);
    ASSERT_TRUE(is_exact(solver, problem, result));

    const Array<float> density = repeated(problem.density, solver.placement);
    const Array<float> coarse = repeated(problem.coarse, solver.placement);
    std::vector<float> last(result.potential.size());
    Array<float> potential = repeated(Values(last.size()), solver.placement);
    problem.patches = patches;
    BatchPlan<float> plan(solver.config(problem));
    plan.submit({patches, problem.cell_size, problem.poisson_coefficient, 0, density.data(),
                 coarse.data(), potential.data()});
    plan.wait();
    copy_values(last.data(), potential.data() + potential.size() - last.size(), last.size(),
                solver.placement);
    EXPECT_TRUE(
        is_near({last.begin(), last.end()}, result.potential, problem.geometry.output_side(), 0));
}

}  // namespace
}  // namespace poisson_gravity::batch_test
