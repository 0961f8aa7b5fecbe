// The built-in hierarchy, and the checks and the report of a hierarchy's run.
#include "problems/nested.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "program/cli/text.hpp"
#include "program/hierarchy/checks.hpp"
#include "program/hierarchy/tables.hpp"
#include "support/program/run.hpp"

namespace poisson_gravity::app {
namespace {

using Nested = InEmptyFolder;

const Words small_nested{"--problem", "nested", "--root-size", "32", "--levels", "2"};

double extra(const Fields& fields, const std::string& key) {
    for (const auto& [name, value] : fields)
        if (name == key) return std::get<double>(value);
    return NAN;
}

TEST_F(Nested, EveryLevelIsProperlyNestedAndAboutAsLargeAsTheRoot) {
    for (const auto& [root_cells, side] :
         {std::pair{32, 8}, {40, 8}, {48, 8}, {56, 8}, {64, 8}, {128, 8}, {80, 16}, {96, 32}}) {
        const NestedSize size{root_cells, 15, side};
        const Hierarchy hierarchy = nested_problem(size).hierarchy;
        EXPECT_NO_THROW(validate(hierarchy));
        EXPECT_LE(hierarchy.patches(), size.most_patches());
        ASSERT_EQ(hierarchy.levels.size(), 16);
        for (const auto& level : hierarchy.levels)
            EXPECT_GE(2 * level.size(), hierarchy.levels[0].size()) << root_cells;
    }
}

TEST_F(Nested, EveryPatchSizeGivesTheSameCellsOnEachLevel) {
    for (const int root_cells : {128, 256})
        for (const int side : patch_sides) {
            const Hierarchy hierarchy = nested_problem({root_cells, 4, side}).hierarchy;
            for (const auto& level : hierarchy.levels)
                EXPECT_EQ(level.size() * cubed(side), cubed(root_cells)) << side;
        }
}

TEST_F(Nested, TheSmallestBoxesAndTheDeepestLevelsPassInDoublePrecision) {
    for (const char* root_cells : {"16", "24"}) {
        const Words deepest{"--problem", "nested",   "--root-size", root_cells,  "--levels",
                            "30",        "--scheme", "direct",      "--backend", "cpu"};
        const Outcome outcome = run_once(deepest + Words{"--precision", "double"});
        EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
        const Outcome in_single = run_once(deepest);
        EXPECT_EQ(in_single.exit_code, 1);
        EXPECT_TRUE(says(in_single, "need --precision double"));
    }
}

TEST_F(Nested, TheAccelerationsErrorFallsAsTheSquareOfTheCellSize) {
    const auto finest_error = [](const char* root_cells) {
        const Report report =
            report_of({"--problem", "nested", "--root-size", root_cells, "--levels", "1",
                       "--scheme", "direct", "--backend", "cpu"});
        EXPECT_TRUE(report.passed());
        return report.results.at(0).levels.at(1).analytic_acceleration_error.value_or(NAN);
    };
    EXPECT_NEAR(std::log(finest_error("64") / finest_error("96")) / std::log(1.5), 2, 0.4);
}

TEST_F(Nested, TheJsonReportAndTheDumpHoldEveryLevel) {
    const Outcome outcome =
        run_once(small_nested + Words{"--backend", "cpu", "--scheme", "mg,direct", "--json",
                                      path("report.json"), "--output", path("dump.h5")});
    ASSERT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
    const auto json = nlohmann::json::parse(read_text(path("report.json")));
    EXPECT_EQ(json["passed"], true);
    ASSERT_EQ(json["results"].size(), 2);
    const auto& result = json["results"][0];
    EXPECT_EQ(result["scheme"], "mg");
    EXPECT_EQ(result["patches"], 192);
    ASSERT_EQ(result["levels"].size(), 3);

    const auto potential = read_dataset(path("dump.h5"), "/results/mg/cpu/potential");
    const auto analytic = read_dataset(path("dump.h5"), "/analytic/potential");
    for (std::size_t level = 0; level < 3; ++level) {
        double most = 0;
        for (std::size_t cell = level * 64 * 512; cell < (level + 1) * 64 * 512; ++cell)
            most = std::max(most, std::abs(potential.at(cell) / analytic.at(cell) - 1));
        const auto& reported = result["levels"][level];
        EXPECT_NEAR(reported["analytic_max_error"], most, 1e-6);
        EXPECT_EQ(reported["patches"], 64);
        EXPECT_GT(reported["compute_ns_per_patch"], 0);
        EXPECT_TRUE(reported.at("expected_error").is_null());
    }
    EXPECT_EQ(read_dataset(path("dump.h5"), "/results/direct/cpu/acceleration").size(),
              3 * potential.size());
    EXPECT_EQ(read_dataset(path("dump.h5"), "/hierarchy/level").back(), 2);
}

TEST_F(Nested, ALooseToleranceIsCaughtByComparisonWithDirect) {
    const Outcome outcome =
        run_once(small_nested + Words{"--backend", "cpu", "--scheme", "mg,direct", "-e", "0.1",
                                      "-b", "1", "-a", "0"});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_TRUE(contains(outcome.out, "mg on the CPU: the difference from direct"));
    EXPECT_TRUE(contains(outcome.out, "a loose -e"));
}

TEST_F(Nested, TheChecksCatchOneWrongCellAndOneNan) {
    const Hierarchy hierarchy = nested_problem({32, 2}).hierarchy;
    const auto analytic = [&hierarchy] {
        Solution<float> solution(solution_shape(Share(hierarchy)));
        fill_nested_potential(hierarchy, solution.potential.span());
        std::fill_n(solution.acceleration.data(), solution.acceleration.size(), 0.0F);
        return solution;
    };
    const Solution<float> right = analytic();
    const auto failures = [&](const Solution<float>& solution) {
        Result result;
        check_levels(result, Check::agreement, "difference",
                     solution_difference(Share(hierarchy), solution, right),
                     agreement_bounds(hierarchy, Precision::float32));
        return result.failed(Check::agreement) ? result.failures.front().text : "";
    };
    EXPECT_EQ(failures(analytic()), "");
    for (const auto field : {&Solution<float>::potential, &Solution<float>::acceleration})
        for (const float error : {0.1F, NAN}) {
            Solution<float> wrong = analytic();
            (wrong.*field).data()[(wrong.*field).size() / 2] += error;
            EXPECT_TRUE(contains(failures(wrong), "on level 1"));
            EXPECT_EQ(is_finite(wrong), !std::isnan(error));
        }
}

TEST_F(Nested, TheWidestTablesFitTheScreenAndHoldTheRatios) {
    Report report;
    report.cells_per_patch = 512;
    report.machine.limits = Bandwidth{.upload = 192 * 2048 / 4e-3};
    const auto add_result = [&](Backend backend, double level_seconds, double total_seconds) {
        Result& result = report.results.emplace_back();
        result.backend = backend;
        result.patches = 192;
        result.levels.assign(3,
                             {{1e-3, 1e-3, 1e-3, {}}, 64, {level_seconds, 0.25, 5}, 123.4, 1e-3});
        result.compute = {3 * level_seconds, 0.25, 5};
        result.total = {total_seconds, 0.25, 5};
    };
    add_result(Backend::cpu, 1.6, 4.2);
    add_result(Backend::gpu, 1.28e-3, 6e-3);
    const std::string text = hierarchy_tables({Scheme::direct}, Precision::float32, report);
    for (const std::string& figure : {format_ratio(1250), format_ratio(700), format_ratio(1.5),
                                      format_seconds(20e-6), format_seconds(4e-3)})
        EXPECT_TRUE(contains(text, figure));
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        std::erase(line, '\xc2');  // the first of the two bytes of a plus-minus sign
        EXPECT_LE(line.size(), screen_width) << text;
    }
}

TEST_F(Nested, TheGpuAgreesWithTheCpuAndReportsItsTransfers) {
    NEED_GPU();
    const Report report = report_of(small_nested + Words{"--backend", "both", "-p", "1"});
    EXPECT_EQ(report.failures, std::vector<std::string>());
    const Result* gpu = report.find(Scheme::direct, Backend::gpu);
    ASSERT_NE(gpu, nullptr);
    EXPECT_LE(gpu->cpu_difference.value_or(NAN), 1e-5);
    EXPECT_GT(extra(gpu->extra, "density_upload_ns_per_patch"), 0);
    EXPECT_GT(extra(gpu->extra, "device_bytes_per_patch"), 2 * 512 * sizeof(float));
    for (const LevelResult& level : gpu->levels) EXPECT_GT(level.compute.median, 0);
}

TEST_F(Nested, AHierarchyThatCannotFitOnTheGpuSaysWhatItNeeds) {
    NEED_GPU();
    const Outcome outcome =
        run_once({"--problem", "nested", "--backend", "gpu", "--gpu-memory", "8"});
    EXPECT_EQ(outcome.exit_code, 3);
    EXPECT_TRUE(contains(outcome.err, "needs"));
}

}  // namespace
}  // namespace poisson_gravity::app
