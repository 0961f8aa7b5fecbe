// The program's own check of a composite solve catches results that the solver calls converged.
#include "box_draft.hpp"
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
          density(count_cells(input.problem.hierarchy)),
          solution(solution_shape(input, Scheme::composite)) {
        input.read_density(std::span(density));
        HierarchyConfig config = input.problem.config;
        config.solver.scheme = Scheme::composite;
        config.solver.composite.tolerance = tolerance;
        HierarchyPlan<Real> plan(input.problem.hierarchy, config);
        HierarchyFields<Real> fields = input.problem.fields<Real>();
        fields.density = density.data();
        std::vector<BoxFields<Real>> views;
        plan.submit(attach(fields, input.share, solution, views));
        plan.wait();
    }

    // A line for each.
    std::string failures() const {
        Result result;
        result.scheme = Scheme::composite;
        result.convergence = Convergence{};
        for (std::size_t level = 0; level < input.leaves->levels(); ++level)
            result.levels.emplace_back().patches = input.share.boxes(level).size();
        HierarchyReferences<Real> references;
        references.density = density;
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

    // In the array of face gradients.
    static std::size_t lower_x_face(const Site& site) {
        const std::size_t row = site.index_in_box() / extent(*site.box, 0);
        return site.box->first_face + site.index_in_box() + row;
    }

    Options options;
    HierarchyInput input;
    std::vector<Real> density;
    Solution<Real> solution;
};

class Verdict : public InEmptyFolder {
protected:
    static Words file(const std::string& faces, int side = 8) {
        HierarchyDraft draft(/*with_lone_patch=*/true, side);
        draft.add_particle(0.01, {1.2, 2.1, 3.5});     // far from any tile
        draft.add_particle(0.01, {0.81, 0.81, 0.81});  // within a block that has one
        draft.add_particle(0.01, {0.5, 0.8, 0.9});     // on the edge of level 1
        draft.write("in.h5");
        return {"--input", "in.h5", "--faces", faces};
    }

