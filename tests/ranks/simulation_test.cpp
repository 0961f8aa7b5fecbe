// Regrids, warm starts, ranges of levels and ghost cells, on ranks as on one process.
#include "ranks/split.hpp"

namespace poisson_gravity::test {
namespace {

using DistributedSimulation = OnBackend;
using Fields = HierarchyFields<double>;

// Of a split: the caller's scene, or its part of an array over the patches.
struct Share {
    int rank;  // -1 for the one process

    Scene operator()(const Split& split) const {
        return rank < 0 ? split.whole() : split.scene_of(rank);
    }
    std::vector<double> operator()(const Split& split, const std::vector<double>& values) const {
        return rank < 0 ? values : split.patches_of(rank, values);
    }
};

// Calls steps(plan, share) for one process and for each rank.
template <class Steps>
void expect_same_steps(const Split& first, const Split& last, const Steps& steps) {
    HierarchyPlan<double> alone = plan_for<double>(first.whole());
    const Solution expected = steps(alone, Share{-1});
    on_ranks(first.ranks(), [&](int rank, const Connect& connect) {
        HierarchyPlan<double> plan = plan_on_ranks<double>(first.scene_of(rank), connect);
        EXPECT_TRUE(same_bits(steps(plan, Share{rank}), last.solution_of(rank, expected)))
            << "on rank " << rank;
    });
}

// Patches that only move to another rank keep their guess, and new ones start from their parents.
TEST_P(DistributedSimulation, RegridsAndStartsWarm) {
    for (const Scheme scheme : both_methods) {
        Scene next = here(scene_for(scheme, false, 2));
        const Split before(here(scene_for(scheme, false, 1)), 3, Deal::random);
        next.hierarchy.levels[0] = before.whole().hierarchy.levels[0];
        const Split after(next, 3, Deal::balanced);
        const Split same_root(next, 3, Deal::random);
        for (const Split* split : {&after, &same_root})
            expect_same_steps(before, *split, [&](HierarchyPlan<double>& plan, Share share) {
                solve_with(plan, share(before));
                const std::size_t first = share.rank >= 0 && split == &after ? 0 : 1;
                plan.regrid(first, levels_from(share(*split), first));
                return solve_with(plan, share(*split), Placement::pageable,
                                  share(*split, next.density),
                                  [](Fields& fields) { fields.warm_start = true; });
            });
    }
}

// What a solve of the root has left, the mean or the margins, outlasts the regrid.
TEST_P(DistributedSimulation, SolvesARangeOfLevels) {
    for (const Scheme scheme : both_methods)
        for (const bool periodic : {false, true}) {
            Scene scene = here(scene_for(scheme, periodic, 3));
            add_particles(scene, Deposit::tsc, 60);
            const Solution whole = solve<double>(scene);
            const Split split(scene, 3, periodic ? Deal::random : Deal::by_level);
            const std::size_t last = scene.hierarchy.levels.size() - 1;
            for (const LevelRange range : {LevelRange{0, 1}, {1, 1}, {1, last}, {last, last}})
                expect_same_steps(split, split, [&](HierarchyPlan<double>& plan, Share share) {
                    const Scene own = share(split);
                    solve_with(plan, own);
                    plan.regrid(2, levels_from(own, 2));
                    const std::vector<double> acceleration = share(split, whole.acceleration);
                    return solve_with(plan, own, Placement::pageable, share(split, whole.potential),
                                      [&](Fields& fields) {
                                          std::ranges::copy(acceleration, fields.acceleration);
                                          fields.levels = range;
                                          fields.earlier_potential = own.density.data();
                                          fields.earlier_weight = 1e-3;
                                      });
                });
        }
}

// On so long a domain most particles are far, and the regrid gives their leaves other owners.
TEST_P(DistributedSimulation, FindsFarParticlesAfterARegridAndInARange) {
    const auto split_of = [](unsigned seed, Deal deal) {
        Scene scene = here(composite_scene(ragged(box({256, 16, 24}, "pppppp"), 3, 30, seed)));
        scene.config.solver.composite.max_cycles = 2;
        add_particles(scene, Deposit::tsc, 1500);
        return Split(scene, 12, deal);
    };
    const Split before = split_of(1, Deal::by_level), after = split_of(2, Deal::balanced);
    for (const std::size_t last : {std::size_t{1}, after.whole().hierarchy.levels.size() - 1})
        expect_same_steps(before, after, [&](HierarchyPlan<double>& plan, Share share) {
            solve_with(plan, share(before));
            plan.regrid(0, levels_from(share(after), 0));
            return solve_with(plan, share(after), Placement::pageable, {},
                              [&](Fields& fields) { fields.levels.last = last; });
        });
}

TEST_P(DistributedSimulation, SolvesFromALevelThatFillsTheBox) {
    Hierarchy mesh = box({16, 16, 8}, "dmppdd");
    for (const Corner& parent : std::vector(mesh.levels[0])) {
        mesh.levels.resize(2);
        add_children(parent, mesh.levels[1]);
    }
    add_patch(mesh, 2, {16, 24, 8});
    const Split split(here(composite_scene(mesh)), 3, Deal::random);
    expect_same_steps(split, split, [&](HierarchyPlan<double>& plan, Share share) {
        return solve_with(plan, share(split), Placement::pageable,
                          share(split, split.whole().density),
                          [](Fields& fields) { fields.levels.first = 1; });
    });
}

TEST_P(DistributedSimulation, FillsTheCallersGhostCells) {
    constexpr int ghost = max_potential_ghost;
    constexpr int side = 8 + 2 * ghost;
    for (const Scheme scheme : both_methods)
        for (const bool periodic : {false, true}) {
            const Split split(here(scene_for(scheme, periodic, 4)), 4, Deal::random);
            expect_same_steps(split, split, [&](HierarchyPlan<double>& plan, Share share) {
                const Scene own = share(split);
                std::vector padded = poison<double>(own.hierarchy.patches() * cubed(side));
                Solution solution =
                    solve_with(plan, own, Placement::pageable, {}, [&](Fields& fields) {
                        fields.potential = padded.data() + ghost * (1 + side + side * side);
                        fields.potential_strides = block_strides(side, 1);
                        fields.potential_ghost = ghost;
                    });
                EXPECT_TRUE(std::isfinite(largest(padded)));
                solution.potential = padded;
                return solution;
            });
        }
}

INSTANTIATE_TEST_SUITE_P(, DistributedSimulation, both_backends, backend_name);

}  // namespace
}  // namespace poisson_gravity::test
