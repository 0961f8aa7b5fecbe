// A patch's result depends on its own input alone.
#include <algorithm>
#include <random>

#include "checks.hpp"

namespace poisson_gravity::test {
namespace {

// It fills neither SIMD groups nor streams evenly.
constexpr std::size_t distinct_patches = 37;

class SameBits : public SolverTest {
protected:
    void SetUp() override {
        SolverTest::SetUp();
        if (IsSkipped() || HasFailure()) return;
        problem = random_problem({}, distinct_patches);
        expected = run(solver, problem);
        ASSERT_TRUE(has_converged(expected));
    }

    AssertionResult reproduces(const Order& order = repeating(distinct_patches,
                                                              distinct_patches)) const {
        return has_same_bits(run(solver, select(problem, order)), select(expected, order));
    }

    Problem problem;
    Result expected;
};
INSTANTIATE_TEST_SUITE_P(, SameBits, testing::ValuesIn(solvers()), solver_name);

TEST_P(SameBits, ForAnyBatchSizeAndOrder) {
    Order order = repeating(distinct_patches, distinct_patches);
    std::shuffle(order.begin(), order.end(), std::mt19937(1));
    for (const int count : {1, 2, 15, 16, 17, 37})
        EXPECT_TRUE(reproduces(Order(order.begin(), order.begin() + count))) << count << " patches";
}

TEST_P(SameBits, WithAndWithoutAKick) {
    problem.fluid.clear();
    expected.fluid.clear();
    EXPECT_TRUE(reproduces());
}

using SameBitsOnCpu = SameBits;
INSTANTIATE_TEST_SUITE_P(, SameBitsOnCpu, testing::ValuesIn(solvers_on(Backend::cpu)), solver_name);

TEST_P(SameBitsOnCpu, ForAnyThreadCount) {
    for (const int threads : {1, 2, 3, 64}) {
        solver.execution.threads = threads;
        EXPECT_TRUE(reproduces()) << threads << " threads";
    }
}

using SameBitsOnGpu = SameBits;
INSTANTIATE_TEST_SUITE_P(, SameBitsOnGpu, testing::ValuesIn(solvers_on(Backend::gpu)), solver_name);

TEST_P(SameBitsOnGpu, ForAnyPlacementStreamCountAndChunking) {
    for (const Placement placement : placements(backend()))
        for (const auto& [streams, chunk] : {std::pair{1, 37}, {1, 5}, {3, 1}, {4, 8}, {64, 100}}) {
            solver.placement = placement;
            solver.execution.streams = streams;
            solver.execution.chunk_patches = chunk;
            EXPECT_TRUE(reproduces()) << "placement " << int(placement) << ", " << streams
                                      << " streams, chunks of " << chunk;
        }
}

TEST_P(SameBitsOnGpu, WhenEachBlockTakesSeveralPatches) {
    // More patches than a GPU holds at once. A failed one must leave nothing behind for the next.
    problem.fluid[0] = 0;
    expected = run(solver, problem);
    solver.placement = Placement::device;
    solver.execution.streams = 1;
    EXPECT_TRUE(reproduces(repeating(distinct_patches, 1201)));
}

TEST_P(SameBitsOnGpu, WhenSeveralBlocksShareEachPatch) {
    constexpr PatchGeometry large{32, 5, 2};
    if (!must_hold(solver, large)) solver.options.kernel = Kernel::automatic;
    solver.placement = Placement::device;
    problem = random_problem(large, 3);
    expected = run(solver, problem);
    EXPECT_TRUE(reproduces(repeating(3, 100)));
}

TEST_P(SameBitsOnGpu, InPiecesUnderAMemoryLimit) {
    const Order order = repeating(distinct_patches, 200);
    const std::size_t input_bytes =
        order.size() * (problem.geometry.density_size() + problem.geometry.coarse_size()) *
        (solver.single ? 4 : 8);
    solver.execution.device_memory_limit = input_bytes / 2;
    EXPECT_LE(plan_info(solver, select(problem, order)).device_bytes, input_bytes / 2);
    EXPECT_TRUE(reproduces(order));
}

}  // namespace
}  // namespace poisson_gravity::test
