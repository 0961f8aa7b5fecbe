// Flags, the report, and the files that a run writes.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

#include "program/cli/flags.hpp"
#include "program/cli/text.hpp"
#include "support/program/run.hpp"

namespace poisson_gravity::app {
namespace {

namespace fs = std::filesystem;

using CommandLine = InEmptyFolder;
using Outputs = InEmptyFolder;

const std::string program = "'" PROGRAM_DIR "/PoissonGravity'";

void expect_to_fit_the_screen(const std::string& text) {
    std::istringstream lines(text);
    const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
    for (std::string line; std::getline(lines, line);)
        EXPECT_LE(std::count_if(line.begin(), line.end(), starts_character), 100) << line;
}

TEST_F(CommandLine, BadFlagsAreNamedWithWhatIsAllowed) {
    const std::pair<const char*, Words> cases[] = {
        {"-n 0", {"-n 0", "from 1"}},
        {"-n 12x", {"-n 12x", "whole number"}},
        {"-n 1.5", {"-n 1.5", "whole number"}},
        {"-n -3", {"-n -3", "from 1"}},
        {"-n 99999999999999999999", {"-n 9999", "whole number"}},
        {"-n", {"-n", "needs a value"}},
        {"-s 0", {"-s 0", "from 1 to 1,024"}},
        {"-g -1", {"-g -1", "from 0"}},
        {"-t 5000", {"-t 5000", "4,096"}},
        {"-i 7", {"-i 7", "cquad, quad, 4 or 5"}},
        {"-p 2", {"-p 2", "0 (three points)"}},
        {"-e nan", {"-e nan", "finite"}},
        {"-e inf", {"-e inf", "finite"}},
        {"-m 0", {"-m 0", "from 1"}},
        {"-b 0 -a 0", {"-b 0 -a 0", "at least one"}},
        {"--omega 2.5", {"--omega 2.5", "below 2"}},
        {"--min-iter 9 --max-iter 3", {"--min-iter 9", "--max-iter"}},
        {"--pot-ghost 1 -p 1", {"-p 1", "--pot-ghost 2"}},
        {"-p 1 --gra-ghost 1", {"-p 1", "--gra-ghost 2"}},
        {"--pot-ghost 1 --gra-ghost 2", {"--gra-ghost 2", "at most"}},
        {"--pot-ghost 6", {"--pot-ghost 6", "1 to 5"}},
        {"--patch-size 12", {"--patch-size 12", "8, 16 or 32"}},
        {"--scheme sor,fft", {"--scheme sor,fft", "sor, mg, direct or composite"}},
        {"--kernel fast", {"--kernel fast", "registers"}},
        {"--backend tpu", {"--backend tpu", "both"}},
        {"--precision half", {"--precision half", "single or double"}},
        {"--problem cusp", {"--problem cusp", "power-law"}},
        {"--repeat 0", {"--repeat 0", "from 1"}},
        {"--gpu-memory 0", {"--gpu-memory 0", "megabytes"}},
        {"--cuda-aware 1", {"--cuda-aware 1", "yes, no or auto"}},
        {"--root-size 64", {"--root-size", "--problem nested"}},
        {"--problem nested --root-size 20", {"--root-size 20", "multiple of 8"}},
        {"--problem nested --root-size 40 --patch-size 16", {"--root-size 40", "multiple of 16"}},
        {"--problem nested --patch-size 32 --root-size 32", {"--root-size 32", "from 64"}},
        {"--write-snapshot copy.h5", {"--write-snapshot", "--input"}},
        {"--input a.h5 --problem clumps", {"--input", "--problem"}},
        {"--json=", {"--json", "name of a file"}},
        {"--json -o", {"--json -o", "name of a file", "./"}},
        {"--output --json=r.json", {"--output --json=r.json", "name of a file"}},
        {"--version=3", {"--version", "no value"}},
        {"--fast", {"--fast", "unknown flag"}},
        {"-x", {"-x", "unknown flag"}},
        {"batch.h5", {"batch.h5", "--input"}}};
    for (const auto& [line, parts] : cases)
        EXPECT_TRUE(is_refused(run(words(line)), 2, parts)) << line;
    EXPECT_EQ(files_here(), Words{});
}

TEST_F(CommandLine, FlagsAreReadInEveryUsualSpelling) {
    const Options options = parse_options(words(
        "-n3 -n 16 -SP --scheme=DIRECT,sor,direct -i 5 -e1e-4 -m -1 -b -1 -t -2 --omega 1.5"));
    EXPECT_EQ(options.patch_groups, 16U);
    EXPECT_TRUE(options.performance_test && options.concurrency_test && options.note);
    EXPECT_EQ(options.schemes, (std::vector{Scheme::direct, Scheme::sor}));
    EXPECT_EQ(options.interpolation, Interpolation::quad);
    EXPECT_EQ(options.tolerance, 1e-4);
    EXPECT_EQ(options.sor.omega, 1.5);
    EXPECT_FALSE(options.max_cycles || options.pre_smoothing || options.threads);
    EXPECT_FALSE(parse_options({"-e", "-1"}).tolerance);
    EXPECT_FALSE(parse_options({"-S"}).performance_test);
}

TEST_F(CommandLine, HelpAndManualCoverEveryFlag) {
    const Outcome help = run({"-h"});
    EXPECT_EQ(help.exit_code, 0);
    EXPECT_TRUE(contains(help.out, "Examples"));
    expect_to_fit_the_screen(help.out);
    const std::string manual = read_text(SOURCE_DIR "/docs/usage.md");
    for (const Flag& flag : all_flags()) {
        const std::string name = std::string(flag.name, std::strcspn(flag.name, ","));
        const std::string typed = (name.size() == 1 ? "-" : "--") + name;
        EXPECT_TRUE(contains(help.out, "  " + typed));
        EXPECT_NE(manual.find('`' + typed), std::string::npos) << typed;
    }
    EXPECT_TRUE(contains(run({"--version"}).out, "PoissonGravity "));
    EXPECT_TRUE(
        contains(run({"--list-devices"}).out, why_no_gpu().empty() ? "GPU 0" : "No usable GPU"));
}

TEST_F(CommandLine, TheStandardRunGivesTheKnownAnalyticErrors) {
    const Outcome outcome = run(words("-n 256 -s 4 -g 0 -i 4 --repeat 2 --json report.json"));
    ASSERT_TRUE(passes(outcome));
    expect_to_fit_the_screen(outcome.out);
    EXPECT_TRUE(contains(outcome.out, "2.550e-04  4.567e-02"));
    EXPECT_EQ(files_here(), Words{"report.json"});

    const JsonFile json("report.json");
    const int results = why_no_gpu().empty() ? 6 : 3;
    EXPECT_EQ(json.number("/format_version"), 1);
    EXPECT_TRUE(json.flag("/passed"));
    EXPECT_FALSE(json.has("/results/" + std::to_string(results) + "/scheme"));
    for (int index = 0; index < results; ++index) {
        const std::string result = "/results/" + std::to_string(index);
        EXPECT_EQ(json.number(result + "/patches"), 2048);
        EXPECT_NEAR(json.number(result + "/analytic_mean_error"), 2.550e-4, 1e-7);
        EXPECT_NEAR(json.number(result + "/analytic_max_error"), 4.567e-2, 1e-5);
        EXPECT_GT(json.number(result + "/compute_ns_per_patch"), 0);
        EXPECT_GT(json.number(result + "/total_ns_per_patch"), 0);
        EXPECT_TRUE(json.is_null(result + "/expected_error"));
    }
    EXPECT_TRUE(contains(run_on_cpu("-n 256 -i quad --scheme direct").out, "2.538e-04  4.577e-02"));
}

TEST_F(CommandLine, AMissingGpuIsExplainedAndFailsOnlyIfDemanded) {
    const std::string hidden = "CUDA_VISIBLE_DEVICES= " + program + " -n 1 --repeat 1 ";
    const Outcome fallback = run_in_shell(hidden + "-S --json report.json");
    EXPECT_TRUE(passes(fallback));
    EXPECT_TRUE(contains(fallback.out, "none, so CPU only: "));
    EXPECT_TRUE(contains(fallback.out, "-S was skipped"));
    EXPECT_TRUE(JsonFile("report.json").is_null("/device"));
    EXPECT_TRUE(is_refused(run_in_shell(hidden + "--backend gpu"), 3, {}));
    EXPECT_TRUE(is_refused(run_in_shell(hidden + "--backend both"), 3, {}));
}

TEST_F(CommandLine, MoreThanTheHostHoldsIsRefusedWithTheSize) {
    // A patch takes 33,536 bytes of input and 14,248 of output.
    EXPECT_TRUE(is_refused(run(words("-n 1000000000")), 3, {"-n 1000000000", "382 TB"}));
}

TEST_F(CommandLine, AnIterationLimitFailsAndStillWritesEverything) {
    const Outcome outcome = run_on_cpu(
        "--problem clumps -n 2 --scheme sor,mg --max-iter 2 -m 1 --json report.json --output "
        "dump.h5");
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_TRUE(
        contains(outcome.out,
                 "sor on the CPU: 16 of 16 patches did not converge: patch 0, 1, 2, 3, 4, ..."));
    const JsonFile json("report.json");
    EXPECT_FALSE(json.flag("/passed"));
    EXPECT_EQ(json.number("/results/0/mean_iterations"), 2);
    EXPECT_EQ(json.number("/results/1/unconverged_patches"), 16);
    EXPECT_EQ(read_dataset("dump.h5", "/results/sor/cpu/status"), std::vector<double>(16, 1));
}

TEST_F(CommandLine, AToleranceBelowRoundOffPassesWithOneNotice) {
    const Outcome outcome = run(words("--problem clumps -n 2 -e 1e-30 --repeat 1"));
    EXPECT_TRUE(passes(outcome));
    EXPECT_TRUE(contains(outcome.out, "round-off floor"));
    EXPECT_EQ(outcome.out.find("round-off floor"), outcome.out.rfind("round-off floor"));
    EXPECT_FALSE(contains(run_on_cpu("-n 1 -e 1e-5").out, "round-off floor"));
}

TEST_F(CommandLine, OtherSolverSettingsPass) {
    for (const std::string flags :
         {"-e 1e-2", "-b 0 -a 3", "--omega 1", "--omega 1.95", "--min-iter 80", "--gra-ghost 0",
          "-p 1", "--pot-ghost 1", "-t 3"})
        EXPECT_TRUE(passes(run_on_cpu("--problem clumps -n 2 " + flags))) << flags;
}

TEST_F(Outputs, TheNoteGrowsByABlockForEachScheme) {
    write_text("Note", "earlier\n");
    ASSERT_TRUE(passes(run_on_cpu("-n 1 -P --scheme sor,mg")));
    const std::string note = read_text("Note");
    EXPECT_TRUE(note.starts_with("earlier\n"));
    for (const char* part :
         {"POT_SCHEME          : SOR", "POT_SCHEME          : MG",
          "Average Iteration   : ", "CPU Processing Time : ", "ms/patch/step", "grids/sec"})
        EXPECT_TRUE(contains(note, part));
}

TEST_F(Outputs, TheRadialTableAndProfileFollowThePowerLaw) {
    ASSERT_TRUE(passes(run_on_cpu("-n 1 -o")));
    EXPECT_EQ(files_here(), (Words{"PoissonGravity.h5", "Radial_PotOut_CPU"}));
    const auto radii = read_dataset("PoissonGravity.h5", "/profile/radius");
    const auto computed = read_dataset("PoissonGravity.h5", "/results/direct/cpu/radial_potential");
    ASSERT_EQ(radii.size(), 512U);
    EXPECT_TRUE(std::is_sorted(radii.begin(), radii.end()));

    std::istringstream table(read_text("Radial_PotOut_CPU"));
    table.ignore(1000, '\n');
    for (std::size_t row = 0; row < radii.size(); ++row) {
        double radius = 0, potential = 0, analytic = 0, error = 0;
        ASSERT_TRUE(table >> radius >> potential >> analytic >> error);
        const double exact = 4e-5 * M_PI * std::pow(410, 2.1) * std::pow(radii[row], -0.1) / -0.09;
        EXPECT_NEAR(analytic / exact, 1, 1e-12);
        EXPECT_NEAR(potential / computed[row], 1, 1e-14);
        EXPECT_NEAR(error, std::abs(potential / exact - 1), 1e-12);
        EXPECT_LT(error, 0.05);
    }
}

TEST_F(Outputs, MissingFoldersAreMadeAndLinksAreFollowed) {
    fs::create_symlink("real.json", "link.json");
    ASSERT_TRUE(passes(run_on_cpu("-n 1 --output new/folder/dump.h5 --json link.json")));
    EXPECT_TRUE(fs::exists("new/folder/dump.h5"));
    EXPECT_TRUE(fs::is_symlink("link.json"));
    EXPECT_TRUE(JsonFile("real.json").flag("/passed"));
}

TEST_F(Outputs, AnImpossiblePathIsFoundBeforeTheSolve) {
    write_text("file", "");
    EXPECT_TRUE(is_refused(run_on_cpu("--json file/report.json"), 3, {"file/report.json"}));
    EXPECT_TRUE(is_refused(run_on_cpu("--output ."), 3, {"directory"}));
    EXPECT_TRUE(is_refused(run_on_cpu("--output same --json ./same"), 2, {"overwrite"}));
}

TEST_F(Outputs, TheInputIsNeverOverwritten) {
    ASSERT_TRUE(passes(run_on_cpu("-n 1 -o")));
    const std::string before = read_text("PoissonGravity.h5");
    fs::create_hard_link("PoissonGravity.h5", "twin.h5");
    for (const std::string output : {"-o", "--output twin.h5", "--json ./PoissonGravity.h5"})
        EXPECT_TRUE(
            is_refused(run_on_cpu("--input PoissonGravity.h5 " + output), 2, {"the input"}));
    EXPECT_TRUE(read_text("PoissonGravity.h5") == before);
}

TEST_F(Outputs, AFailedWriteLeavesThePreviousFile) {
    const std::string cramped = "ulimit -f 4; " + program + " -n 1 --backend cpu --repeat 1 ";
    const std::string previous(2000, 'x');
    for (const std::string flag : {"--output kept", "--json kept", "-P"}) {
        const std::string name = flag == "-P" ? "Note" : "kept";
        write_text(name, previous);
        const Outcome outcome = run_in_shell(cramped + flag);
        EXPECT_TRUE(is_refused({outcome.exit_code, "", outcome.err}, 3, {name, "too large"}))
            << flag;
        EXPECT_EQ(read_text(name), previous);
        EXPECT_EQ(files_here(), Words{name});
        fs::remove(name);
    }
}

TEST_F(Outputs, UsersTextStaysText) {
    const std::string name = "café \"{}\" %s $(x)\nPOT_SCHEME : \xff.h5";
    ASSERT_TRUE(passes(run_on_cpu(Words{"-n", "1", "--output", name})));
    ASSERT_TRUE(
        passes(run_on_cpu(Words{"--input", name, "-P", "--scheme", "mg", "--json", "r.json"})));
    EXPECT_TRUE(
        JsonFile("r.json").text("/settings/input").starts_with(name.substr(0, name.size() - 4)));
    const std::string note = read_text("Note");
    EXPECT_TRUE(contains(note, "café \"{}\" %s $(x)\\x0aPOT_SCHEME : \xff.h5"));
    EXPECT_EQ(note.find("\nPOT_SCHEME"), note.rfind("\nPOT_SCHEME"));
    EXPECT_TRUE(is_refused(run(Words{"--input", "no\nsuch"}), 2, {"no\\x0asuch"}));
}

TEST(Statistics, MedianAndSpreadIgnoreAnOutlier) {
    const Timing timing = summarise({1000, 9, 10, 11, 8});
    EXPECT_EQ(timing.median, 10);
    EXPECT_DOUBLE_EQ(timing.spread, 0.1);
    int calls = 0;
    app::Run run;
    const Runs runs = time_runs(
        4, [&] { run.wall = ++calls; }, [&] { return run; });
    EXPECT_EQ(summarise(runs, &app::Run::wall).median, 3.5);  // the first call warms up
    EXPECT_EQ(format_seconds(0.9999e-3), "1.00 ms");
    EXPECT_EQ(format_count(1234567), "1,234,567");
}

TEST_F(WithGpu, TheReportShowsLimitsPhasesAndConcurrency) {
    const Outcome outcome = run(words("-n 64 -P -S -o --repeat 3 --json report.json"));
    ASSERT_TRUE(passes(outcome));
    expect_to_fit_the_screen(outcome.out);
    EXPECT_TRUE(fs::exists("Radial_PotOut_GPU"));
    const JsonFile json("report.json");
    for (const char* key :
         {"/limits/device_gb_per_s", "/limits/upload_gb_per_s", "/limits/download_gb_per_s",
          "/results/1/transfers/upload_ms", "/results/1/transfers/kernel_ms",
          "/results/1/transfers/share_of_plain_copy", "/concurrency/2/together_ms"})
        EXPECT_GT(json.number(key), 0) << key;
    for (const char* key :
         {"GPU Processing Time : ", "Speedup Ratio       : ", "CPU Only  Time      : ",
          "GPU Only  Time      : ", "CPU + GPU Time      : ", "Overlap   Time      : "})
        EXPECT_TRUE(contains(read_text("Note"), key));
}

TEST_F(WithGpu, LittleDeviceMemoryGivesTheSameDump) {
    const std::string common = "--problem clumps -n 33 --backend gpu --repeat 1 ";
    ASSERT_TRUE(passes(run(words(common + "--output whole.h5"))));
    ASSERT_TRUE(
        passes(run(words(common + "--output pieces.h5 --gpu-memory 3 -s 7 --json report.json"))));
    EXPECT_TRUE(read_text("whole.h5") == read_text("pieces.h5"));
    EXPECT_LE(JsonFile("report.json").number("/results/0/device_bytes"), 3e6);
}

TEST_F(WithGpu, TheKernelFlagAppliesToSorAlone) {
    ASSERT_TRUE(
        passes(run(words("-n 2 --kernel global --backend gpu --repeat 1 --json report.json"))));
    const JsonFile json("report.json");
    EXPECT_EQ(json.text("/results/0/kernel"), "global");
    EXPECT_NE(json.text("/results/2/kernel"), "global");
    EXPECT_TRUE(is_refused(run(words("-n 1 -g 999")), 3, {"999"}));
}

}  // namespace
}  // namespace poisson_gravity::app
