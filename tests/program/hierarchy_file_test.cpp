// Hierarchy files as users write them, and dumps as input.
#include <numbers>

#include "hierarchy_draft.hpp"
#include "support/program/on_backend.hpp"

namespace poisson_gravity::app {
namespace {

using Point = HierarchyDraft::Point;

class HierarchyFiles : public ProgramOnBackend {
protected:
    Outcome solve_draft(const Words& more = {}) const {
        draft.write("in.h5");
        return solve(Words{"--input", "in.h5"} + more);
    }

    std::vector<double> potential(const Words& more = {}) const {
        EXPECT_TRUE(passes(solve_draft(more)));
        return result("potential");
    }

    void add_particles() {
        draft.add_particle(0.5, {0.01, 2.99, 4});    // in a corner of the box
        draft.add_particle(0.25, {0.49, 0.8, 0.9});  // beside level 1
        draft.add_particle(2, {0.76, 0.99, 0.875});  // at an edge of level 2
    }

    void expect_every_item_to_reach_the_equation();

    HierarchyDraft draft;
};

// The composite equation is exact for a quadratic, if each level's refined region is a box.
double quadratic(const Point& at) {
    const auto [x, y, z] = at;
    return x * x + 2 * y * y - z * z / 2 + x * y + 3 * z;
}
Point quadratics_pull(const Point& at) {
    const auto [x, y, z] = at;
    return {-2 * x - y, -4 * y - x, z - 3};
}
constexpr double quadratics_laplacian = 5;

void HierarchyFiles::expect_every_item_to_reach_the_equation() {
    draft.hold_faces(quadratic);
    draft.numbers.insert(
        {{"gravitational_constant", 0.7}, {"scale_factor", 0.25}, {"background_density", 3}});
    draft.density().assign(draft.density().size(),
                           3 + quadratics_laplacian / (4 * std::numbers::pi * 0.7 * 0.25));
    const Point tracer{1.2, 2.1, 3.3};
    draft.add_particle(0, tracer);

    const std::vector<double> phi = potential();
    const std::vector<double> acceleration = result("acceleration");
    const double bound = 1e-9 * quadratic({2, 3, 3});  // the accuracy, times the largest potential
    const double pull_bound = 2 * bound / (draft.root_cell_size / 4);
    for (const std::size_t patch : {4, 23, 31, 32})  // these have no covered cells
        for (std::size_t cell = 0; cell < draft.patch_cells(); ++cell) {
            const Point centre = draft.cell_centre(patch, cell);
            ASSERT_NEAR(phi[patch * draft.patch_cells() + cell], quadratic(centre), bound) << patch;
            for (int axis = 0; axis < 3; ++axis)
                ASSERT_NEAR(acceleration[(3 * patch + axis) * draft.patch_cells() + cell],
                            quadratics_pull(centre)[axis], pull_bound);
        }
    for (int axis = 0; axis < 3; ++axis)
        EXPECT_NEAR(result("particle_acceleration").at(axis), quadratics_pull(tracer)[axis],
                    pull_bound);
    // Linear interpolation is off by at most h^2/8 times each second derivative.
    EXPECT_NEAR(result("particle_potential").at(0), quadratic(tracer),
                std::pow(draft.root_cell_size, 2) / 8 * (2 + 4 + 1));
}

TEST_P(HierarchyFiles, EveryItemReachesTheEquationAtEveryPatchSize) {
    for (const int side : patch_sides) {
        SCOPED_TRACE(side);
        draft = HierarchyDraft(/*with_lone_patch=*/true, side);
        expect_every_item_to_reach_the_equation();
        EXPECT_EQ(report().number("/settings/patch_size"), side);
    }
}

TEST_P(HierarchyFiles, OrdinaryVariantsGiveTheSameBits) {
    draft.texts["gravity_faces"] = "periodic periodic mirror open open open";
    add_particles();
    const std::vector<double> plain = potential();

    draft.texts = {{"gravity_faces", " Periodic,PERIODIC, mirror\topen , open open\n"},
                   {"deposit", "CIC"},
                   {"author", "someone"}};
    draft.numbers.insert({{"format_version", 1}, {"gravitational_constant", 1}});
    draft.number_type = H5T_IEEE_F32BE;
    draft.attribute_shape = {1};
    draft.fixed_length = draft.compressed = true;
    draft.user_block = 512;
    draft.datasets["hierarchy/density"].type = H5T_IEEE_F64BE;
    draft.datasets["hierarchy/level"].type = H5T_STD_U8LE;
    draft.datasets["hierarchy/corner"].type = H5T_STD_I16BE;
    draft.datasets["particles/mass"].type = H5T_IEEE_F32LE;
    draft.datasets["particles/velocity"] = draft.datasets["particles/position"];
    draft.datasets["density"] = draft.datasets["hierarchy/density"];
    EXPECT_TRUE(potential() == plain);
}

TEST_P(HierarchyFiles, TheFacesMayBeAListOfStrings) {
    draft.texts["gravity_faces"] = "periodic periodic mirror open open open";
    const std::vector<double> plain = potential();
    draft.texts.clear();
    const std::array variable{"periodic", "periodic", "mirror", "open", "open", "open"};
    const char* fixed = "periodicperiodicmirror  open    open    open    ";
    for (const std::size_t length : {H5T_VARIABLE, std::size_t{8}}) {
        draft.write("in.h5");
        {
            const hsize_t count = variable.size();
            const hdf5::Handle file(H5Fopen("in.h5", H5F_ACC_RDWR, H5P_DEFAULT));
            const hdf5::Handle space(H5Screate_simple(1, &count, nullptr));
            const hdf5::Handle type(H5Tcopy(H5T_C_S1));
            H5Tset_size(type.get(), length);
            const hdf5::Handle faces(H5Acreate2(file.get(), "gravity_faces", type.get(),
                                                space.get(), H5P_DEFAULT, H5P_DEFAULT));
            H5Awrite(faces.get(), type.get(),
                     length == H5T_VARIABLE ? static_cast<const void*>(variable.data()) : fixed);
        }
        ASSERT_TRUE(passes(solve({"--input", "in.h5"})));
        EXPECT_TRUE(result("potential") == plain);
    }
}

TEST_P(HierarchyFiles, TheDensitysTypeIsTheDefaultPrecision) {
    const std::vector<double> in_double = potential();
    draft.datasets["hierarchy/density"].type = H5T_IEEE_F32LE;
    EXPECT_TRUE(potential({"--precision", "double"}) == in_double);
    ASSERT_TRUE(passes(solve_draft()));
    EXPECT_EQ(report().text("/settings/precision"), "single");
}

TEST_P(HierarchyFiles, ResultsComeInTheFilesOrderOfPatches) {
    const std::vector<double> plain = potential();
    draft.reverse_patches();
    EXPECT_TRUE(potential() == HierarchyDraft::reversed_rows(plain, draft.levels().size()));
    EXPECT_EQ(read_dataset("dump.h5", "/hierarchy/corner"), draft.corners());
}

TEST_P(HierarchyFiles, TheFlagOverridesTheFilesFaces) {
    draft.texts["gravity_faces"] = "mirror";
    const std::vector<double> mirrored = potential();
    draft.texts["gravity_faces"] = "open";
    draft.datasets["expected/potential"] = draft.datasets["hierarchy/density"];
    const Outcome outcome = solve_draft({"--faces", "mirror"});
    ASSERT_TRUE(passes(outcome));
    EXPECT_TRUE(says(outcome, "for other faces"));
    EXPECT_TRUE(result("potential") == mirrored);
}

TEST_P(HierarchyFiles, ADumpSolvesAgainToTheSameBits) {
    for (const char* deposit : {"ngp", "cic", "tsc"})
        for (const char* precision : {"single", "double"}) {
            draft = HierarchyDraft();
            draft.hold_faces(quadratic);
            draft.texts["gravity_faces"] = "periodic periodic mirror dirichlet dirichlet mirror";
            draft.texts["deposit"] = deposit;
            draft.numbers.insert({{"gravitational_constant", 0.7},
                                  {"scale_factor", 0.3},
                                  {"background_density", 0.1}});
            add_particles();
            draft.reverse_patches();
            const Outcome outcome = solve_draft({"--precision", precision});
            ASSERT_TRUE(passes(outcome));
            EXPECT_TRUE(says(outcome, "/faces/y_low is not used"));
            EXPECT_EQ(report().text("/settings/deposit"), deposit);
            expect_dump_to_repeat(
                {"potential", "acceleration", "particle_potential", "particle_acceleration"});
        }
}

TEST_P(HierarchyFiles, ADumpOfLargePatchesSolvesAgainByEitherMethod) {
    for (const auto& [side, scheme] : {std::pair{16, "composite"}, {32, "direct"}}) {
        draft = HierarchyDraft(/*with_lone_patch=*/false, side);
        draft.texts["gravity_faces"] = "periodic";
        add_particles();
        draft.reverse_patches();
        ASSERT_TRUE(passes(solve_draft(
            {"--scheme", scheme, "--precision", "single", "--patch-size", std::to_string(side)})));
        expect_dump_to_repeat({"potential", "acceleration", "particle_acceleration"}, scheme);
    }
}

TEST_P(HierarchyFiles, OneWrongExpectedValueFails) {
    draft.texts["discretisation"] = "polished";
    draft.datasets["expected/potential"] = {draft.datasets["hierarchy/density"].shape, potential()};
    ASSERT_TRUE(passes(solve_draft()));
    EXPECT_EQ(report().number("/results/0/expected_error"), 0);
    draft.datasets["expected/potential"].values.back() *= 1 + 1e-8;
    const Outcome outcome = solve_draft();
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_TRUE(says(outcome, "stored potential on level 2"));
}

TEST_P(HierarchyFiles, TheDiscretisationComesFromTheFlagOrTheFileAndIsRecorded) {
    ASSERT_TRUE(passes(solve_draft()));
    EXPECT_EQ(report().text("/settings/discretisation"), "polished");
    EXPECT_GT(report().number("/results/0/polished_leaves"), 0);
    draft.add_patch_at(1, {1, 3, 1});  // at its concave edges, the potentials differ
    const std::vector<double> of_amrex = potential({"--discretisation", "AMReX"});
    EXPECT_EQ(report().text("/settings/discretisation"), "amrex");
    EXPECT_EQ(report().number("/results/0/polished_leaves"), 0);
    expect_dump_to_repeat({"potential", "acceleration"});

    draft.texts["discretisation"] = "amrex";
    EXPECT_TRUE(potential() == of_amrex);
    EXPECT_FALSE(potential({"--discretisation", "polished"}) == of_amrex);
    EXPECT_TRUE(is_refused(solve_draft({"--discretisation", "mlmg"}), 2, {"polished", "amrex"}));
    EXPECT_TRUE(is_refused(solve({"--discretisation", "amrex"}), 2, {"needs a hierarchy"}));
    draft.texts["discretisation"] = "mlmg";
    EXPECT_TRUE(is_refused(solve_draft(), 2, {"discretisation", "polished"}));
    draft.texts = {{"gravity_faces", "open"}, {"discretization", "amrex"}};
    EXPECT_TRUE(is_refused(solve_draft(), 2, {"discretisation"}));
}

TEST_P(HierarchyFiles, AnExpectedPotentialWithoutADiscretisationIsAmrexs) {
    draft.add_patch_at(1, {1, 3, 1});
    draft.datasets["expected/potential"] = {draft.datasets["hierarchy/density"].shape,
                                            potential({"--discretisation", "amrex"})};
    ASSERT_TRUE(passes(solve_draft()));
    EXPECT_EQ(report().number("/results/0/expected_error"), 0);
    draft.datasets["expected/potential"].values.back() *= 1 + 1e-8;
    EXPECT_EQ(solve_draft().exit_code, 1);
    const Outcome outcome = solve_draft({"--discretisation", "polished"});
    EXPECT_TRUE(passes(outcome));
    EXPECT_TRUE(says(outcome, "is for --discretisation amrex"));
}

TEST_P(HierarchyFiles, AnEarlierPotentialThatCannotBeMetIsExplained) {
    const auto expect_reason = [this](const char* reason) {
        draft.datasets["expected/potential"] = draft.datasets["hierarchy/density"];
        const Outcome outcome = solve_draft();
        ASSERT_TRUE(passes(outcome));
        EXPECT_TRUE(says(outcome, reason));
        EXPECT_GT(report().number("/results/0/expected_error"), 0);
        expect_dump_to_repeat({"potential"});
        draft.texts["discretisation"] = "amrex";
        EXPECT_EQ(solve_draft().exit_code, 1);
    };
    draft.add_patch_at(1, {0, 1, 1});
    expect_reason("margins beyond open faces");
    draft = HierarchyDraft();
    draft.texts["gravity_faces"] = "periodic";
    draft.add_particle(0.25, {0.49, 0.8, 0.9});
    expect_reason("1 of the particles");
}

TEST_P(HierarchyFiles, AReleasedDumpNeedsFacesAndItsPotentialIsNotCompared) {
    const std::vector<double> plain = potential({"--discretisation", "amrex"});
    draft.texts = {{"interpolation", "cquad"}};
    draft.numbers.insert({{"format_version", 1}, {"gradient_points", 3}});
    for (const char* name : {"expected/potential", "results/direct/cpu/potential"})
        draft.datasets[name] = draft.datasets["hierarchy/density"];
    EXPECT_TRUE(is_refused(solve_draft(), 2, {"in.h5", "gravity_faces", "--faces"}));
    EXPECT_TRUE(potential({"--faces", "open"}) == plain);
    EXPECT_TRUE(report().is_null("/results/0/expected_error"));
}

TEST_P(HierarchyFiles, ADensityThatIsNotFiniteIsNamedUnlessItIsCovered) {
    const std::vector<double> plain = potential();
    draft.density()[draft.patch_cells() - 1] = NAN;  // under level 1
    EXPECT_TRUE(potential() == plain);
    draft.density().back() = NAN;
    draft.reverse_patches();
    const Outcome outcome = solve_draft();
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_TRUE(says(outcome, "not finite in patch 0 (level 2, at cell (24, 24, 24))"));
}

TEST_P(HierarchyFiles, BothMethodsSolveTheSameSource) {
    draft = HierarchyDraft(/*with_lone_patch=*/false);
    draft.texts["gravity_faces"] = "periodic";
    for (std::size_t at = 0; at < draft.density().size(); ++at)
        draft.density()[at] =
            3 + std::sin(std::numbers::pi * draft.cell_centre(at / 512, at % 512)[2] / 2);
    draft.density()[draft.patch_cells() - 1] = 1e6;  // covered
    ASSERT_TRUE(passes(solve_draft({"--scheme", "direct,composite"})));
    // Both are of second order, and (k h)^2 is 0.04.
    EXPECT_LT(report().number("/results/0/force_difference/max"), 0.04);
    expect_dump_to_repeat({"potential", "acceleration"}, "direct");
}

// Uniform gas in a periodic box has no potential.
TEST_P(HierarchyFiles, WithGasFacesThePatchMethodStillSolvesTheLeaves) {
    draft = HierarchyDraft(/*with_lone_patch=*/false);
    draft.texts = {{"gravity_faces", "periodic"}, {"gas_faces", "periodic"}};
    const std::vector<double> none(draft.density().size());
    std::ranges::fill(draft.density(), 3);
    draft.numbers["background_density"] = 1;
    ASSERT_TRUE(passes(solve_draft({"--scheme", "direct"})));
    EXPECT_TRUE(result("potential", "direct") == none);
    draft.numbers["background_density"] = 3;
    draft.density()[draft.patch_cells() - 1] = 0;  // covered
    ASSERT_TRUE(passes(solve_draft({"--scheme", "direct"})));
    EXPECT_TRUE(result("potential", "direct") == none);
}

// A dump that does not name its source has the patch method's results, or its potential.
TEST_P(HierarchyFiles, CoveredCellsCountWithGamersSourceAndInItsDumps) {
    draft = HierarchyDraft(/*with_lone_patch=*/false);
    draft.texts = {{"gravity_faces", "periodic"}, {"gas_faces", "periodic"}};
    std::ranges::fill(draft.density(), 3);
    draft.density()[draft.patch_cells() - 1] = 0;  // covered
    draft.numbers["source_as_in_gamer"] = 1;
    ASSERT_TRUE(passes(solve_draft({"--scheme", "direct"})));
    const std::vector<double> of_gamer = result("potential", "direct");
    EXPECT_GT(std::ranges::max(of_gamer), 0);
    expect_dump_to_repeat({"potential"}, "direct");

    draft.numbers.erase("source_as_in_gamer");
    draft.datasets["results/direct/cpu/iterations"] = {{1}, {0}};
    ASSERT_TRUE(passes(solve_draft({"--scheme", "direct"})));
    EXPECT_TRUE(result("potential", "direct") == of_gamer);
}

// Level 2 touches the low faces, and level 1 does not go on beyond them.
TEST_P(HierarchyFiles, OnlyTheMethodThatRunsSetsTheRulesOfNesting) {
    draft.datasets = {{"hierarchy/root_cells", {{3}, {16, 16, 16}}}};
    draft.texts = {{"gravity_faces", "periodic"}, {"gas_faces", "outflow"}};
    for (int level = 0; level < 3; ++level)
        for (int patch = 0; patch < 8; ++patch)
            draft.add_patch(level, {patch % 2 * 8, patch / 2 % 2 * 8, patch / 4 * 8});
    EXPECT_TRUE(passes(solve_draft({"--scheme", "direct,sor"})));
    EXPECT_TRUE(passes(solve_draft()));
    draft.add_patch(3, {32, 32, 32});
    EXPECT_TRUE(is_refused(solve_draft({"--scheme", "direct"}), 2, {"no parent"}));
}

// AMReX's potential, compared here in every cell, so that it also checks the program's figure.
TEST_P(HierarchyFiles, TheSamplesMatchAmrex) {
    NEED_SAMPLES();
    for (const std::string name :
         {"periodic", "mixed-faces", "dirichlet-weak-nesting", "mirror-patch16"})
        for (const auto& [precision, bound] : {std::pair{"double", 1e-9}, {"single", 1e-5}}) {
            SCOPED_TRACE(name + " in " + precision);
            const std::string file = sample_path("hierarchies/" + name + ".h5");
            ASSERT_TRUE(passes(solve({"--input", file, "--precision", precision})));
            const std::vector<double> expected = read_dataset(file, "/expected/potential");
            const std::vector<double> phi = result("potential");
            const auto [least, most] = std::minmax_element(expected.begin(), expected.end());
            for (std::size_t cell = 0; cell < expected.size(); ++cell)
                ASSERT_NEAR(phi.at(cell), expected[cell], bound * std::max(-*least, *most));
            EXPECT_GT(report().number("/results/0/expected_error"), 0);
            EXPECT_LE(report().number("/results/0/expected_error"), bound);
        }
}

INSTANTIATE_TEST_SUITE_P(, HierarchyFiles, test::both_backends, test::backend_name);

class BadHierarchyFile : public InEmptyFolder {
protected:
    // Starts afresh afterwards.
    void expect_refused(const Words& causes, const Words& more = {}) {
        draft.write("in.h5");
        EXPECT_TRUE(is_refused(run_on_cpu(Words{"--input", "in.h5"} + more), 2, causes));
        draft = HierarchyDraft();
    }

