#include <cmath>
#include <numbers>

#include "simulation/scenes.hpp"

namespace poisson_gravity::test {
namespace {

class WarmStart : public OnBackend {};
INSTANTIATE_TEST_SUITE_P(, WarmStart, both_backends, backend_name);

Solution solve_from(const std::vector<double>& guess, HierarchyPlan<double>& plan,
                    const Scene& scene, Placement placement = Placement::pageable) {
    return solve_with(plan, scene, placement, guess,
                      [](auto& fields) { fields.warm_start = true; });
}

// A guess gains little on refined patches that touch a face whose potential has changed.
Scene refined_inside(const std::string& faces) {
    Hierarchy hierarchy = box({16, 16, 24}, faces);
    add_patch(hierarchy, 3, {56, 64, 80});
    return composite_scene(hierarchy);
}

TEST_P(WarmStart, AfterASmallChangeTakesFewerCycles) {
    for (const std::string faces : {"pppppp", "dmppdd", "oooomo"})
        for (const Placement placement : placements(backend())) {
            SCOPED_TRACE(faces);
            Scene scene = here(faces[0] == 'o' ? refined_inside(faces) : small_scene(faces));
            HierarchyPlan<double> plan = plan_for<double>(scene, placement);
            const Solution before = solve_with(plan, scene, placement);
            for (std::size_t cell = 0; cell < scene.density.size(); ++cell)
                scene.density[cell] *= 1 + 1e-3 * std::sin(0.01 * double(cell));
            const Solution cold = solve_with(plan, scene, placement);
            const Solution warm = solve_from(before.potential, plan, scene, placement);
            EXPECT_TRUE(solves<double>(scene, warm));
            EXPECT_LT(relative_error(warm.potential, cold.potential), 2 * accuracy<double>);
            EXPECT_LT(warm.convergence.cycles, cold.convergence.cycles);
            // The last cycle's change proved it, which the residual alone may not.
            EXPECT_LE(solve_from(warm.potential, plan, scene, placement).convergence.cycles, 1);
        }
}

// Their part of the array is NaN, so it is seen whether it is read.
Scene refined_to(int level) {
    Hierarchy hierarchy = box({16, 16, 16}, "ddppmd");
    add_patch(hierarchy, 1, {8, 8, 8});
    if (level > 1) add_patch(hierarchy, level, {40, 40, 40});
    return composite_scene(hierarchy);
}

TEST_P(WarmStart, NewPatchesStartFromTheirParentsUntilTheyHaveBeenSolved) {
    const Scene before = here(refined_to(1));
    const Scene after = here(refined_to(3));
    HierarchyPlan<double> plan = plan_for<double>(before);
    std::vector<double> guess = solve_with(plan, before).potential;
    guess.resize(after.density.size(), NAN);

    for (int time = 0; time < 2; ++time) plan.regrid(1, levels_from(after, 1));
    EXPECT_TRUE(solves<double>(after, solve_from(guess, plan, after)));
    EXPECT_EQ(solve_from(guess, plan, after).convergence.status, SolveStatus::not_finite);
}

TEST_P(WarmStart, NewPatchesStayNewToEachFieldUntilItHasBeenSolved) {
    const Scene before = here(refined_to(1));
    const Scene after = here(refined_to(3));
    HierarchyPlan<double> plan = plan_for<double>(before);
    std::array<FieldState, 2> states;
    std::vector<double> guess;
    const auto solve = [&](const Scene& scene, FieldState& state, bool warm) {
        return solve_with(plan, scene, Placement::pageable, guess, [&](auto& fields) {
            fields.state = &state;
            fields.warm_start = warm;
        });
    };
    for (FieldState& state : states) guess = solve(before, state, false).potential;
    guess.resize(after.density.size(), NAN);

    plan.regrid(1, levels_from(after, 1));
    for (FieldState& state : states) EXPECT_TRUE(solves<double>(after, solve(after, state, true)));
    for (FieldState& state : states)
        EXPECT_EQ(solve(after, state, true).convergence.status, SolveStatus::not_finite);
}

// Of the guess that level 1 takes from this potential on the root.
double first_residual(const Scene& scene, const Field& potential) {
    HierarchyPlan<double> plan = plan_for<double>(scene);
    return solve_with(plan, scene, Placement::pageable, sampled(Leaves(scene.hierarchy), potential),
                      [](auto& fields) { fields.levels.first = 1; })
        .convergence.residual_by_cycle.front();
}

// The equation is exact for it. That leaves round-off: tens of epsilons of 10^4 h^2 at most.
TEST_P(WarmStart, TheGuessContinuesAQuadratic) {
    Hierarchy hierarchy = box({16, 16, 24}, "dddddd");
    add_patch(hierarchy, 1, {8, 16, 16});
    Scene scene = here(composite_scene(hierarchy));
    std::ranges::fill(scene.density, 1);
    const double scale = 4 * std::numbers::pi * scene.gravitational_constant / 12;
    const Field quadratic = [&](const Point& at) {
        return scale * (at[0] * at[0] + 2 * at[1] * at[1] + 3 * at[2] * at[2]);
    };
    EXPECT_LT(first_residual(scene, quadratic), 1e-9);
}

// A density that the wave nearly solves leaves a residual that any wrong weight would swamp.
TEST_P(WarmStart, TheGuessTakesMirrorImages) {
    const auto residual_in = [&](int cells, const std::string& faces) {
        Hierarchy hierarchy = box({cells, cells, 8}, faces);
        const double h = hierarchy.root_cell_size;
        refine(hierarchy, 1, {0, 0, 0}, {cells * h, cells * h, 8 * h});
        Scene scene = here(composite_scene(hierarchy));
        const double k = std::numbers::pi / (8 * h);
        const Field wave = [&](const Point& at) { return cos(k * at[0]) * cos(k * at[1]); };
        scene.density = sampled(Leaves(hierarchy), wave);
        scene.gravitational_constant = -2 * k * k / (4 * std::numbers::pi);
        set_face_potential(scene, wave);
        return first_residual(scene, wave);
    };
    EXPECT_NEAR(residual_in(8, "mmmmdd"), residual_in(16, "ppppdd"), 1e-6);
}

TEST_P(WarmStart, AnEmptyBoxHasNoPotential) {
    Scene scene = here(small_scene("oooooo"));
    HierarchyPlan<double> plan = plan_for<double>(scene);
    const Solution before = solve_with(plan, scene);
    std::ranges::fill(scene.density, 0);
    const Solution after = solve_from(before.potential, plan, scene);
    EXPECT_EQ(after.convergence.status, SolveStatus::converged);
    EXPECT_EQ(largest(after.potential), 0);
}

TEST_P(WarmStart, ChangesNothingInThePatchMethod) {
    const Scene scene = here(scene_for(Scheme::direct, true, 1));
    HierarchyPlan<double> plan = plan_for<double>(scene);
    EXPECT_TRUE(solve_from({}, plan, scene) == solve<double>(scene));
}

}  // namespace
}  // namespace poisson_gravity::test
