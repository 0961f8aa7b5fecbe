// The program's own check of a composite solve catches results that the solver calls converged.
#include "hierarchy_draft.hpp"
#include "program/hierarchy/checks.hpp"

namespace poisson_gravity::app {
namespace {

// A solution, to spoil before it is judged.
template <class Real>
struct Solved {
    explicit Solved(const Words& arguments, std::optional<double> tolerance = std::nullopt)
        : options(parse_options(arguments + Words{"--scheme", "composite", "--precision",
                                                  sizeof(Real) == 4 ? "single" : "double"})),
          input(options),
          leaves(input.problem.hierarchy, input.share),
          density(count_cells(leaves.hierarchy())),
          solution(solution_shape(input.problem, input.share, Scheme::composite)) {
        input.read_density(std::span(density));
        HierarchyConfig config = input.problem.config;
        config.solver.scheme = Scheme::composite;
        config.solver.composite.tolerance = tolerance;
        HierarchyPlan<Real> plan(leaves.hierarchy(), config);
        HierarchyFields<Real> fields = input.problem.fields<Real>();
        fields.density = density.data();
        plan.submit(attach(fields, leaves.hierarchy(), solution));
        plan.wait();
    }

    // A line for each.
    std::string failures() const {
        Result result;
        result.scheme = Scheme::composite;
        result.convergence = Convergence{};
        for (const auto& level : leaves.hierarchy().levels)
            result.levels.emplace_back().patches = level.size();
        HierarchyReferences<Real> references;
        references.density = density;
        references.leaves = &leaves;
        check_solution(options, input, solution, references, result);
        std::string lines;
        for (const FailedCheck& failure : result.failures) lines += failure.text + '\n';
        return lines;
    }

    std::string failures_with(Array<Real>& field, std::size_t at, double error) {
        const Real right = std::exchange(field.data()[at], field.data()[at] + error);
        std::string lines = failures();
        field.data()[at] = right;
        return lines;
    }

    Options options;
    HierarchyInput input;
    Leaves leaves;
    std::vector<Real> density;
    Solution<Real> solution;
};

class Verdict : public InEmptyFolder {
protected:
    static Words file(const std::string& faces, int side = 8) {
        HierarchyDraft draft(/*with_lone_patch=*/true, side);
        draft.add_particle(0.01, {0.5, 0.8, 0.9});
        draft.write("in.h5");
        return {"--input", "in.h5", "--faces", faces};
    }

    // `error` is a few times what the accuracy allows of a potential near 10.
    template <class Real>
    static void expect_single_values_to_be_caught(double error, int side) {
        Solved<Real> solved(file("open", side));
        const std::size_t patch_cells = cubed(side);
        Solution<Real>& solution = solved.solution;
        EXPECT_EQ(solved.failures(), "");
        const std::size_t inner =
            HierarchyDraft::lone_patch * patch_cells + 3 * (1 + side + side * side);
        for (const double planted : {error, double{NAN}}) {
            const std::string lines = solved.failures_with(solution.potential, inner, planted);
            EXPECT_TRUE(contains(lines, "the residual is"));
            EXPECT_TRUE(contains(lines, "patch 32 (level 2"));
        }
        EXPECT_TRUE(contains(solved.failures_with(solution.potential, patch_cells - 1, error),
                             "the mean of its children"));
        EXPECT_TRUE(
            contains(solved.failures_with(solution.acceleration, 3 * inner, 4 * side * error),
                     "the potential's gradient"));
        EXPECT_TRUE(
            contains(solved.failures_with(solution.particle_acceleration, 2, 4 * side * error),
                     "for particle 0"));
        EXPECT_TRUE(contains(solved.failures_with(solution.particle_potential, 0, error),
                             "for particle 0"));
    }
};

TEST_F(Verdict, OneWrongValueOfAnyResultFails) {
    expect_single_values_to_be_caught<double>(3e-8, 8);
    expect_single_values_to_be_caught<float>(1e-3, 8);
    expect_single_values_to_be_caught<float>(1e-3, 16);
}

TEST_F(Verdict, ASolveThatStopsEarlyFails) {
    EXPECT_TRUE(contains(Solved<double>(file("mirror"), 1e-6).failures(), "the residual is"));
}

TEST_F(Verdict, APotentialWithAMeanFailsIfNoFaceFixesIt) {
    Solved<double> solved(file("periodic"));
    EXPECT_EQ(solved.failures(), "");
    for (double& phi : solved.solution.potential.span()) phi += 1e-7;
    EXPECT_TRUE(contains(solved.failures(), "the mean potential"));
}

TEST_F(Verdict, MassThatTheRoundOffOfADeepLevelHidesShowsInTheAverages) {
    Solved<float> solved(words("--problem nested --root-size 32 --levels 8"));
    EXPECT_EQ(solved.failures(), "");
    for (float& density : std::span(solved.density).last(64 * 512)) density *= 1.1F;
    const std::string lines = solved.failures();
    EXPECT_TRUE(contains(lines, "the residual's average"));
    EXPECT_FALSE(contains(lines, "the residual is"));
}

TEST_F(Verdict, ForcesThatAreAFewPercentOffFailNested) {
    Solved<double> solved(words("--problem nested --root-size 64 --levels 2"));
    EXPECT_EQ(solved.failures(), "");
    for (double& acceleration : solved.solution.acceleration.span()) acceleration *= 1.02;
    EXPECT_TRUE(contains(solved.failures(), "the acceleration's analytic error"));
}

}  // namespace
}  // namespace poisson_gravity::app
