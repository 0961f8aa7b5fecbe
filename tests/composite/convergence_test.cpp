// How fast a solve converges, how close it comes, and what it says when it does not.
#include <cmath>
#include <numbers>
#include <random>

#include "detail/passes/composite/verdict.hpp"
#include "support/composite/checks.hpp"

namespace poisson_gravity::test {
namespace {

using std::numbers::pi;

class Converging : public OnBackend {};
INSTANTIATE_TEST_SUITE_P(, Converging, both_backends, backend_name);

TEST_P(Converging, OnRandomMeshes) {
    for (unsigned seed = 0; seed < (runs_big_cases ? 12 : 3); ++seed) {
        std::mt19937 random(seed);
        const std::string fixed = seed % 2 == 0 ? "d" : "o";
        std::array<int, 3> cells{};
        std::string faces;
        for (int& along : cells) {
            along = 8 * int(1 + random() % 4);
            faces += std::array<std::string, 5>{"pp", "mm", "m" + fixed, fixed + "m",
                                                fixed + fixed}[random() % 5];
        }
        SCOPED_TRACE(testing::Message() << "seed " << seed << ", faces " << faces);
        expect_accurate(
            here(composite_scene(ragged(box(cells, faces), 1 + seed % 4, 4 + seed, seed), seed)));
    }
}

// With a cusp, every level adds as much to the potential as the root does.
TEST_P(Converging, FifteenLevelsDeep) {
    for (const std::string faces : {"pppppp", "oooomo"})
        for (const double growth : {1, 4}) {
            SCOPED_TRACE(testing::Message() << faces << ", density growing by " << growth);
            Scene scene = here(composite_scene(ragged(box({16, 16, 16}, faces), 15, 1, 3)));
            const Leaves leaves(scene.hierarchy);
            for (const std::size_t index : leaves.indices())
                scene.density[index] *= std::pow(growth, leaves.cell(index).level);
            expect_accurate(scene);
        }
}

// The root sees no source at all, so its convolution says nothing of the potential's size.
TEST_P(Converging, WithADipoleWithinOneRootCell) {
    Hierarchy mesh = box({32, 32, 32}, "pppppp");
    add_patch(mesh, 1, {32, 32, 32});
    Scene scene = here(composite_scene(mesh));
    const Leaves leaves(scene.hierarchy);
    std::ranges::fill(scene.density, 0);
    scene.density[leaves.find({1, {34, 34, 34}}).value()] = 1;
    scene.density[leaves.find({1, {35, 34, 34}}).value()] = -1;
    expect_accurate(scene);
}

TEST_P(Converging, InThinBoxes) {
    const std::pair<std::array<int, 3>, std::string> boxes[] = {
        {{256, 8, 8}, "pppppp"}, {{8, 256, 8}, "mmdmpp"}, {{8, 8, 256}, "oooooo"},
        {{8, 8, 256}, "ppppoo"}, {{64, 8, 64}, "ddmmdm"}, {{8, 64, 64}, "oopppp"}};
    for (const auto& [cells, faces] : boxes) {
        SCOPED_TRACE(faces + testing::PrintToString(cells));
        expect_accurate(here(composite_scene(ragged(box(cells, faces), 2, 10, 1))));
    }
}

TEST_P(Converging, OnARootOfOnePatch) {
    for (const std::string faces : {"pppppp", "mmmmmm", "dddddd", "oooooo"}) {
        SCOPED_TRACE(faces);
        expect_accurate(here(composite_scene(box({8, 8, 8}, faces))));
        expect_accurate(here(composite_scene(ragged(box({8, 8, 8}, faces), 4, 3, 1))));
    }
}

// The oracle's left side of a chosen potential is the source, so no solver has a say in the answer.
TEST_P(Converging, ToAManufacturedSolution) {
    const Field waves = [](const Point& at) {
        return std::cos(pi * at[0] / 3 + 1) * std::cos(pi * at[1] / 3) * std::sin(at[2]) +
               std::cos(2 * pi * at[1] / 3);
    };
    Scene scene = here(composite_scene(ragged(box({16, 16, 24}, "ppmmdd"), 4, 12, 2)));
    set_face_potential(scene, waves);
    const Leaves leaves(scene.hierarchy);
    Solution exact{};
    exact.potential = sampled(leaves, waves);
    const Derivatives derivatives(leaves, scene, exact);
    for (const std::size_t index : leaves.indices())
        scene.density[index] =
            derivatives.of_leaf(index).laplacian / (4 * pi * scene.gravitational_constant);

    const auto error_of = [&](Solution found) {
        for (std::size_t index = 0; index < leaves.size(); ++index)
            if (leaves.covered(index)) found.potential[index] = exact.potential[index];
        return relative_error(found.potential, exact.potential);
    };
    EXPECT_LT(error_of(solve<double>(scene)), accuracy<double>);
    EXPECT_LT(error_of(solve<float>(scene)), accuracy<float>);
}

TEST_P(Converging, ALooserToleranceTakesFewerCycles) {
    Scene scene = here(small_scene("ppmddd"));
    const int cycles = solve<double>(scene).convergence.cycles;
    scene.config.solver.composite.tolerance = 1e-3;
    const Solution loose = solve<double>(scene);
    EXPECT_TRUE(solves<double>(scene, loose));
    EXPECT_LT(loose.convergence.cycles, cycles / 2);
}

// The solver keeps its residual in single precision.
TEST_P(Converging, TheCycleLimitNamesTheWorstPatchAndKeepsEachResidual) {
    Scene scene = here(small_scene("ppmdpp"));
    scene.face_potential = {};  // so the first guess is 0
    const Convergence whole = solve<double>(scene).convergence;
    ASSERT_EQ(whole.residual_by_cycle.size(), whole.cycles + 1U);
    EXPECT_NEAR(whole.residual_by_cycle[0], 1, 1e-6);
    for (const int cycles : {1, 3}) {
        scene.config.solver.composite.max_cycles = cycles;
        const Solution solution = solve<double>(scene);
        const Convergence& ended = solution.convergence;
        EXPECT_EQ(ended.status, SolveStatus::cycle_limit);
        EXPECT_EQ(solution.status,
                  std::vector(solution.status.size(), PatchStatus::iteration_limit));
        EXPECT_EQ(solution.iterations, std::vector(solution.status.size(), cycles));
        // The last cycle is never incremental. One that is stays 25 times above its round-off.
        const std::span before = std::span(whole.residual_by_cycle).first(cycles);
        ASSERT_EQ(ended.residual_by_cycle.size(), cycles + 1U);
        EXPECT_TRUE(std::ranges::equal(std::span(ended.residual_by_cycle).first(cycles), before));
        EXPECT_NEAR(whole.residual_by_cycle[cycles] / ended.residual, 1, 0.04);

        const std::vector<double> residual = relative_residual(scene, solution);
        const std::size_t first =
            Leaves(scene.hierarchy)
                .find({int(ended.level), scene.hierarchy.levels.at(ended.level).at(ended.patch)})
                .value();
        EXPECT_NEAR(ended.residual / largest(residual), 1, 1e-6);
        EXPECT_NEAR(ended.residual / largest(std::span(residual).subspan(first, patch_cells)), 1,
                    1e-6);
    }
}

void expect_not_finite(const Solution& solution, std::size_t level, std::size_t patch) {
    EXPECT_EQ(solution.convergence.status, SolveStatus::not_finite);
    EXPECT_EQ(std::pair(solution.convergence.level, solution.convergence.patch),
              std::pair(level, patch));
    EXPECT_EQ(solution.status, std::vector(solution.status.size(), PatchStatus::not_finite));
    EXPECT_TRUE(
        std::ranges::none_of(solution.potential, [](double phi) { return std::isfinite(phi); }));
}

TEST_P(Converging, ALeafThatIsNotFiniteIsNamed) {
    for (const std::string faces : {"pppppp", "ddppmd", "oooooo"}) {
        const Scene clean = here(small_scene(faces));
        const Leaves leaves(clean.hierarchy);
        const std::vector<std::size_t>& all = leaves.indices();
        for (const auto& [index, value] :
             {std::pair{all[0], NAN}, {all[all.size() / 2], INFINITY}, {all.back(), -INFINITY}}) {
            SCOPED_TRACE(testing::Message() << faces << ", cell " << index);
            Scene scene = clean;
            scene.density[index] = value;
            const int level = leaves.cell(index).level;
            const std::size_t patch =
                (index - leaves.find({level, scene.hierarchy.levels[level][0]}).value()) /
                patch_cells;
            expect_not_finite(solve<float>(scene), level, patch);
            expect_not_finite(solve<double>(scene), level, patch);
        }
    }
}

TEST_P(Converging, AFaceValueThatIsNotFiniteIsNamed) {
    for (const double value : {NAN, INFINITY}) {
        Scene scene = here(composite_scene(box({16, 16, 8}, "dddddd")));
        scene.face_potential[1][4 * 16 + 12] = value;  // y = 12 and z = 4, on the high face of x
        expect_not_finite(solve<double>(scene), 0, 3);
    }
}

TEST_P(Converging, APotentialTooLargeForSinglePrecisionIsNotCalledConverged) {
    for (const std::string faces : {"pppppp", "dddddd", "oooooo"}) {
        Scene scene = here(small_scene(faces));
        for (double& density : scene.density) density *= 5e37;
        EXPECT_EQ(solve<float>(scene).convergence.status, SolveStatus::not_finite) << faces;
    }
}

// No mesh is known to diverge, so the judge is shown tallies that do.
TEST(Verdict, APotentialThatKeepsGrowingHasDiverged) {
    detail::SolveState state{};
    state.input.max_cycles = 50;
    state.input.root_cells = state.input.root_cell_size = state.largest_source = 1;
    state.unit = state.per_unit = 1;
    for (float size = 1; state.progress.running != 0; size *= 20) {
        const detail::TallySum<detail::CycleMaxima> root{
            {}, {.residual = size, .potential = size}, {size, 7}};
        const detail::JudgeCycle judge{{&root, 0, 0}, 1, &state};
        judge.finish(0, judge(0, 0));
    }
    EXPECT_EQ(state.progress.status, SolveStatus::diverged);
    EXPECT_EQ(state.progress.cycles, 4);  // 20^3 is the first above a thousand
    EXPECT_EQ(state.progress.worst_block, 7U);
}

}  // namespace
}  // namespace poisson_gravity::test