    HierarchyDraft draft;
};

TEST_F(BadHierarchyFile, AMeshIsRefusedWithTheLevelThePatchAndTheRule) {
    const std::vector<std::pair<Corner, std::string>> faults{
        {{64, 24, 24}, "patch 1 of level 2, at cell (64, 24, 24), lies outside the domain"},
        {{24, 28, 24}, "patch 1 of level 2, at cell (24, 28, 24), overlaps patch 0"},
        {{2, 0, 0}, "patch 0 of level 0, at cell (0, 0, 0), has the cell (0, 0, 0), of which"}};
    for (const auto& [corner, rule] : faults) {
        draft.add_patch(2, corner);
        expect_refused({"in.h5", rule});
    }
    draft.datasets["hierarchy/root_cells"].values.back() = 40;
    expect_refused({"in.h5", "root"});
    draft.levels()[5] = -1;
    expect_refused({"/hierarchy/level", "-1 for patch 5"});
    draft.corners()[7] = 0.5;
    expect_refused({"/hierarchy/corner", "0.5 for patch 2", "whole numbers"});
}

TEST_F(BadHierarchyFile, WhatIsMissingOrMisshapenIsNamed) {
    for (const std::string name : {"root_cells", "level", "corner", "density"}) {
        draft.datasets.erase("hierarchy/" + name);
        expect_refused({"in.h5", "/hierarchy/" + name});
    }
    draft.numbers.clear();
    expect_refused({"root_cell_size", "missing"});
    draft.datasets["hierarchy/corner"].shape = {3, 33};
    expect_refused({"/hierarchy/corner", "[33][3]"});
    draft.hold_faces(quadratic);
    draft.datasets["faces/x_low"].shape = {24, 32};
    expect_refused({"/faces/x_low", "[32][24]"});
    draft.hold_faces(quadratic);
    draft.datasets["faces/xlow"] = draft.datasets["faces/x_low"];
    expect_refused({"/faces", "x_low, x_high"});
    draft.add_particle(1, {1, 1, 1});
    draft.datasets["particles/mass"] = {{0}, {}};
    expect_refused({"/particles/position", "[0][3]"});
}

TEST_F(BadHierarchyFile, WhatDisagreesWithThePatchSizeIsNamed) {
    for (const hdf5::Shape& shape :
         {hdf5::Shape{33, 12, 12, 12}, {33, 16, 16, 8}, {33, 4096}, {0, 16, 16, 16}}) {
        draft.datasets["hierarchy/density"] = {shape, {}};
        expect_refused(
            {"in.h5", "/hierarchy/density is " + hdf5::format_shape(shape), "8, 16 or 32"});
    }
    draft.datasets["hierarchy/density"] = {{16, 16, 16, 33}, {}};
    expect_refused({"must be [33][16][16][16]", "Fortran"});
    expect_refused({"--patch-size 16", "must be 8, as in in.h5"}, {"--patch-size", "16"});

    const HierarchyDraft large(/*with_lone_patch=*/true, 16);
    draft = large;
    draft.datasets["hierarchy/root_cells"].values.back() = 72;
    expect_refused({"in.h5", "72 cells along z", "a multiple of 16"}, {"--scheme", "direct"});
    draft = large;
    draft.corners().back() += 8;
    expect_refused({"patch 0 of level 2", "multiple", "of 16"}, {"--scheme", "direct"});
    draft = large;
    draft.datasets["expected/potential"] = {{33, 8, 8, 8}, {}};
    expect_refused({"/expected/potential", "must be [33][16][16][16]"});
}

TEST_F(BadHierarchyFile, ABadSettingIsNamed) {
    for (const char* faces : {"vacuum", "open open", "periodic open open open open open",
                              "open open open open open dirichlet", ""}) {
        draft.texts["gravity_faces"] = faces;
        expect_refused({"in.h5", "gravity_faces"});
        expect_refused({"--faces"}, {"--faces", faces});
    }
    for (const auto& [name, value] : std::map<std::string, double>{{"root_cell_size", 0},
                                                                   {"scale_factor", -1},
                                                                   {"background_density", NAN},
                                                                   {"format_version", 3}}) {
        draft.numbers[name] = value;
        expect_refused({"in.h5", name});
    }
    draft.texts["deposit"] = "pcs";
    expect_refused({"deposit", "tsc"});
    draft.add_particle(1, {1, 3.5, 1});
    expect_refused({"3.5 for particle 0", "in the domain"});
    expect_refused({"--write-snapshot", "hierarchy file"}, {"--write-snapshot", "new.h5"});
}

TEST_F(BadHierarchyFile, ThePatchMethodRefusesWhatOnlyTheCompositeSolveCanDo) {
    expect_refused({"patch 0 of level 2", "--scheme composite"}, {"--scheme", "direct"});
    draft = HierarchyDraft(/*with_lone_patch=*/false);
    draft.texts["gravity_faces"] = "mirror open open open open open";
    expect_refused({"mirror open", "--scheme composite"}, {"--scheme", "composite,sor"});
}

TEST_F(BadHierarchyFile, AFileOfNoKnownKindGetsAListOfTheKinds) {
    draft.datasets = {{"level_0/data", {{1}, {1}}}};
    expect_refused({"in.h5", "batch file", "hierarchy file", "GAMER snapshot"});
}

}  // namespace
}  // namespace poisson_gravity::app
