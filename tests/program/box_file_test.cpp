// Hierarchy files of version 2, which hold any mesh of boxes.
#include <numbers>

#include "box_draft.hpp"
#include "hierarchy_draft.hpp"
#include "support/program/on_backend.hpp"

namespace poisson_gravity::app {
namespace {

using Point = BoxDraft::Point;

double dumps_version() { return *hdf5::File::open("dump.h5").number_attribute("format_version"); }

class BoxFiles : public ProgramOnBackend {
protected:
    static Outcome solve_file(const FileDraft& file, const Words& more = {}) {
        file.write("in.h5");
        return solve(Words{"--input", "in.h5"} + more);
    }

    BoxDraft draft;
};

// The equation is exact for a line on any mesh, and so are means and clouds.
TEST_P(BoxFiles, EachValueHasItsPlaceInTheFileAndInSpace) {
    constexpr Point slope{1, -2, 0.5};
    const auto line = [&](const Point& at) {
        return 3 + slope[0] * at[0] + slope[1] * at[1] + slope[2] * at[2];
    };
    HierarchyDraft walls;
    walls.root_cells = {24, 16, 32};
    walls.hold_faces([&](Point at) {
        for (int axis = 0; axis < 3; ++axis) at[axis] += BoxDraft::origin[axis];
        return line(at);
    });
    draft.datasets.merge(walls.datasets);  // the faces; the draft has all the rest
    draft.texts = walls.texts;
    draft.texts["discretisation"] = "polished";
    draft.datasets["hierarchy/density"] = draft.sampled([](const Point&) { return 0; });
    draft.datasets["expected/potential"] = draft.sampled(line);
    draft.add_particles();
    draft.datasets["particles/mass"].values = {0, 0, 0};
    ASSERT_TRUE(passes(solve_file(draft)));

    constexpr double bound = 1e-9 * 6;  // the accuracy, times the largest potential
    const std::vector<double> phi = result("potential"), pull = result("acceleration");
    const std::vector<double>& expected = draft.datasets["expected/potential"].values;
    std::size_t first = 0;
    for (const BoxDraft::Row& row : draft.rows) {
        const std::size_t cells = count_cells(row.box);
        for (std::size_t cell = 0; cell < cells; ++cell) {
            ASSERT_NEAR(phi.at(first + cell), expected[first + cell], bound);
            for (int axis = 0; axis < 3; ++axis)
                ASSERT_NEAR(pull.at(3 * first + axis * cells + cell), -slope[axis],
                            2 * bound / (BoxDraft::width / 8));
        }
        first += cells;
    }
    EXPECT_NEAR(result("particle_potential").at(0), line({0.43, 2.82, 1.19}), bound);

    draft.datasets["expected/potential"].values.front() += 1e-7;
    const Outcome outcome = solve_file(draft);
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_TRUE(says(outcome, "stored potential on level 2"));
}

TEST_P(BoxFiles, ADumpSolvesAgainToTheSameBits) {
    draft.add_particles();
    draft.texts["deposit"] = "tsc";
    for (const auto& [faces, precision] :
         {std::pair{"periodic", "single"}, {"mirror open periodic periodic open open", "double"}}) {
        draft.texts["gravity_faces"] = faces;
        ASSERT_TRUE(passes(solve_file(draft, {"--precision", precision})));
        EXPECT_EQ(dumps_version(), 2);
        EXPECT_EQ(read_dataset("dump.h5", "/hierarchy/end"),
                  draft.datasets["hierarchy/end"].values);
        expect_dump_to_repeat(
            {"potential", "acceleration", "particle_potential", "particle_acceleration"});
    }
}

// A wave along x has the eigenvalue of the second difference.
TEST_P(BoxFiles, EachAxisHasItsOwnWidth) {
    const double k = 2 * std::numbers::pi / (24 * BoxDraft::width);
    const auto wave = [k](const Point& at) { return std::cos(k * at[0]); };
    const double eigenvalue = -std::pow(2 * std::sin(k * BoxDraft::width / 2) / BoxDraft::width, 2);
    draft.rows = {{0, {{0, 0, 0}, {7, 16, 32}}}, {0, {{7, 0, 0}, {24, 16, 32}}}};
    draft.list_boxes();
    draft.texts["gravity_faces"] = "periodic periodic mirror mirror mirror mirror";
    draft.numbers["gravitational_constant"] = eigenvalue / (4 * std::numbers::pi);
    draft.datasets["hierarchy/density"] = draft.datasets["expected/potential"] =
        draft.sampled(wave);
    draft.numbers.erase("root_cell_size");
    draft.vectors["root_cell_size"] = {BoxDraft::width, 0.2, 0.3};
    EXPECT_TRUE(passes(solve_file(draft)));
    EXPECT_LE(report().number("/results/0/expected_error"), 1e-9);

    const auto widths = draft.vectors;
    draft = BoxDraft();
    draft.numbers.erase("root_cell_size");
    draft.vectors = widths;
    draft.add_particles();
    ASSERT_TRUE(passes(solve_file(draft)));
    expect_dump_to_repeat({"potential", "particle_acceleration"});
}

// The finer box reaches the last whole block along y, and the domain's end along x and z.
TEST_P(BoxFiles, ARootMayHaveAnySize) {
    draft.rows = {{0, {{0, 0, 0}, {21, 13, 1}}}, {1, {{38, 18, 0}, {42, 24, 2}}}};
    draft.list_boxes();
    draft.datasets["hierarchy/root_cells"].values = {21, 13, 1};
    draft.datasets["particles/mass"] = {{2}, {0.01, 0.01}};
    draft.datasets["particles/position"] = {{2, 3}, {-0.98, 3.3, 0.53, 1.5, 3.6, 0.6}};
    for (const char* faces : {"periodic", "dirichlet", "open", "mirror"})
        EXPECT_TRUE(passes(solve_file(draft, {"--faces", faces}))) << faces;
}

TEST_P(BoxFiles, EachLevelsScaleFactorAppliesToItsOwnLeaves) {
    draft.datasets["hierarchy/scale_factors"] = {{3}, {0.5, 0.6, 0.7}};
    EXPECT_TRUE(passes(solve_file(draft)));
}

TEST_P(BoxFiles, TheReportSaysWhatWasChecked) {
    draft.add_particles();
    const Outcome outcome = solve_file(draft);
    ASSERT_TRUE(passes(outcome));
    // The root's leaves, level 1 without what level 2 covers, and level 2.
    const int leaves =
        (24 * 16 * 32 - 6 * 6 * 5 - 2 * 3 * 3) + (12 * 12 * 10 - 2 * 6 * 6) + cubed(24);
    EXPECT_TRUE(says(outcome, "Gauss's law in each of the 27,282 leaves"));
    const JsonFile json = report();
    EXPECT_EQ(json.text("/results/0/check"), "gauss_law");
    EXPECT_EQ(json.number("/results/0/leaves"), leaves);
    EXPECT_GT(json.number("/results/0/loosely_checked_leaves"), 0);
    EXPECT_EQ(json.number("/results/0/unchecked_particles"), 1);
    EXPECT_TRUE(json.is_null("/settings/patch_size"));
    EXPECT_GT(json.number("/results/0/regrid_ms"), 0);
}

TEST_P(BoxFiles, BoxesThatArePatchesGiveTheirBitsAndADumpOfVersionOne) {
    HierarchyDraft patches(/*with_lone_patch=*/false);
    const Words both{"--scheme", "composite,direct"};
    ASSERT_TRUE(passes(solve_file(patches, both)));
    const std::string dump = read_text("dump.h5");
    EXPECT_EQ(dumps_version(), 1);
    EXPECT_EQ(report().text("/results/0/check"), "equation");

    patches.numbers["format_version"] = 2;
    patches.datasets["hierarchy/ratios"] = {{}, {2}};
    patches.datasets["hierarchy/end"] = patches.datasets["hierarchy/corner"];
    for (double& end : patches.datasets["hierarchy/end"].values) end += 8;
    patches.datasets["hierarchy/density"].shape = {patches.density().size()};
    ASSERT_TRUE(passes(solve_file(patches, both)));
    EXPECT_TRUE(read_text("dump.h5") == dump);
}

TEST_P(BoxFiles, EqualBoxesNeedNoEnds) {
    draft.rows.clear();
    for (std::int64_t x = 0; x < 24; x += 6)
        draft.rows.push_back({0, {{x, 0, 0}, {x + 6, 16, 32}}});
    draft.list_boxes();
    ASSERT_TRUE(passes(solve_file(draft)));
    const std::vector<double> plain = result("potential");
    draft.datasets.erase("hierarchy/end");
    draft.datasets["hierarchy/density"].shape = {4, 32, 16, 6};
    ASSERT_TRUE(passes(solve_file(draft)));
    EXPECT_TRUE(result("potential") == plain);
    EXPECT_EQ(report().text("/results/0/check"), "equation");
}

TEST_P(BoxFiles, PatchesNeedNeitherAlignmentNorNesting) {
    HierarchyDraft patches;
    patches.add_patch(2, {4, 60, 84});
    ASSERT_TRUE(passes(solve_file(patches)));
    EXPECT_EQ(dumps_version(), 1);
    EXPECT_EQ(report().text("/results/0/check"), "gauss_law");
    expect_dump_to_repeat({"potential", "acceleration"});
}

TEST_P(BoxFiles, VersionOneDoesNotReadAnOrigin) {
    HierarchyDraft patches;
    patches.add_particle(1, {0.5, 0.5, 0.5});
    patches.datasets["hierarchy/origin"] = {{3}, {9, 9, 9}};
    patches.texts["origin"] = "another code";
    const Outcome outcome = solve_file(patches);
    EXPECT_TRUE(passes(outcome));
    EXPECT_TRUE(says(outcome, "/hierarchy/origin is not used"));
}

INSTANTIATE_TEST_SUITE_P(, BoxFiles, test::both_backends, test::backend_name);

class BadBoxFile : public InEmptyFolder {
protected:
    // Starts afresh afterwards.
    void expect_refused(const Words& causes, const Words& more = {}) {
        draft.write("in.h5");
        EXPECT_TRUE(is_refused(run_on_cpu(Words{"--input", "in.h5"} + more), 2, causes));
        draft = BoxDraft();
    }

