// Hierarchies in PoissonGravityMPI.
#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>

#include "box_draft.hpp"
#include "files/names.hpp"
#include "hierarchy_draft.hpp"
#include "launcher.hpp"
#include "program/hierarchy/digest.hpp"
#include "program/hierarchy/solution.hpp"

namespace poisson_gravity::app {
namespace {

// Whether a value of the report may depend on the ranks.
bool is_of_the_run(const std::string& pointer) {
    return std::ranges::any_of(
        std::array{"/host", "/device", "/limits", "/ranks", "/command", "/threads", "/repeat",
                   "/runs", "/streams", "/chunk_patches", "/communication", "_ms", "_ns_",
                   "_spread"},
        [&](const char* part) { return pointer.find(part) != std::string::npos; });
}

void expect_same_report(const JsonFile& job, const JsonFile& plain) {
    const bool has_particles = plain.number("/settings/particles") > 0;
    for (const auto& [pointer, value] : plain.leaves()) {
        if (is_of_the_run(pointer)) continue;
        ASSERT_TRUE(job.has(pointer)) << pointer;
        // The check adds a cell's particles in any order, which rounds its source differently.
        if (has_particles && pointer.ends_with("/residual") && !plain.is_null(pointer))
            EXPECT_NEAR(job.number(pointer), plain.number(pointer), 1e-13);
        else
            EXPECT_TRUE(job.leaves().at(pointer) == value) << pointer;
    }
}

class MpiHierarchy : public Mpi, public testing::WithParamInterface<Backend> {
protected:
    void SetUp() override {
        Mpi::SetUp();
        if (GetParam() == Backend::gpu) NEED_GPU();
    }

    // Returns the screen of the last job, whose report is job.json.
    static Outcome expect_plain_bits(const std::string& problem, std::initializer_list<int> sizes,
                                     int exit_code = 0, bool copies_snapshot = false) {
        const auto flags = [&](const char* name) {
            return fmt::format(
                "{0} --backend {1} --repeat 1 --output {2}.h5 --json {2}.json {3}", problem,
                name_of(GetParam()), name,
                copies_snapshot ? fmt::format("--write-snapshot {}.copy", name) : "");
        };
        Outcome outcome = run(words(flags("plain")));
        EXPECT_EQ(outcome.exit_code, exit_code) << problem << outcome.out << outcome.err;
        for (const int ranks : sizes) {
            SCOPED_TRACE(fmt::format("{} on {} ranks", problem, ranks));
            for (const char* name : {"job.h5", "job.json", "job.copy"})
                std::filesystem::remove(name);
            outcome = launch(ranks, flags("job"));
            EXPECT_EQ(outcome.exit_code, exit_code) << outcome.out << outcome.err;
            EXPECT_TRUE(read_text("job.h5") == read_text("plain.h5"));
            if (copies_snapshot) {
                EXPECT_TRUE(read_text("job.copy") == read_text("plain.copy"));
            }
            expect_same_report(JsonFile("job.json"), JsonFile("plain.json"));
        }
        return outcome;
    }

