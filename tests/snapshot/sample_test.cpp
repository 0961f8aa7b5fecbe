// Snapshots written by GAMER, against the potential that it stored in them.
#include <algorithm>
#include <cmath>

#include "files/names.hpp"
#include "files/snapshot_record.hpp"
#include "support/program/run.hpp"

namespace poisson_gravity::app {
namespace {

namespace fs = std::filesystem;

std::string sample(const std::string& name) { return sample_path("snapshots/" + name + ".h5"); }

class Samples : public InEmptyFolder {
protected:
    void SetUp() override { NEED_SAMPLES(); }

    template <class Edit>
    std::string edited(const std::string& name, Edit edit) const {
        OutputFile output(path("edited.h5"));
        fs::copy_file(sample(name), output.temporary());
        fs::permissions(output.temporary(), fs::perms::owner_write, fs::perm_options::add);
        hdf5::File file = hdf5::File::modify(output);
        edit(file);
        file.close();
        output.commit();
        return output.path().string();
    }
};

struct Sample {
    const char* name;
    std::vector<std::size_t> patches;
    double direct_bound;  // a few times what an exact solution differs from GAMER's by
    double bound;
    std::size_t patch_cells = 512;
};

const std::vector<Sample> samples{{"clumps-periodic-single", {64, 104, 64, 32}, 3e-6, 1e-5},
                                  {"clumps-periodic-quad-double", {32, 80, 64}, 1e-11, 1e-10},
                                  {"elbdm-periodic-single", {64, 216, 16}, 5e-6, 1e-5},
                                  {"hernquist-isolated-single", {64, 256, 64, 64}, 5e-6, 1e-5},
                                  {"mixed-edges-double", {32, 32, 16}, 1e-11, 1e-10},
                                  {"patch16-single", {8, 16, 16}, 3e-6, 1e-5, 4096},
                                  {"plummer-particles-single", {64, 64, 32}, 3e-6, 1e-5}};

class EverySample : public Samples,
                    public testing::WithParamInterface<std::tuple<std::size_t, Backend>> {};

// Computed here from the two files, so that it also checks the figure that the program reports.
double level_error(const std::vector<double>& potential, const std::vector<double>& stored,
                   std::size_t first_patch, std::size_t patches, std::size_t patch_cells = 512) {
    double difference = 0;
    double scale = 0;  // of this level and the coarser ones
    for (std::size_t cell = 0; cell < patch_cells * (first_patch + patches); ++cell) {
        if (!std::isfinite(potential.at(cell))) return NAN;
        if (cell >= patch_cells * first_patch)
            difference = std::max(difference, std::abs(potential[cell] - stored.at(cell)));
        scale = std::max(scale, std::abs(stored[cell]));
    }
    return difference / scale;
}

TEST_P(EverySample, MatchesItsStoredPotentialOnEveryLevelWithEveryScheme) {
    const Sample& expected = samples[std::get<0>(GetParam())];
    const bool on_gpu = std::get<1>(GetParam()) == Backend::gpu;
    if (on_gpu) NEED_GPU();
    const Report report = report_of({"--input", sample(expected.name), "--backend",
                                     on_gpu ? "both" : "cpu", "--output", path("dump.h5")});
    EXPECT_EQ(report.failures, std::vector<std::string>());
    ASSERT_EQ(report.results.size(), on_gpu ? 6 : 3);

    const std::vector<double> stored = read_dataset(sample(expected.name), "/GridData/Pote");
    for (const Result& result : report.results) {
        const std::string group = name_of(result.scheme) + "/" + name_of(result.backend);
        const auto potential = read_dataset(path("dump.h5"), "/results/" + group + "/potential");
        ASSERT_EQ(result.levels.size(), expected.patches.size());
        std::size_t first = 0;
        for (std::size_t level = 0; level < expected.patches.size(); ++level) {
            SCOPED_TRACE(group + ", level " + std::to_string(level));
            const double error = level_error(potential, stored, first, expected.patches[level],
                                             expected.patch_cells);
            EXPECT_LE(error,
                      result.scheme == Scheme::direct ? expected.direct_bound : expected.bound);
            EXPECT_DOUBLE_EQ(result.levels[level].expected_error.value_or(NAN), error);
            EXPECT_EQ(result.levels[level].patches, expected.patches[level]);
            first += expected.patches[level];
        }
    }
}

INSTANTIATE_TEST_SUITE_P(, EverySample,
                         testing::Combine(testing::Range<std::size_t>(0, samples.size()),
                                          testing::Values(Backend::cpu, Backend::gpu)),
                         [](const auto& info) {
                             std::string name = samples[std::get<0>(info.param)].name;
                             std::replace(name.begin(), name.end(), '-', '_');
                             return name + "_" + name_of(std::get<1>(info.param));
                         });

const Words quickly{"--scheme", "direct", "--backend", "cpu"};

TEST_F(Samples, AStalePotentialIsShownAndPasses) {
    const Outcome outcome = run_once(quickly + Words{"--input", sample("stale-potential-single")});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_TRUE(contains(outcome.out, "is stale"));
    EXPECT_TRUE(contains(outcome.out, "1.5e-02"));
}

TEST_F(Samples, AnExternalPotentialIsLeftOutAndNotCompared) {
    const Outcome outcome =
        run_once(quickly + Words{"--input", sample("external-potential-single")});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_TRUE(contains(outcome.out, "external potential is not in the file"));
    EXPECT_TRUE(contains(outcome.out, "not compared"));
}

// The run's own code put a faint tail of the density beyond its faces. Outflow would be 0.5 off.
TEST_F(Samples, AUserCodedFaceIsTakenAsAVacuum) {
    const std::string input = sample("elbdm-user-faces-single");
    const Report report = report_of(quickly + Words{"--input", input, "--output", path("dump.h5")});
    EXPECT_TRUE(report.passed());
    EXPECT_FALSE(report.results.at(0).expected_error.has_value());
    EXPECT_LT(level_error(read_dataset(path("dump.h5"), "/results/direct/cpu/potential"),
                          read_dataset(input, "/GridData/Pote"), 0, 96),
              1e-4);
}

TEST_F(Samples, TheSameDifferenceFailsIfTheFileCallsItsPotentialCurrent) {
    const std::string input = edited("stale-potential-single", [](const hdf5::File& file) {
        SettingsRecord(file, "InputPara").set("Opt__CorrAfterAllSync", 2);
    });
    const Outcome outcome = run_once(quickly + Words{"--input", input});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_TRUE(contains(outcome.out, "stored potential"));
}

TEST_F(Samples, AFileWithoutAPotentialIsSolvedAndItsCopyGetsOne) {
    const std::string input = edited("mixed-edges-double", [](const hdf5::File& file) {
        file.check(H5Ldelete(file.id(), "/GridData/Pote", H5P_DEFAULT), "delete");
    });
    const std::string before = read_text(input);
    const Outcome outcome =
        run_once(quickly + Words{"--input", input, "--write-snapshot", path("new.h5")});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_TRUE(contains(outcome.out, "no /GridData/Pote"));
    EXPECT_LE(level_error(read_dataset(path("new.h5"), "/GridData/Pote"),
                          read_dataset(sample("mixed-edges-double"), "/GridData/Pote"), 0, 80),
              1e-10);
    EXPECT_EQ(read_dataset(path("new.h5"), "/GridData/MomX"),
              read_dataset(input, "/GridData/MomX"));
    EXPECT_TRUE(read_text(input) == before);
}

TEST_F(Samples, ACopyMadeWithAnotherInterpolationAgreesWithItself) {
    const Report first =
        report_of(quickly + Words{"--input", sample("clumps-periodic-single"), "-i", "quad",
                                  "--write-snapshot", path("new.h5")});
    EXPECT_TRUE(first.passed());
    EXPECT_FALSE(first.results.at(0).expected_error.has_value());
    const Report second = report_of(quickly + Words{"--input", path("new.h5")});
    EXPECT_EQ(second.results.at(0).expected_error, 0.0);
}

TEST_F(Samples, TheOtherPrecisionIsHeldToTheBoundOfSingle) {
    for (const auto& [name, precision] : {std::pair{"plummer-particles-single", "double"},
                                          std::pair{"clumps-periodic-quad-double", "single"}}) {
        const Report report =
            report_of(quickly + Words{"--input", sample(name), "--precision", precision});
        EXPECT_TRUE(report.passed()) << name;
        EXPECT_GT(report.results.at(0).expected_error, 1e-8) << name;
    }
}

}  // namespace
}  // namespace poisson_gravity::app
