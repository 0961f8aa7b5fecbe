// Batches in PoissonGravityMPI.
#include <fmt/ranges.h>
#include <sched.h>

#include "launcher.hpp"
#include "problems/communicator.hpp"
#include "program/report/ranks.hpp"

namespace poisson_gravity::app {
namespace {

TEST_F(Mpi, AnyNumberOfRanksGivesTheDumpOfOneProcess) {
    const std::string flags = "--problem clumps -n 50 --backend cpu ";
    ASSERT_TRUE(passes(run_on_cpu(flags + "--output alone.h5 --json alone.json")));
    for (const int ranks : {1, 2, 3}) {
        const Outcome outcome = launch(ranks, flags + "--output job.h5 --json job.json");
        ASSERT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
        expect_once(outcome.out, "PASSED");
        EXPECT_TRUE(read_text("job.h5") == read_text("alone.h5")) << ranks << " ranks";
        for (const char* key :
             {"/results/0/patches", "/results/0/mean_iterations", "/results/0/analytic_max_error"})
            EXPECT_EQ(JsonFile("job.json").number(key), JsonFile("alone.json").number(key)) << key;
    }
    EXPECT_EQ(JsonFile("job.json").number("/ranks/2/patches"), 133);
}

TEST_F(Mpi, RanksReadTheirPartOfARepeatedFileAndNamePatchesByTheirNumber) {
    ASSERT_TRUE(passes(run_on_cpu("--problem clumps -n 1 --output in.h5")));
    const std::string flags = "--input in.h5 -n 2 --backend cpu --max-iter 2 --output ";
    ASSERT_EQ(run_on_cpu(flags + "alone.h5").exit_code, 1);
    const Outcome outcome = launch(3, flags + "job.h5");
    EXPECT_EQ(outcome.exit_code, 1);
    expect_once(outcome.out, "16 of 16 patches did not converge: patch 0, 1, 2, 3, 4, ...");
    EXPECT_TRUE(read_text("job.h5") == read_text("alone.h5"));
}

TEST_F(Mpi, AFailureOnOneRankEndsTheJobWithItsMessage) {
    const std::string rank = "-n 1" + mpi_program + "--backend cpu -n 1 ";
    const Outcome second = launch(rank + ": " + rank + "--input absent.h5");
    EXPECT_EQ(second.exit_code, 2);
    expect_once(second.err, "rank 1: absent.h5");

    write_text("file", "");
    const Outcome first = launch(2, "--backend cpu -n 1 --json file/report.json");
    EXPECT_EQ(first.exit_code, 3);
    expect_once(first.err, "cannot write file/report.json");
}

TEST_F(Mpi, RanksShareTheCoresThatTheyMayUse) {
    cpu_set_t allowed;
    ASSERT_EQ(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
    std::vector<int> cores;
    for (int core = 0; core < CPU_SETSIZE && cores.size() < 2; ++core)
        if (CPU_ISSET(core, &allowed)) cores.push_back(core);
    const std::string confined = fmt::format("-n 2 taskset -c {}", fmt::join(cores, ","));
    const Outcome outcome = launch(confined + mpi_program + "--backend cpu -n 1 --json job.json");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(JsonFile("job.json").number("/host/threads"), 1);
}

TEST_F(Mpi, TwoRanksShareOneGpu) {
    NEED_GPU();
    const std::string flags = "--problem clumps -n 25 -g 0 --repeat 2 --output ";
    ASSERT_TRUE(passes(run(words(flags + "alone.h5"))));
    const Outcome outcome = launch(2, flags + "job.h5 -P -S --json job.json");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
    EXPECT_TRUE(read_text("job.h5") == read_text("alone.h5"));
    EXPECT_TRUE(JsonFile("job.json").text("/ranks/1/device").starts_with("0: "));
}

TEST(Ranks, PartsCoverTheBatchOnceAndEvenly) {
    for (const std::size_t patches : {7U, 8U, 2048U})
        for (std::size_t parts = 1; parts <= 7; ++parts) {
            std::size_t next = 0;
            for (std::size_t index = 0; index < parts; ++index) {
                const PatchRange part = even_part(patches, parts, index);
                EXPECT_EQ(part.first, next);
                EXPECT_LE(part.count - patches / parts, 1U);
                next += part.count;
            }
            EXPECT_EQ(next, patches);
        }
}

TEST(Ranks, SlowMeansSlowPerPatch) {
    Report report;
    report.results.resize(2);
    report.ranks = {
        {"a", "", 10, {1.0, 1.0}}, {"b", "", 20, {2.2, 2.0}}, {"c", "", 10, {1.0, 1.5}}};
    mark_slow_ranks(report);
    EXPECT_FALSE(report.ranks[0].slow || report.ranks[1].slow);
    EXPECT_TRUE(report.ranks[2].slow);
}

}  // namespace
}  // namespace poisson_gravity::app