    std::vector<double>& values(const std::string& name) {
        return draft.datasets["hierarchy/" + name].values;
    }

    BoxDraft draft;
};

TEST_F(BadBoxFile, WhatIsMissingOrMisshapenIsNamed) {
    draft.numbers.erase("format_version");
    expect_refused({"/hierarchy/density", "format_version = 2"});
    draft.datasets.erase("hierarchy/end");
    expect_refused({"/hierarchy/end is missing"});
    for (double& end : values("end")) --end;
    expect_refused({"the boxes have", "27402 values", "the first cell beyond"});
    values("end")[3] = 0;
    expect_refused({"box 1 goes from (0, 0, 0) to (0, 16, 32)", "no cells"});
    draft.datasets["hierarchy/density"] = {{9, 24, 24, 24}, {}};
    expect_refused({"box 1 goes", "[9][24][24][24]"});
    draft.datasets["hierarchy/density"].shape = {2, values("density").size() / 2};
    expect_refused({"/hierarchy/density", "[cells]"});
    draft.datasets["expected/potential"] = {{5}, {}};
    expect_refused({"/expected/potential", "must be [27402]"});
    values("ratios")[1] = 3;
    expect_refused({"/hierarchy/ratios holds 3 for level 1", "2, 4 or 8"});
    draft.numbers.erase("root_cell_size");
    draft.vectors["root_cell_size"] = {1, 1};
    expect_refused({"root_cell_size", "one or three"});
    draft.numbers.erase("root_cell_size");
    draft.vectors["root_cell_size"] = {1, 0, 1};
    expect_refused({"root_cell_size is (1, 0, 1)", "positive"});
    draft.datasets["hierarchy/ratios"] = {{2, 3}, {2, 2, 2, 4, 4, 2}};
    expect_refused({"/hierarchy/ratios is [2][3], and must be [2]"});
    draft.vectors["root_cell_widths"] = {1, 1, 2};
    expect_refused({"root_cell_widths is not read", "root_cell_size"});
    values("origin")[2] = NAN;
    expect_refused({"/hierarchy/origin", "axis 2"});
    draft.add_particles();
    draft.datasets["particles/position"].values[1] = 1;
    expect_refused({"particle 0", "from (-1, 2, 0.5) to (2, 4, 4.5)"});
    expect_refused({"--patch-size", "not patches"}, {"--patch-size", "8"});
}

TEST_F(BadBoxFile, AMisplacedItemIsNamed) {
    for (const auto& [right, wrong] : {std::pair{"end", "hierarchy/ends"},
                                       {"end", "hierarchy/hi"},
                                       {"ratios", "hierarchy/ratio"},
                                       {"ratios", "ref_ratio"},
                                       {"origin", "hierarchy/Origin"},
                                       {"origin", "geometry/prob_lo"}}) {
        const std::string path = std::string("hierarchy/") + right;
        draft.datasets[wrong] = draft.datasets.extract(path).mapped();
        expect_refused({wrong, "must be the dataset '/" + path});
    }
    draft.datasets.erase("hierarchy/ratios");
    draft.numbers["refinement_ratio"] = 4;
    expect_refused({"attribute 'refinement_ratio'", "/hierarchy/ratios"});
}

TEST_F(BadBoxFile, ABadMeshIsRefusedWithTheBoxAndTheRule) {
    const auto expect_with = [&](std::size_t row, int axis, int end, const Words& causes) {
        draft.rows[row].box.end[axis] = end;
        draft.list_boxes();
        expect_refused(causes);
    };
    expect_with(2, 0, 18, {"in.h5", "box 1 of level 1, at cell (17, 6, 4), overlaps box 0"});
    expect_with(1, 1, 17, {"box 0 of level 0", "outside the domain"});
    expect_with(1, 1, 15, {"does not cover the domain", "(0, 15, 0)"});
    expect_with(0, 0, 100, {"cover only a part"});
}

TEST_F(BadBoxFile, ThePatchMethodRefusesBoxesAndRatiosByName) {
    const Words direct{"--scheme", "direct"};
    expect_refused({"ratios of 2", "--scheme composite"}, direct);
    draft.rows.erase(draft.rows.begin());
    draft.list_boxes();
    expect_refused({"only patches", "--scheme composite"}, direct);
}

}  // namespace
}  // namespace poisson_gravity::app
