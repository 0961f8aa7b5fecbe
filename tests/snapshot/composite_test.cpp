// --scheme composite on snapshots and on the nested problem.
#include <cmath>
#include <numbers>

#include "made_snapshot.hpp"
#include "support/program/on_backend.hpp"

namespace poisson_gravity::app {
namespace {

using Made = MadeSnapshot;

const Words composite{"--scheme", "composite"};
const Words small = words("--problem nested --root-size 32 --levels 2");

class Composite : public ProgramOnBackend {
protected:
    Outcome solve_made(const Words& more = composite) const {
        made.save("in.h5");
        return solve(Words{"--input", "in.h5"} + more);
    }

    Made made;
};

TEST_P(Composite, AComovingSnapshotGivesTheWavesPotential) {
    made.records["Makefile"]["Comoving"] = {1};
    made.records["KeyInfo"]["Time"] = {0.5, 0.5, 0.5};
    ASSERT_TRUE(passes(solve_made()));
    EXPECT_EQ(report().text("/settings/gravity_faces"), "periodic");
    const double k = std::numbers::pi / 2;
    const double amplitude = 4 * std::numbers::pi * Made::newton_g * 0.5 / (k * k);
    const std::vector<double> phi = result("potential");
    // The root alone is off by (k h)^2 / 12, and the refined corner may add as much.
    for (std::size_t cell = 0; cell < phi.size(); ++cell)
        ASSERT_NEAR(phi[cell] / amplitude, -Made::wave(made.cell_centre(cell)[0]),
                    std::pow(k * Made::root_cell_size, 2) / 6);
}

TEST_P(Composite, ASnapshotOfLargePatchesIsSolvedAndWrittenByEitherMethod) {
    const double k = std::numbers::pi / 2;
    const double amplitude = 4 * std::numbers::pi * Made::newton_g / (k * k);
    for (const auto& [side, scheme] : {std::pair{16, "composite"}, {32, "direct"}}) {
        SCOPED_TRACE(scheme);
        made = Made(side);
        ASSERT_TRUE(passes(solve_made({"--scheme", scheme, "--write-snapshot", "new.h5"})));
        const std::vector<double> phi = read_dataset("new.h5", "/GridData/Pote");
        ASSERT_EQ(phi.size(), made.density().size());
        for (std::size_t cell = 0; cell < phi.size(); ++cell)
            ASSERT_NEAR(phi[cell] / amplitude, -Made::wave(made.cell_centre(cell)[0]),
                        std::pow(k * 2 / side, 2) / 6);  // as above
        ASSERT_TRUE(passes(solve({"--input", "new.h5", "--scheme", scheme})));
        EXPECT_EQ(report().number("/results/0/expected_error"), 0);
    }
}

TEST_P(Composite, AParticleAtAMirrorIsPulledByItsImage) {
    made.make_isolated();
    made.density().assign(made.density().size(), 0);
    made.add_particle(3, {0.875, 2.125, 2.125}, 1);
    const auto pull = [this](const Words& faces) {
        EXPECT_TRUE(passes(solve_made(composite + faces)));
        return result("particle_acceleration").at(0);
    };
    const double alone = pull({});
    EXPECT_EQ(report().text("/settings/gravity_faces"), "open");
    // The image lies 7 cells away, and the grid's error is of second order.
    const double of_image = Made::newton_g * 3 / (1.75 * 1.75);
    EXPECT_NEAR(pull({"--faces", "mirror,open,open,open,open,open"}) - alone, -of_image,
                3 * of_image / (7 * 7));
}

TEST_P(Composite, ASnapshotsDumpSolvesAgainToTheSameBitsByEitherMethod) {
    made.make_isolated();
    made.records["Makefile"]["Comoving"] = {1};
    made.records["InputPara"]["Opt__BC_Flu"] = {3, 2, 5, 2, 2, 3};
    made.records["InputPara"]["MinDens"] = {2.5};
    made.records["InputPara"]["GFunc_Coeff0"] = {2.5};
    made.records["InputPara"]["Par_Interp"] = {3};
    made.add_particle(2, {2.01, 3.99, 3}, 1);
    ASSERT_TRUE(passes(solve_made()));
    expect_dump_to_repeat({"potential", "acceleration", "particle_acceleration"});
    ASSERT_TRUE(passes(solve_made({"--scheme", "direct"})));
    expect_dump_to_repeat({"potential", "acceleration", "particle_acceleration"}, "direct");
}

TEST_P(Composite, ItNeedsNoneOfThePatchMethodsSettings) {
    made.records["InputPara"]["Opt__BC_Flu"] = {6, 6, 6, 6, 6, 6};
    made.records["InputPara"]["Opt__Pot_IntScheme"] = {3};
    EXPECT_TRUE(passes(solve_made()));
    EXPECT_TRUE(is_refused(solve_made({}), 2, {"Opt__BC_Flu", "--scheme composite"}));
}

TEST_P(Composite, AWrittenSnapshotIsHeldAgainstTheMethodThatWroteIt) {
    ASSERT_TRUE(passes(solve_made(composite + Words{"--write-snapshot", "new.h5"})));
    const Outcome outcome = solve(words("--input new.h5 --scheme composite,direct"));
    ASSERT_TRUE(passes(outcome));
    EXPECT_EQ(report().number("/results/0/expected_error"), 0);
    EXPECT_GT(report().number("/results/1/expected_error"), 1e-5);
    EXPECT_TRUE(says(outcome, "The stored potential is of the composite method"));
}

TEST_P(Composite, AWrittenSnapshotRecordsItsDiscretisation) {
    for (const char* name : {"polished", "amrex"}) {
        ASSERT_TRUE(passes(
            solve_made(composite + Words{"--discretisation", name, "--write-snapshot", "new.h5"})));
        ASSERT_TRUE(passes(solve(composite + Words{"--input", "new.h5"})));
        EXPECT_EQ(report().text("/settings/discretisation"), name);
        EXPECT_EQ(report().number("/results/0/expected_error"), 0);
    }
}

TEST_P(Composite, ThePatchMethodRefusesOtherFacesOrSaysWhatItDid) {
    made.make_isolated();
    const Words direct{"--scheme", "direct"};
    EXPECT_FALSE(says(solve_made(direct), "The gas's faces"));
    for (const char* faces :
         {"mirror,open,open,open,open,open", "periodic,periodic,periodic,periodic,open,open",
          "dirichlet", "periodic"})
        EXPECT_TRUE(
            is_refused(solve_made(direct + Words{"--faces", faces}), 2, {"--scheme composite"}));
    for (const std::vector<double>& gas :
         {std::vector<double>{3, 2, 2, 2, 2, 2}, {1, 1, 1, 1, 2, 2}}) {
        made.records["InputPara"]["Opt__BC_Flu"] = gas;
        const Outcome outcome = solve_made(direct);
        EXPECT_TRUE(passes(outcome));
        EXPECT_TRUE(says(outcome, "without mirror images or periodic copies"));
    }
}

TEST_P(Composite, GamersSnapshotsPassAndShowTheDifferenceOfTheForces) {
    NEED_SAMPLES();
    for (const std::string name :
         {"clumps-periodic-single", "clumps-periodic-quad-double", "hernquist-isolated-single",
          "mixed-edges-double", "patch16-single", "plummer-particles-single"}) {
        const Outcome outcome = solve(
            {"--input", sample_path("snapshots/" + name + ".h5"), "--scheme", "direct,composite"});
        ASSERT_TRUE(passes(outcome)) << name;
        EXPECT_TRUE(says(outcome, "information and not a failure")) << name;
    }
}

TEST_P(Composite, TheDifferenceOfTheForcesIsThatOfTheDump) {
    ASSERT_TRUE(passes(solve(small + Words{"--scheme", "direct,composite"})));
    const std::vector<double> right = result("acceleration");
    const std::vector<double> by_patches = result("acceleration", "direct");
    double difference = 0;
    double force = 0;
    for (std::size_t at = right.size() / 3 * 2; at < right.size(); ++at) {  // the finest level
        difference += std::pow(by_patches[at] - right[at], 2);
        force += right[at] * right[at];
    }
    EXPECT_NEAR(report().number("/results/0/levels/2/force_difference/rms"),
                std::sqrt(difference / force), 1e-8);
    EXPECT_TRUE(report().is_null("/results/1/force_difference"));
}

TEST_P(Composite, NestedsAccelerationIsOfSecondOrder) {
    const auto finest_error = [](const std::string& root_cells) {
        EXPECT_TRUE(passes(
            solve(composite + words("--problem nested --levels 1 --root-size " + root_cells))));
        return report().number("/results/0/levels/1/analytic_acceleration_error");
    };
    EXPECT_NEAR(std::log2(finest_error("48") / finest_error("96")), 2, 0.2);
}

TEST_P(Composite, NestedPassesWithLargePatches) {
    for (const auto& [side, flags] :
         {std::pair{16, "--root-size 32 --levels 2 --scheme composite,direct,mg,sor"},
          {32, "--root-size 64 --levels 1 --scheme composite"}}) {
        const std::string size = std::to_string(side);
        const Outcome outcome =
            solve(words("--problem nested --patch-size " + size) + words(flags));
        ASSERT_TRUE(passes(outcome));
        EXPECT_TRUE(says(outcome, "patches of " + size + "^3 cells"));
        EXPECT_EQ(report().number("/settings/patch_size"), side);
        EXPECT_GT(report().number("/results/0/regrid_ms"), 0);
        EXPECT_EQ(result("acceleration").size(),
                  3 * cubed(side) * report().number("/results/0/patches"));
    }
}

TEST_P(Composite, TheSmallestBoxAndTheDeepestLevelsPass) {
    for (const std::string levels : {"0", "30"})
        for (const std::string precision : {"single", "double"})
            EXPECT_TRUE(passes(solve(composite + words("--problem nested --root-size 16") +
                                     Words{"--levels", levels, "--precision", precision})));
}

TEST_P(Composite, TheReportsHoldTheCyclesTheResidualAndThePlansTime) {
    const Outcome outcome = solve(small + words("--scheme composite,direct --precision double -P"));
    ASSERT_TRUE(passes(outcome));
    const JsonFile json = report();
    const std::vector<double> by_cycle = result("residual_by_cycle");
    EXPECT_EQ(json.number("/results/0/cycles") + 1, by_cycle.size());
    EXPECT_EQ(json.text("/results/0/status"), "converged");
    EXPECT_LE(json.number("/results/0/residual"), 1e-10);
    // The solver's figure and the program's differ by round-off: 16 epsilon |phi| / (h^2 source).
    EXPECT_NEAR(json.number("/results/0/residual"), by_cycle.back(), 4e-14);
    EXPECT_GT(json.number("/results/0/plan_ms"), 0);
    EXPECT_GT(json.number("/results/1/plan_ms"), 0);
    EXPECT_GT(json.number("/results/0/regrid_ms"), 0);
    EXPECT_GT(json.number("/results/1/regrid_ms"), 0);
    EXPECT_GT(json.number("/results/0/regrid_ms"), 0);
    EXPECT_GT(json.number("/results/1/regrid_ms"), 0);
    EXPECT_TRUE(json.is_null("/results/1/cycles"));
    EXPECT_TRUE(says(outcome, "composite cycles residual"));
    EXPECT_TRUE(contains(read_text("Note"), "POT_SCHEME          : COMPOSITE"));
    EXPECT_TRUE(contains(read_text("Note"), "PU Residual"));
}

TEST_P(Composite, TheFlagsSetTheToleranceAndTheCycleLimit) {
    const Words in_double = small + composite + Words{"--precision", "double"};
    ASSERT_TRUE(passes(solve(in_double + Words{"-e", "1e-3"})));
    EXPECT_LE(report().number("/results/0/residual"), 1e-3);
    EXPECT_GT(report().number("/results/0/residual"), 1e-7);

    const Outcome outcome = solve(in_double + Words{"-m", "2"});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_TRUE(says(outcome, "stopped at the limit (-m) after 2 cycles"));
    EXPECT_TRUE(says(outcome, "(level "));
}

TEST_P(Composite, TheMeshsToleranceTakesFewCyclesForTheSameForce) {
    const Words nested =
        composite + words("--problem nested --root-size 48 --levels 2 --precision double");
    const auto errors = [] {
        std::array<double, 3> found{};
        for (int level = 0; level < 3; ++level)
            found[level] = report().number("/results/0/levels/" + std::to_string(level) +
                                           "/analytic_acceleration_error");
        return found;
    };
    ASSERT_TRUE(passes(solve(nested)));
    const std::array converged = errors();
    const Outcome outcome = solve(nested + words("-e Mesh"));
    ASSERT_TRUE(passes(outcome));
    EXPECT_TRUE(says(outcome, "composite to the mesh's error"));
    EXPECT_LE(report().number("/results/0/cycles"), 3);
    for (int level = 0; level < 3; ++level)
        EXPECT_LT(errors()[level], 1.1 * converged[level]) << level;
    EXPECT_TRUE(
        is_refused(solve(small + words("--scheme mg -e mesh")), 2, {"-e mesh", "composite"}));
}

TEST_P(Composite, NestedTakesParticlesInEachLeaf) {
    // 64 patches on each level, of which 8 are refined.
    const Outcome outcome =
        solve(composite + words("--problem nested --root-size 32 --levels 1 --particles 2"));
    EXPECT_TRUE(passes(outcome));
    EXPECT_TRUE(says(outcome, "122,880 particles"));
    EXPECT_TRUE(is_refused(solve(words("--particles 1")), 2, {"--particles", "nested"}));
}

INSTANTIATE_TEST_SUITE_P(, Composite, test::both_backends, test::backend_name);

using CompositeOnBoth = WithGpu;

TEST_F(CompositeOnBoth, TheGpuAgreesWithTheCpu) {
    const Report report =
        report_of(small + words("--scheme composite,direct --backend both --precision double"));
    EXPECT_EQ(report.failures, std::vector<std::string>());
    const Result* gpu = report.find(Scheme::composite, Backend::gpu);
    ASSERT_NE(gpu, nullptr);
    EXPECT_LE(gpu->cpu_difference.value_or(NAN), 2e-9);  // each is within 1e-9
}

}  // namespace
}  // namespace poisson_gravity::app