    // `error` is a few times what the accuracy allows of a potential near 10.
    template <class Real>
    static void expect_single_values_to_be_caught(double error, int side) {
        Solved<Real> solved(file("dirichlet", side));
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
        const double of_pull = 4 * side * error;
        EXPECT_TRUE(
            contains(solved.failures_with(solution.acceleration, patch_cells * 3 * 23, of_pull),
                     "the acceleration's difference"));
        const Site in_tile =
            *solved.input.leaves->find(2, {3 * side + 3, 3 * side + 3, 3 * side + 3});
        EXPECT_TRUE(contains(solved.failures_with(solution.acceleration, in_tile.index(0), of_pull),
                             "curl"));
        EXPECT_TRUE(contains(solved.failures_with(solution.particle_acceleration, 3, of_pull),
                             "for particle 1"));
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

// A force that is scaled has no curl.
TEST_F(Verdict, APolishThatIsFarOffFails) {
    HierarchyDraft().write("in.h5");
    Solved<double> solved({"--input", "in.h5"});
    EXPECT_EQ(solved.failures(), "");
    for (double& pull : solved.solution.acceleration.span().last(3 * 512)) pull /= 2;
    EXPECT_TRUE(contains(solved.failures(), "the polished acceleration's difference"));
}

TEST_F(Verdict, EachDiscretisationFailsTheOthersCheck) {
    HierarchyDraft draft(/*with_lone_patch=*/false);
    draft.add_patch_at(1, {0, 1, 1});  // makes concave edges, and touches a face
    draft.texts["gravity_faces"] = "mirror";
    draft.write("in.h5");
    for (const auto& [name, other] :
         {std::pair{"polished", Discretisation::amrex}, {"amrex", Discretisation::polished}}) {
        Solved<double> solved({"--input", "in.h5", "--discretisation", name});
        EXPECT_EQ(solved.failures(), "") << name;
        solved.input.problem.config.discretisation = other;
        EXPECT_TRUE(contains(solved.failures(), "the residual is")) << name;
    }
}

TEST_F(Verdict, CloudsAtEdgesAndFacesPassAndAMovedOneFails) {
    for (const char* deposit : {"ngp", "cic", "tsc"})
        for (const char* faces : {"open", "mirror dirichlet periodic periodic dirichlet mirror"})
            for (const char* discretisation : {"polished", "amrex"}) {
                SCOPED_TRACE(std::string(deposit) + ", " + faces + ", " + discretisation);
                HierarchyDraft draft;
                draft.add_patch_at(1, {0, 1, 1});
                draft.texts = {{"gravity_faces", faces},
                               {"deposit", deposit},
                               {"discretisation", discretisation}};
                draft.add_particle(0.1, {1.53, 1, 1});
                draft.add_particle(0.1, {2, 3, 0});
                std::mt19937 engine(1);
                std::uniform_real_distribution<double> near(0, 1.7);
                for (int particle = 0; particle < 300; ++particle)
                    draft.add_particle(0.01, {near(engine), near(engine), near(engine)});
                draft.write("in.h5");
                Solved<double> solved({"--input", "in.h5"});
                EXPECT_EQ(solved.failures(), "");
                solved.input.problem.particle_position[0][0] += 0.1;
                EXPECT_TRUE(contains(solved.failures(), "the residual is"));
            }
}

// The errors are far above round-off, and far below the potential's rise over a cell.
template <class Real>
void expect_wrong_values_in_boxes_to_be_caught(double error) {
    Solved<Real> solved({"--input", "in.h5", "--discretisation", "amrex"});
    Solution<Real>& solution = solved.solution;
    const Leaves& leaves = *solved.input.leaves;
    const auto catches = [&](Array<Real>& field, std::size_t at, double by, const char* what) {
        return contains(solved.failures_with(field, at, by), what);
    };
    ASSERT_EQ(solved.failures(), "");

    const Site plain = *leaves.find(0, {11, 8, 24});  // the first of its box along x
    for (const double planted : {error, double{NAN}}) {
        EXPECT_TRUE(catches(solution.potential, plain.index(), planted, "from the potential's is"));
        EXPECT_TRUE(catches(solution.acceleration, plain.index(1), planted, "the acceleration's"));
    }
    const Site under_added = *leaves.find(0, {13, 6, 5});  // beside level 2
    ASSERT_TRUE(leaves.is_refined(under_added) && !leaves.is_covered(under_added));
    for (const Site& leaf : {plain, under_added})
        for (const char* what : {"the residual is", "the face's other side"})
            EXPECT_TRUE(
                catches(solution.face_gradient, solved.lower_x_face(leaf), 10 * error, what));
    EXPECT_TRUE(catches(solution.potential, under_added.index(), 3, "from the potential's is"));
    EXPECT_TRUE(catches(solution.acceleration, under_added.index(0), 30, "the acceleration's"));
    EXPECT_TRUE(catches(solution.potential, leaves.find(0, {12, 6, 5})->index(), error,
                        "the mean of its children"));
    EXPECT_TRUE(catches(solution.particle_potential, 2, error, "for particle 2"));
    EXPECT_TRUE(catches(solution.particle_potential, 1, NAN, "not finite"));

    solved.density[under_added.index()] += 10 * error;
    EXPECT_TRUE(contains(solved.failures(), "the residual is"));
}

TEST_F(Verdict, OneWrongValueFailsWhereTheSolverAddsCells) {
    BoxDraft draft;
    draft.add_particles();
    draft.write("in.h5");
    expect_wrong_values_in_boxes_to_be_caught<double>(1e-6);
    expect_wrong_values_in_boxes_to_be_caught<float>(3e-3);
}

TEST_F(Verdict, ASolveThatStopsEarlyFails) {
    BoxDraft().write("boxes.h5");
    EXPECT_TRUE(
        contains(Solved<double>({"--input", "boxes.h5"}, 1e-6).failures(), "the residual is"));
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
