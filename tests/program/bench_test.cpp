// PoissonGravityBench, on the smallest case of each path.
#include "support/program/run.hpp"

namespace poisson_gravity::app {
namespace {

class Bench : public InEmptyFolder {
protected:
    static Outcome bench(const std::string& flags) {
        return run_in_shell("'" PROGRAM_DIR "/PoissonGravityBench' --repeat 2 " + flags);
    }

    static void expect_a_checked_time(const std::string& backend, const std::string& path,
                                      const std::string& workers) {
        const std::string name =
            path + "/direct/[a-z]*/single/cells:8/ghost:5/patches:256/" + workers;
        const Outcome outcome = bench("--backend " + backend + " --benchmark_out=suite.json" +
                                      " '--benchmark_filter=^" + name + "'");
        ASSERT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
        const JsonFile json("suite.json");
        EXPECT_TRUE(json.text("/benchmarks/0/name").starts_with(path + "/direct/"));
        EXPECT_GT(json.number("/benchmarks/0/ns_per_patch"), 0);
        EXPECT_GT(json.number("/benchmarks/0/error"), 0);
        EXPECT_LT(json.number("/benchmarks/0/error"), 1e-6);  // of direct, in single precision
        EXPECT_FALSE(json.has("/benchmarks/1/name"));
    }

    static void expect_a_checked_hierarchy(const std::string& backend) {
        const Outcome outcome = bench("--backend " + backend + " --benchmark_out=suite.json" +
                                      " '--benchmark_filter=^nested/composite/.*/double/root:32/'");
        ASSERT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
        const JsonFile json("suite.json");
        EXPECT_TRUE(json.text("/benchmarks/0/name").starts_with("nested/composite/" + backend));
        for (const std::string counter :
             {"ns_per_patch", "cycles", "residual", "plan_ms", "regrid_ms"})
            EXPECT_GT(json.number("/benchmarks/0/" + counter), 0) << counter;
        EXPECT_LE(json.number("/benchmarks/0/residual"), 1e-10);
    }

    static void expect_checked_kicks(const std::string& backend) {
        const Outcome outcome = bench("--backend " + backend + " --benchmark_out=suite.json" +
                                      " '--benchmark_filter=^kick/.*/single/'");
        ASSERT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
        const JsonFile json("suite.json");
        EXPECT_TRUE(json.text("/benchmarks/5/name").starts_with("kick/hybrid/" + backend));
        EXPECT_GT(json.number("/benchmarks/5/ns_per_patch"), 0);
    }

    // The filter leaves out the patches, which are timed all the same.
    static void expect_a_checked_mesh(const std::string& backend, const std::string& kind) {
        const Outcome outcome = bench("--backend " + backend + " --benchmark_out=suite.json" +
                                      " '--benchmark_filter=^mesh/.*/" + kind + "/'");
        ASSERT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
        const JsonFile json("suite.json");
        EXPECT_TRUE(json.text("/benchmarks/0/name").starts_with("mesh/" + backend + "/double/"));
        for (const std::string counter :
             {"ps_per_cell", "time_ratio", "bytes_per_cell", "memory_ratio", "cycles", "error"})
            EXPECT_GT(json.number("/benchmarks/0/" + counter), 0) << counter;
        EXPECT_FALSE(json.has("/benchmarks/1/name"));
    }
};

TEST_F(Bench, TimesAndChecksTheCpu) { expect_a_checked_time("cpu", "cpu", "threads:1/"); }

TEST_F(Bench, TimesAndChecksTheGpuWithAndWithoutTransfers) {
    NEED_GPU();
    expect_a_checked_time("gpu", "device", "");
    expect_a_checked_time("gpu", "host", "streams:4/");
    EXPECT_GT(JsonFile("suite.json").number("/benchmarks/0/pageable_share"), 0);
}

TEST_F(Bench, TimesAndChecksAHierarchyOnTheCpu) { expect_a_checked_hierarchy("cpu"); }

TEST_F(Bench, TimesAndChecksAHierarchyOnTheGpu) {
    NEED_GPU();
    expect_a_checked_hierarchy("gpu");
}

TEST_F(Bench, TimesAndChecksEveryKickOnTheCpu) { expect_checked_kicks("cpu"); }

TEST_F(Bench, TimesAndChecksEveryKickOnTheGpu) {
    NEED_GPU();
    expect_checked_kicks("gpu");
}

TEST_F(Bench, TimesAndChecksARoot) {
    const Outcome outcome =
        bench("--backend cpu --benchmark_out=suite.json '--benchmark_filter=^root/.*/side:64/'");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
    const JsonFile json("suite.json");
    EXPECT_GT(json.number("/benchmarks/0/ps_per_cell"), 0);
    EXPECT_GT(json.number("/benchmarks/0/error"), 0);
}

TEST_F(Bench, TimesAndChecksBoxesAndRangesAgainstPatchesOnTheCpu) {
    for (const char* kind : {"face_gradients", "range"}) expect_a_checked_mesh("cpu", kind);
}

TEST_F(Bench, TimesAndChecksBoxesAndRangesAgainstPatchesOnTheGpu) {
    NEED_GPU();
    for (const char* kind : {"face_gradients", "range"}) expect_a_checked_mesh("gpu", kind);
}

TEST_F(Bench, FailsIfTheFilterMatchesNothing) {
    EXPECT_EQ(bench("--backend cpu --benchmark_filter=nothing").exit_code, 2);
}

}  // namespace
}  // namespace poisson_gravity::app
