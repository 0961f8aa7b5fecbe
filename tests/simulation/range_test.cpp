// Solves of some levels alone, as codes that sub-cycle make them.
#include <cmath>

#include "simulation/scenes.hpp"

namespace poisson_gravity::test {
namespace {

class Range : public OnBackend {};
INSTANTIATE_TEST_SUITE_P(, Range, both_backends, backend_name);

bool all_nan(std::span<const double> values) {
    return std::ranges::all_of(values, [](double value) { return std::isnan(value); });
}

// The potential of one level, amid NaN.
std::vector<double> only_level(const Scene& scene, std::vector<double> potential,
                               std::size_t level) {
    const auto start = [&](std::size_t of) {
        return potential.begin() +
               std::ptrdiff_t(patches_before(scene.hierarchy, of) * patch_cells);
    };
    std::fill(potential.begin(), start(level), NAN);
    std::fill(start(level + 1), potential.end(), NAN);
    return potential;
}

// Both solves are within the accuracy of one solution; the patch method repeats its bits. By
// default the cycles are held to the bound of a whole solve.
template <class Real>
void expect_fine_levels_again(const Scene& scene, Placement placement = Placement::pageable,
                              std::optional<int> most_cycles = 17) {
    const bool composite = scene.config.solver.scheme == Scheme::composite;
    HierarchyPlan<Real> plan = plan_for<Real>(scene, placement);
    const Solution whole = solve_with(plan, scene, placement);
    for (std::size_t first = 1; first < scene.hierarchy.levels.size(); ++first) {
        SCOPED_TRACE(testing::Message() << "from level " << first);
        const std::vector<double> given = only_level(scene, whole.potential, first - 1);
        const Solution part = solve_with(plan, scene, placement, given, [&](auto& fields) {
            fields.levels.first = first;
            fields.particle_acceleration = nullptr;
        });
        const std::size_t patches = patches_before(scene.hierarchy, first);
        const std::size_t cells = patches * patch_cells;
        const auto found = std::span(part.potential).subspan(cells);
        const auto expected = std::span(whole.potential).subspan(cells);
        EXPECT_LE(relative_error(found, expected) * largest(expected),
                  composite ? 2 * accuracy<Real> * largest(whole.potential) : 0);
        EXPECT_LE(relative_error(std::span(part.acceleration).subspan(3 * cells),
                                 std::span(whole.acceleration).subspan(3 * cells)),
                  composite ? 1000 * accuracy<Real> : 0);
        if (most_cycles) {
            EXPECT_LE(part.convergence.cycles, *most_cycles)
                << testing::PrintToString(part.convergence.residual_by_cycle);
        }
        EXPECT_EQ(part.status[patches], PatchStatus::converged);
        EXPECT_EQ(part.status.back(), PatchStatus::converged);

        EXPECT_EQ(part.status[patches - 1], poison<PatchStatus>(1)[0]);
        EXPECT_TRUE(all_nan(std::span(part.acceleration).first(3 * cells)));
        EXPECT_EQ(part.potential[cells - 1], given[cells - 1]);
    }
}

TEST_P(Range, ReturnsTheFineLevelsOfAWholeSolve) {
    for (const Scheme scheme : both_methods)
        for (const bool periodic : {false, true})
            for (const Placement placement : placements(backend())) {
                SCOPED_TRACE(testing::Message() << int(scheme) << periodic << int(placement));
                Scene scene = here(scene_for(scheme, periodic, 2));
                add_particles(scene, Deposit::tsc, 200);
                expect_fine_levels_again<double>(scene, placement);
                expect_fine_levels_again<float>(scene, placement);
            }
}

Hierarchy refined_everywhere(int side, const std::string& faces) {
    Hierarchy hierarchy = box({side, side, side}, faces);
    hierarchy.levels.emplace_back();
    for (const Corner& parent : hierarchy.levels[0]) add_children(parent, hierarchy.levels[1]);
    return hierarchy;
}

TEST_P(Range, ConvergesWhateverTheShapeOfItsFirstLevel) {
    const int side = 48;
    for (const std::string faces : {"pppppp", "dmmmpp", "mooopp"}) {
        const Hierarchy full = refined_everywhere(side, faces);
        const std::pair<const char*, std::function<bool(const Corner&)>> shapes[] = {
            {"everything", [](const Corner&) { return true; }},
            {"all but one patch",
             [](const Corner& at) {
                 return at != Corner{8, 8, 8};
             }},
            {"a ball in a corner",
             [&](const Corner& at) { return std::hypot(at[0], at[1], at[2]) < 1.6 * side; }},
            {"a small ball in a corner",
             [&](const Corner& at) { return std::hypot(at[0], at[1], at[2]) < side; }},
            {"a rod", [&](const Corner& at) { return std::hypot(at[0], at[1]) < 0.8 * side; }},
            {"a thin slab", [&](const Corner& at) { return at[0] < side / 2; }},
            {"a slab", [&](const Corner& at) { return at[0] < side; }},
            {"a sponge", [](const Corner& at) {
                 return (at[0] * 7 + at[1] * 3 + at[2] * at[0]) / 8 % 5 != 0;
             }}};
        for (const auto& [name, keeps] : shapes) {
            SCOPED_TRACE(faces + ", " + name);
            Hierarchy hierarchy = full;
            std::erase_if(hierarchy.levels[1], std::not_fn(keeps));
            expect_fine_levels_again<double>(here(composite_scene(hierarchy)));
        }
    }
}

// One patch of given values barely holds the level's mean, so this takes more cycles than others.
TEST_P(Range, ConvergesAroundOneCoarsePatchInATinyPeriodicBox) {
    Hierarchy hierarchy = refined_everywhere(16, "pppppp");
    std::erase(hierarchy.levels[1], Corner{8, 8, 8});
    expect_fine_levels_again<double>(here(composite_scene(hierarchy)), Placement::pageable,
                                     std::nullopt);
}

TEST_P(Range, ConvergesInALongBox) {
    Hierarchy hierarchy = box({384, 8, 8}, "pppppp");
    const double h = hierarchy.root_cell_size;
    refine(hierarchy, 1, {96 * h, 0, 0}, {288 * h, 8 * h, 8 * h});
    expect_fine_levels_again<double>(here(composite_scene(hierarchy)));
}

// As a correction is solved between the steps of a field.
TEST_P(Range, TakesTheMeanAndTheMarginsOfItsOwnField) {
    for (const Scheme scheme : both_methods)
        for (const bool periodic : {false, true}) {
            const Scene scene = here(scene_for(scheme, periodic, 2));
            Scene other = scene;
            for (double& density : other.density) density *= 1e-3;
            HierarchyPlan<double> plan = plan_for<double>(scene);
            const std::vector<double> whole = solve_with(plan, scene).potential;
            const auto range_by = [&](HierarchyPlan<double>& solver) {
                return solve_with(solver, scene, Placement::pageable, whole,
                                  [](auto& fields) { fields.levels.first = 1; })
                    .potential;
            };
            const std::vector<double> expected = range_by(plan);
            EXPECT_LT(relative_error(expected, whole), 2 * accuracy<double>);
            solve_with(plan, other);
            plan.regrid(1, levels_from(scene, 1));
            EXPECT_TRUE(range_by(plan) == expected);
            plan = plan_for<double>(scene);
            EXPECT_TRUE(range_by(plan) == expected);
        }
}

TEST_P(Range, NeedsAStateOnlyIfItsFirstLevelTouchesAnOpenFace) {
    Hierarchy mesh = box({16, 16, 16}, "oooooo");
    add_patch(mesh, 1, {0, 8, 8});
    add_patch(mesh, 2, {16, 24, 24});
    const Scene scene = here(composite_scene(mesh));
    HierarchyPlan<double> plan = plan_for<double>(scene);
    const std::vector<double> whole = solve_with(plan, scene).potential;
    const auto stateless_from = [&](std::size_t first) {
        return solve_with(plan, scene, Placement::pageable, whole, [&](auto& fields) {
            fields.levels.first = first;
            fields.state = nullptr;
        });
    };
    EXPECT_LT(relative_error(stateless_from(2).potential, whole), 2 * accuracy<double>);
    EXPECT_TRUE(
        throws(ErrorKind::invalid_argument, "touches an open face", [&] { stateless_from(1); }));
}

TEST_P(Range, RefusesTheStateOfAnotherBox) {
    const Scene scene = here(scene_for(Scheme::composite, true, 2));
    const Scene other = here(scene_for(Scheme::composite, false, 2));
    HierarchyPlan<double> plan = plan_for<double>(other);
    solve_with(plan, other);
    plan = plan_for<double>(scene);
    EXPECT_TRUE(throws(ErrorKind::invalid_argument, "state is from a plan of another domain", [&] {
        solve_with(plan, scene, Placement::pageable, scene.density, [&](auto& fields) {
            fields.levels.first = 1;
            fields.state = &other.state;
        });
    }));
}

TEST_P(Range, WithoutPatchesHasNoParticle) {
    for (const Placement placement : placements(backend())) {
        Scene scene = here(scene_for(Scheme::composite, true, 2));
        add_particles(scene, Deposit::cic, 5);
        scene.hierarchy.levels.emplace_back();
        HierarchyPlan<float> plan = plan_for<float>(scene, placement);
        SceneArrays<float> arrays(scene, placement);
        HierarchyFields<float> fields = arrays.fields();
        plan.submit(fields);
        fields.levels.first = scene.hierarchy.levels.size() - 1;
        plan.submit(fields);
        plan.wait();
        const Solution found = arrays.solution();
        EXPECT_TRUE(all_nan(found.particle_potential) && all_nan(found.particle_acceleration));
        EXPECT_TRUE(std::isfinite(largest(found.potential)));
        EXPECT_EQ(plan.convergence().cycles, 0);
    }
}

TEST_P(Range, ItsLastLevelCountsAsLeaves) {
    for (const Scheme scheme : both_methods) {
        Scene scene = here(scene_for(scheme, false, 2));
        add_particles(scene, Deposit::cic, 50);
        Scene cut = scene;
        cut.hierarchy.levels.resize(2);
        cut.density.resize(cut.hierarchy.patches() * patch_cells);
        const Solution expected = solve<double>(cut);

        HierarchyPlan<double> plan = plan_for<double>(scene);
        Solution found = solve_with(plan, scene, Placement::pageable, {},
                                    [](auto& fields) { fields.levels.last = 1; });
        EXPECT_TRUE(all_nan(std::span(found.potential).subspan(cut.density.size())));
        found.potential.resize(cut.density.size());
        found.acceleration.resize(3 * cut.density.size());
        found.iterations.resize(cut.hierarchy.patches());
        found.status.resize(cut.hierarchy.patches());
        EXPECT_TRUE(found == expected);
        EXPECT_TRUE(solve_with(plan, scene) == solve<double>(scene));
    }
}

// A quarter of the way from 0 to four times the potential is the potential, to the bit.
TEST_P(Range, BlendsTheCoarserLevelFromTwoTimes) {
    for (const Scheme scheme : both_methods)
        for (const Placement placement : placements(backend())) {
            const Scene scene = here(scene_for(scheme, false, 2));
            HierarchyPlan<double> plan = plan_for<double>(scene, placement);
            std::vector<double> given =
                only_level(scene, solve_with(plan, scene, placement).potential, 0);
            const Solution expected = solve_with(plan, scene, placement, given, [](auto& fields) {
                fields.levels = {1, 1};
            });
            for (double& value : given) value *= 4;
            GuardedArray<double> earlier(given, placement);
            const Solution found = solve_with(plan, scene, placement,
                                              std::vector(given.size(), 0.0), [&](auto& fields) {
                                                  fields.levels = {1, 1};
                                                  fields.earlier_potential = earlier.data();
                                                  fields.earlier_weight = 0.25;
                                              });
            for (std::size_t cell = 0; cell < given.size(); ++cell) {
                const std::size_t patch = cell / patch_cells;
                const bool solved = patches_before(scene.hierarchy, 1) <= patch &&
                                    patch < patches_before(scene.hierarchy, 2);
                ASSERT_EQ(found.potential[cell], solved ? expected.potential[cell] : 0) << cell;
            }
        }
}

// Uniform gas in a periodic box has no potential, whatever the scale factor.
TEST_P(Range, KeepsTheMeanDensityWhileTheUniverseExpands) {
    for (const Scheme scheme : both_methods) {
        Scene scene = here(scene_for(scheme, true, 2));
        scene.background_density = 0;
        std::ranges::fill(scene.density, 3);
        scene.scale_factors.assign(scene.hierarchy.levels.size(), 0.5);
        HierarchyPlan<double> plan = plan_for<double>(scene);
        const std::vector<double> zeros(scene.density.size());
        solve_with(plan, scene, Placement::pageable, zeros,
                   [](auto& fields) { fields.levels.last = 0; });
        for (const double scale_factor : {0.55, 0.6}) {
            std::ranges::fill(scene.scale_factors, scale_factor);
            const Solution part = solve_with(plan, scene, Placement::pageable, zeros,
                                             [](auto& fields) { fields.levels.first = 1; });
            EXPECT_LE(largest(part.potential), 1e-12) << int(scheme);
        }
    }
}

TEST_P(Range, SamplesOnlyTheParticlesOnItsLevels) {
    for (const Scheme scheme : both_methods)
        for (const Placement placement : placements(backend())) {
            Scene scene = here(scene_for(scheme, true, 2));
            add_particles(scene, Deposit::tsc, 200);
            HierarchyPlan<double> plan = plan_for<double>(scene, placement);
            SceneArrays<double> arrays(scene, placement);
            HierarchyFields<double> fields = arrays.fields();
            fields.state = &scene.state;
            const auto solved_from = [&](std::size_t first) {
                fields.levels.first = first;
                plan.submit(fields);
                plan.wait();
                return arrays.solution().particle_acceleration;
            };
            const std::vector<double> whole = solved_from(0);
            const std::vector<double> part = solved_from(2);
            const auto left_out =
                std::ranges::count_if(part, [](double pull) { return std::isnan(pull); });
            EXPECT_GT(left_out, 0);
            EXPECT_LE(left_out, 3 * 100);  // the other half lie on the finest level
            for (std::size_t value = 0; value < part.size(); ++value)
                ASSERT_FALSE(std::abs(part[value] - whole[value]) > 1e-6 * largest(whole)) << value;
        }
}

TEST_P(Range, IsRefusedWithItsReason) {
    for (const Scheme scheme : both_methods) {
        const Scene scene = here(scene_for(scheme, true, 2));
        HierarchyPlan<float> plan = plan_for<float>(scene);
        const auto refuses = [&](const std::string& reason, LevelRange levels, double weight = 0) {
            return throws(ErrorKind::invalid_argument, reason, [&] {
                solve_with(plan, scene, Placement::pageable, {}, [&](auto& fields) {
                    fields.levels = levels;
                    fields.earlier_weight = weight;
                });
            });
        };
        EXPECT_TRUE(refuses("from one that includes the root", {1, 1}));
        EXPECT_TRUE(refuses("levels.first is 2; allowed: 0 to 1", {2, 1}));
        EXPECT_TRUE(refuses("levels.first is 9", {9, 9}));
        EXPECT_TRUE(refuses("earlier_potential is null", {0, 1}, 0.5));
    }
}

}  // namespace
}  // namespace poisson_gravity::test
