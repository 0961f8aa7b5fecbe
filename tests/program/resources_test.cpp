// The threads and the memory that a run takes.
#include <omp.h>

#include "hierarchy_draft.hpp"
#include "problems/control_groups.hpp"
#include "program/hierarchy/memory.hpp"
#include "support/heap/heap.hpp"

namespace poisson_gravity::app {
namespace {

namespace fs = std::filesystem;

using Resources = InEmptyFolder;

GroupLimits limits_with(const std::map<fs::path, std::string>& files) {
    fs::remove_all("root");
    for (const auto& [name, text] : files) {
        fs::create_directories("root" / name.parent_path());
        write_text("root" / name, text);
    }
    return control_group_limits("root");
}

TEST_F(Resources, TheTightestControlGroupOfEitherVersionCounts) {
    const GroupLimits second = limits_with({{"proc/self/cgroup", "0::/job:7/task\n"},
                                            {"sys/fs/cgroup/job:7/cpu.max", "250000 100000\n"},
                                            {"sys/fs/cgroup/job:7/memory.max", "max\n"},
                                            {"sys/fs/cgroup/job:7/task/cpu.max", "max 100000\n"},
                                            {"sys/fs/cgroup/job:7/task/memory.max", "4096\n"}});
    EXPECT_EQ(second.cores, 2.5);
    EXPECT_EQ(second.memory_bytes, 4096);
    const GroupLimits first =
        limits_with({{"proc/self/cgroup", "4:memory:/job\n3:cpuset:/\n2:cpu,cpuacct:/job\n"},
                     {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                     {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
                     {"sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "150000\n"},
                     {"sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "50000\n"},
                     {"sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n"}});
    EXPECT_EQ(first.cores, 3);
    EXPECT_EQ(first.memory_bytes, 8192);
    EXPECT_EQ(limits_with({}).cores, INFINITY);
}

// No address space holds such stacks. Unlike ulimit -v, this works under sanitizers too.
TEST_F(Resources, ThreadsThatCannotStartAreTheMachinesFault) {
#ifdef KMP_VERSION_MAJOR
    GTEST_SKIP() << "LLVM's OpenMP aborts if a thread cannot start";
#endif
    const Outcome outcome = run_in_shell("OMP_STACKSIZE=1000000G '" PROGRAM_DIR
                                         "/PoissonGravity' -t 2 -n 1 --backend cpu -o");
    EXPECT_EQ(outcome.exit_code, 3);
    EXPECT_TRUE(contains(outcome.err, "ulimit -v"));
    EXPECT_EQ(files_here(), Words{});
}

// Refined groups that share no neighbour need the most halos.
HierarchyDraft scattered_refinement() {
    HierarchyDraft draft;
    draft.datasets = {{"hierarchy/root_cells", {{3}, {64, 64, 64}}}};
    for (int patch = 0; patch < 512; ++patch) {
        const Corner corner{patch % 8 * 8, patch / 8 % 8 * 8, patch / 64 * 8};
        draft.add_patch(0, corner);
        if ((corner[0] | corner[1] | corner[2]) % 16 != 0) continue;
        for (int child = 0; child < 8; ++child)
            draft.add_patch(1, {2 * corner[0] + child % 2 * 8, 2 * corner[1] + child / 2 % 2 * 8,
                                2 * corner[2] + child / 4 * 8});
    }
    draft.add_particle(1, {0.5, 0.5, 0.5});
    return draft;
}

TEST_F(Resources, TheMemoryEstimateCoversARunAndLittleMore) {
    scattered_refinement().write("in.h5");
    HierarchyDraft(/*with_lone_patch=*/false, 32).write("large.h5");
    for (const std::string flags :
         {"--scheme direct", "--scheme composite", "--scheme composite,mg,direct",
          "--scheme direct --precision single --faces periodic",
          "--scheme composite --precision single --faces periodic",
          "--scheme direct --precision single --faces periodic --input large.h5",
          "--scheme composite --precision single --faces periodic --input large.h5"}) {
        const Words arguments = words("--input in.h5 --backend cpu -t 2 " + flags);
        const Options options = parse_options(arguments);
        const double estimate = run_bytes(options, HierarchyInput(options), {Backend::cpu});
        const double taken =
            test::peak_bytes_of([&] { EXPECT_TRUE(passes(run_once(arguments))) << flags; });
        EXPECT_GE(estimate, taken) << flags;
        EXPECT_LE(estimate, 1.4 * taken) << flags;
    }
}

}  // namespace
}  // namespace poisson_gravity::app
