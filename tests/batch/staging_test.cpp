// Pageable arrays on their way through a GPU plan's pinned memory.
#include <omp.h>

#include <chrono>
#include <cstring>
#include <thread>

#include "CPU_Solver/team/team_copy.hpp"
#include "checks.hpp"
#include "poisson_gravity/device.hpp"
#include "support/cuda_driver.hpp"

namespace poisson_gravity::test {
namespace {

void lead_team(int threads, const std::function<void(detail::CopyQueue&)>& lead,
               std::size_t bytes = 1 << 20) {
    Execution execution;
    execution.threads = threads;
    cpu::team_copy(execution)(bytes, lead);
}

TEST(TeamCopy, CopiesEachByteAndNoOther) {
    const Values from = random_values(50'000, 1, 2, 1);
    // A long run has stores of its own.
    for (const auto& [threads, run_bytes] : {std::pair{1, 1 << 20}, {3, 1 << 20}, {3, 1 << 30}})
        for (const std::size_t count : {0, 1, 1001, 40'001}) {
            Values to(from.size());
            Values expected = to;
            std::copy_n(&from[5], count, &expected[1]);
            expected.back() = from[0];
            const auto post = [&](detail::CopyQueue& queue) {
                queue.post({&to[1], &from[5], count * sizeof(double)});
                queue.post({&to.back(), &from[0], sizeof(double)});
            };
            lead_team(threads, post, run_bytes);
            EXPECT_TRUE(to == expected) << count << " values, " << threads << " threads";
        }
}

// Each round is more than the queue holds, and reads what the one before wrote.
TEST(TeamCopy, HasCopiedAllBeforeAMarkThatIsDone) {
    constexpr std::size_t copies = 100;
    constexpr std::size_t count = 5000;
    const Values first = random_values(copies * count, 1, 2, 1);
    for (const int threads : {1, 3}) {
        Values from = first;
        Values to(first.size());
        lead_team(threads, [&](detail::CopyQueue& queue) {
            for (int round = 0; round < 10; ++round) {
                for (std::size_t at = 0; at < to.size(); at += count)
                    queue.post({&to[at], &from[at], count * sizeof(double)});
                while (!queue.is_done(queue.mark())) queue.help();
                std::ranges::fill(from, 0);
                from.swap(to);
            }
        });
        EXPECT_TRUE(from == first) << threads << " threads";
    }
}

TEST(TeamCopy, WakesThreadsThatHaveFallenAsleep) {
    const double from = 7;
    double to = 0;
    lead_team(3, [&](detail::CopyQueue& queue) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        queue.post({&to, &from, sizeof to});
        while (!queue.is_done(queue.mark()))
            omp_get_num_threads() > 1 ? std::this_thread::yield() : queue.help();
    });
    EXPECT_EQ(to, from);
}

TEST(TeamCopy, PassesOnWhatItsLeaderThrows) {
    const Values from(50'000);
    Values to(from.size());
    const auto post_and_throw = [&](detail::CopyQueue& queue) {
        queue.post({to.data(), from.data(), from.size() * sizeof(double)});
        throw std::range_error("");
    };
    for (const int threads : {1, 3})
        EXPECT_THROW(lead_team(threads, post_and_throw), std::range_error);
}

class Staging : public NeedingGpu<> {
protected:
    Staging() { solver.execution.backend = Backend::gpu; }

    Result from_device_arrays(const Problem& problem) const {
        Solver resident = solver;
        resident.placement = Placement::device;
        return run(resident, problem);
    }

    Solver solver;
};

// 75 MB, so that each slot is used again and holds less than a chunk.
TEST_F(Staging, TakesABatchThatIsLargerThanItsMemory) {
    const Problem problem = select(random_problem({}, 7), repeating(7, 2000));
    const Result expected = from_device_arrays(problem);
    solver.execution.chunk_patches = 1000;
    for (const int workers : {1, 3}) {
        solver.execution.threads = solver.execution.streams = workers;
        EXPECT_TRUE(has_same_bits(run(solver, problem), expected)) << workers;
    }
}

TEST_F(Staging, ServesAnyMixOfPinnedAndPageableArrays) {
    solver.execution.chunk_patches = 2;
    for (const Problem& problem : {random_problem({}, 13), random_kick({}, 13)}) {
        const Result expected = from_device_arrays(problem);
        BatchPlan<float> plan(solver.config(problem));
        for (int mix = 0; mix < 64; ++mix) {
            const std::array<Arrays<float>, 2> placed{
                {{problem, Placement::pinned}, {problem, Placement::pageable}}};
            const auto from = [&](int array) { return placed[mix >> array & 1].batch(); };
            Batch<float> batch = from(0);
            batch.coarse_potential = from(1).coarse_potential;
            batch.potential = from(2).potential;
            batch.fluid = from(3).fluid;
            batch.iterations = from(4).iterations;
            batch.status = from(5).status;
            plan.submit(batch);
            plan.wait();
            const auto in = [&](int array) { return placed[mix >> array & 1].result(); };
            EXPECT_TRUE(has_same_bits(
                {in(2).potential, in(3).fluid, in(4).iterations, in(5).status}, expected))
                << mix;
        }
    }
}

TEST_F(Staging, ReadsWhatTheCallersStreamHasYetToWrite) {
    // This is cudaStreamPerThread.
    solver.execution.stream = reinterpret_cast<void*>(2);  // NOLINT(performance-no-int-to-ptr)
    const Problem problem = random_problem({}, 5);
    const Result expected = from_device_arrays(problem);
    const Arrays<float> arrays(problem, Placement::pageable);
    std::vector<float> late(problem.density.size());
    detail::HostCopy copy{late.data(), arrays.batch().density, late.size() * sizeof(float)};
    Batch<float> batch = arrays.batch();
    batch.density = late.data();
    BatchPlan<float> plan(solver.config(problem));

    const auto copy_late = +[](void* argument) {
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
        const auto [to, from, bytes] = *static_cast<detail::HostCopy*>(argument);
        std::memcpy(to, from, bytes);
    };
    use_device(0);
    call_driver("cuLaunchHostFunc", solver.execution.stream, copy_late, &copy);
    plan.submit(batch);
    plan.wait();
    EXPECT_TRUE(has_same_bits(arrays.result(), expected));
}

}  // namespace
}  // namespace poisson_gravity::test