    static void link_to_sample(const std::string& name) {
        std::filesystem::remove("in.h5");
        std::filesystem::create_symlink(sample_path(name + ".h5"), "in.h5");
    }
};

TEST_P(MpiHierarchy, NestedGivesThePlainBitsAndReportsItsRanksAndMessages) {
    const Outcome outcome = expect_plain_bits(
        "--problem nested --root-size 32 --levels 2 --scheme composite,direct", {1, 8, 3});
    expect_once(outcome.out, "PASSED");
    EXPECT_TRUE(says(outcome, "3 ranks"));
    EXPECT_TRUE(says(outcome, "collectives"));

    const JsonFile report("job.json");
    double patches = 0;
    for (int rank = 0; rank < 3; ++rank)
        patches += report.number(fmt::format("/ranks/{}/patches", rank));
    EXPECT_EQ(patches, report.number("/settings/patches"));
    for (const char* during :
         {"0/communication/solve", "0/communication/cycle", "1/communication/solve"})
        for (const char* figure : {"messages", "bytes"}) {
            const auto of = [&](const char* ranks) {
                return report.number(fmt::format("/results/{}/{}/{}", during, ranks, figure));
            };
            EXPECT_GT(of("total"), of("largest")) << during;
            EXPECT_LE(of("total"), 3 * of("largest")) << during;
        }
    EXPECT_TRUE(report.is_null("/results/1/communication/cycle"));
    const bool through_nccl = report.flag("/results/0/communication/through_nccl");
    EXPECT_TRUE(!through_nccl || GetParam() == Backend::gpu);
    EXPECT_TRUE(says(outcome, through_nccl ? "NCCL" : "MPI"));
    EXPECT_TRUE(JsonFile("plain.json").is_null("/results/0/communication"));
    EXPECT_GT(report.number("/results/0/regrid_ms"), 0);
}

TEST_P(MpiHierarchy, TheDigestTellsProblemsApartButNotRanks) {
    const auto digest = [](int ranks, const char* faces) {
        const Outcome outcome = launch(
            ranks, fmt::format("--problem nested --root-size 32 --levels 1 --scheme composite "
                               "--faces {} --backend {} --json job.json",
                               faces, name_of(GetParam())));
        EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
        return JsonFile("job.json").text("/results/0/digest");
    };
    const std::string on_one = digest(1, "open");
    EXPECT_EQ(digest(3, "open"), on_one);
    EXPECT_NE(digest(3, "periodic"), on_one);
}

TEST(Digest, DependsOnEachValueAndItsPlace) {
    Hierarchy mesh;
    mesh.root_cells = {16, 8, 8};
    mesh.levels = {{{0, 0, 0}, {8, 0, 0}}};
    const Share share(mesh);
    Solution<double> solution(solution_shape(share));
    const std::array fields{solution.potential.span(), solution.acceleration.span()};
    for (const std::span<double> field : fields) std::ranges::fill(field, 0.0);

    std::set<std::size_t> digests{solution_digest(share, solution)};
    for (const std::span<double> field : fields)
        for (double& value : field) {
            value = -0.0;  // one bit
            digests.insert(solution_digest(share, solution));
            value = 0.0;
        }
    EXPECT_EQ(digests.size(), 1U + 4 * 16 * 8 * 8);
}

// With 8 ranks, some have no box.
TEST_P(MpiHierarchy, BoxesGiveThePlainBits) {
    BoxDraft draft;
    draft.add_particles();
    draft.texts["gravity_faces"] = "periodic periodic mirror dirichlet dirichlet dirichlet";
    draft.datasets["faces/z_low"] = {{16, 24}, std::vector<double>(16 * 24, 3)};
    draft.write("in.h5");
    expect_plain_bits("--input in.h5", {2, 3, 8});
}

// Between them: both precisions, both patch sizes, periodic, open and mixed faces, and particles.
TEST_P(MpiHierarchy, SnapshotsGiveThePlainBitsAndThePlainCopy) {
    NEED_SAMPLES();
    for (const std::string name : {"clumps-periodic-single", "mixed-edges-double", "patch16-single",
                                   "plummer-particles-single"}) {
        SCOPED_TRACE(name);
        link_to_sample("snapshots/" + name);
        expect_plain_bits("--input in.h5 --scheme composite,direct", {1, 3, 8}, 0, true);
    }
}

TEST_P(MpiHierarchy, HierarchyFilesGiveThePlainBits) {
    NEED_SAMPLES();
    for (const std::string name :
         {"dirichlet-weak-nesting", "mirror-patch16", "mixed-faces", "periodic"}) {
        SCOPED_TRACE(name);
        link_to_sample("hierarchies/" + name);
        expect_plain_bits("--input in.h5", {1, 3, 8});
    }
}

// The patch method needs the covered cells averaged and the mean density, before the solve.
TEST_P(MpiHierarchy, ManyParticlesInAFileOfAnyOrderGiveThePlainBits) {
    HierarchyDraft draft(/*with_lone_patch=*/false);
    draft.reverse_patches();
    std::mt19937 engine(1);
    std::uniform_real_distribution<double> share;
    for (int particle = 0; particle < 25'000; ++particle)
        draft.add_particle(1e-3 * share(engine),
                           {2 * share(engine), 3 * share(engine), 4 * share(engine)});
    draft.write("in.h5");
    expect_plain_bits("--input in.h5 --faces periodic --scheme composite,direct", {3});
}

TEST_P(MpiHierarchy, RanksMayLackALevelOrParticlesOrEverything) {
    HierarchyDraft draft;
    draft.add_particle(0.01, {0.5, 0.8, 0.9});
    draft.add_particle(0.02, {1.9, 0.01, 3.5});
    draft.write("in.h5");
    expect_plain_bits("--input in.h5 --faces mirror,open,mirror,mirror,periodic,periodic", {8});
    expect_plain_bits(
        "--problem nested --root-size 16 --levels 0 --faces periodic --scheme composite,direct",
        {9});
}

TEST_P(MpiHierarchy, AFailedSolveNamesPatchesAsThePlainProgramDoes) {
    HierarchyDraft draft(/*with_lone_patch=*/false);
    draft.write("in.h5");
    EXPECT_TRUE(
        says(expect_plain_bits("--input in.h5 --scheme composite,sor -m 1 --max-iter 2", {3}, 1),
             "did not converge: patch 24, 25, 26, 27, 28, ..."));

    draft.density().back() = NAN;
    draft.reverse_patches();
    draft.write("in.h5");
    const Outcome outcome = launch(3, "--input in.h5 --backend " + name_of(GetParam()));
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_TRUE(says(outcome, "not finite in patch 0 (level 1, at cell (16, 16, 16))"));
}

INSTANTIATE_TEST_SUITE_P(, MpiHierarchy, test::both_backends, test::backend_name);

TEST_F(Mpi, ABadHierarchyOnOneRankEndsTheJobWithOneMessage) {
    const auto expect_refusal = [](const std::string& job, const std::string& message) {
        const Outcome outcome = launch(job);
        EXPECT_EQ(outcome.exit_code, 2);
        expect_once(outcome.err, "PoissonGravity: ");
        EXPECT_TRUE(contains(outcome.err, message));
    };
    const std::string solve = mpi_program + "--backend cpu --input ";
    HierarchyDraft(/*with_lone_patch=*/false).write("other.h5");
    HierarchyDraft draft;
    draft.write("in.h5");
    expect_refusal("-n 2" + solve + "in.h5 : -n 1" + solve + "other.h5",
                   "rank 2: its mesh is not that of rank 0");

    HierarchyDraft overlapping = draft;
    overlapping.add_patch_at(2, {3, 3, 3});
    overlapping.write("in.h5");
    expect_refusal("-n 3" + solve + "in.h5", "overlaps patch 0");

    for (const double x : {1.0, 1.0, 9.0}) draft.add_particle(1, {x, 1, 1});
    draft.write("in.h5");
    expect_refusal("-n 3" + solve + "in.h5",
                   "rank 2: in.h5: /particles/position holds 9 for particle 2");
}

// The first rank may write files of 5 MB: enough for MPI's own, and for neither output.
TEST_F(Mpi, AFailedWriteLeavesNoRankWaiting) {
    NEED_SAMPLES();
    for (const std::string output : {"--output", "--write-snapshot"}) {
        const std::string rank =
            fmt::format("{}--backend cpu --scheme direct --input '{}' {} out.h5", mpi_program,
                        sample_path("snapshots/hernquist-isolated-single.h5"), output);
        const Outcome outcome =
            launch(fmt::format("-n 1 prlimit --fsize=5000000{0} : -n 2{0}", rank));
        EXPECT_EQ(outcome.exit_code, 3) << outcome.err;
        expect_once(outcome.err, "File too large");
        EXPECT_EQ(bool(says(outcome, "PASSED")), output == "--write-snapshot") << outcome.out;
        EXPECT_EQ(files_here(), Words{});
    }
}

// Each rank's arrays alone take 560 MB, and cuFFT takes 280 MB before the program starts.
TEST_F(Mpi, AFailedAllocationOnOneRankEndsTheJobWithOneMessage) {
    const std::string rank =
        mpi_program + "--problem nested --root-size 192 --precision double --backend cpu -t 1";
    const Outcome outcome = launch(fmt::format("-n 1{0} : -n 1 prlimit --data=500000000{0}", rank));
    EXPECT_EQ(outcome.exit_code, 3) << outcome.err;
    expect_once(outcome.err, "PoissonGravity: rank 1: ");
    expect_once(outcome.err, "rank 1");
    EXPECT_TRUE(contains(outcome.err, "memory"));
}

TEST_F(Mpi, TheLargestOfFourRanksNeedsUnderHalfOfOneRanksMemory) {
    const auto peak = [](int ranks) {
        const Outcome outcome =
            launch(ranks,
                   "--problem nested --root-size 128 --scheme composite,direct "
                   "-e 0.01 --backend cpu --repeat 1 --output dump.h5 --json job.json");
        EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
        return JsonFile("job.json").number("/host/peak_resident_bytes");
    };
    // The polish also fills two fields in single precision, and the walls, of a rank's ghost
    // blocks.
    constexpr double ghosts = 1100, polish = ghosts * 512 * (2 * sizeof(float) + sizeof(double));
    EXPECT_LE(peak(4), 0.45 * peak(1) + polish);
}

}  // namespace
}  // namespace poisson_gravity::app
