// What goes wrong on one rank is told to all, in the same words, and none is left waiting.
#include "detail/ranks/message_buffers.hpp"
#include "ranks/split.hpp"

namespace poisson_gravity::test {
namespace {

constexpr int culprit = 1;
constexpr auto invalid = ErrorKind::invalid_argument;

class FailingRank : public OnBackend {
protected:
    static Split split_for(Scheme scheme) {
        Scene scene = here(scene_for(scheme, false, 1));
        add_particles(scene, Deposit::cic, 30);
        return {scene, 3, Deal::balanced};
    }

    static void expect_no_plan(ErrorKind kind, const std::string& message,
                               const std::function<void(Scene&)>& spoil) {
        for (const Scheme scheme : both_methods) {
            const Split split = split_for(scheme);
            on_ranks(3, [&](int rank, const Connect& connect) {
                Scene own = split.scene_of(rank);
                if (rank == culprit) spoil(own);
                EXPECT_TRUE(throws(kind, message, [&] { plan_on_ranks<float>(own, connect); }));
            });
        }
    }

    // attempt(plan, scene, is_culprit) must throw, and leave the plan as it was.
    template <class Attempt>
    static void expect_refusal(ErrorKind kind, const std::string& message, const Attempt& attempt) {
        for (const Scheme scheme : both_methods) {
            const Split split = split_for(scheme);
            const Solution expected = solve<float>(split.whole());
            on_ranks(3, [&](int rank, const Connect& connect) {
                const Scene own = split.scene_of(rank);
                HierarchyPlan<float> plan = plan_on_ranks<float>(own, connect);
                EXPECT_TRUE(throws(kind, message, [&] { attempt(plan, own, rank == culprit); }));
                EXPECT_TRUE(same_bits(solve_with(plan, own), split.solution_of(rank, expected)));
            });
        }
    }

    static void expect_no_solve(const std::string& message,
                                const std::function<void(HierarchyFields<float>&)>& spoil) {
        expect_refusal(invalid, message, [&](auto& plan, const Scene& own, bool spoils) {
            solve_with(plan, own, Placement::pageable, {}, [&](HierarchyFields<float>& fields) {
                if (spoils) spoil(fields);
            });
        });
    }
};

TEST_P(FailingRank, WithABadMesh) {
    expect_no_plan(invalid, "rank 1: patch 0 of level 1, at cell (",
                   [](Scene& own) { own.hierarchy.levels[1][0][2] = -8; });
    expect_no_plan(invalid, "the domain", [](Scene& own) { own.hierarchy.levels[0].clear(); });
    expect_no_plan(invalid, "of level 0, at cell (0, 0, 0), overlaps ", [](Scene& own) {
        own.hierarchy.levels[0].push_back({0, 0, 0});
    });
}

TEST_P(FailingRank, WithOtherSettings) {
    expect_no_plan(invalid, "rank 1: this rank and rank 0 differ in the root cell size",
                   [](Scene& own) { own.hierarchy.root_cell_size *= 2; });
    expect_no_plan(invalid, "differ in the number of levels",
                   [](Scene& own) { own.hierarchy.levels.emplace_back(); });
    expect_no_plan(invalid, "differ in the solver's options",
                   [](Scene& own) { own.config.solver.composite.max_cycles = 3; });
    expect_no_plan(invalid, "rank 1: the limiter is -1",
                   [](Scene& own) { own.config.limiter = -1; });
}

TEST_P(FailingRank, WithBadFields) {
    using Fields = HierarchyFields<float>;
    expect_no_solve("rank 1: a hierarchy needs the density",
                    [](Fields& f) { f.density = nullptr; });
    expect_no_solve("differ in gravitational_constant",
                    [](Fields& f) { f.gravitational_constant = 2; });
    expect_no_solve("differ in the levels to solve", [](Fields& f) { f.levels.last = 1; });
    expect_no_solve("differ in whether a state is given", [](Fields& f) { f.state = nullptr; });
    expect_no_solve("differ in whether particle_potential is given",
                    [](Fields& f) { f.particle_potential = nullptr; });
}

TEST_P(FailingRank, InARegrid) {
    expect_refusal(invalid, "rank 1: patch 0 of level 2", [](auto& plan, Scene own, bool spoils) {
        if (spoils) own.hierarchy.levels[2][0][0] = -8;
        plan.regrid(1, levels_from(own, 1));
    });
    expect_refusal(invalid, "differ in the first level",
                   [](auto& plan, const Scene& own, bool spoils) {
                       plan.regrid(spoils ? 1 : 2, levels_from(own, spoils ? 1 : 2));
                   });
}

TEST_P(FailingRank, NamesThePatchThatIsNotFinite) {
    Scene scene = here(scene_for(Scheme::composite, false, 1));
    const std::size_t level = scene.hierarchy.levels.size() - 1;
    const std::size_t patch = scene.hierarchy.levels.back().size() - 1;
    scene.density.back() = NAN;
    const Split split(scene, 3, Deal::by_level);
    on_ranks(3, [&](int rank, const Connect& connect) {
        const Scene own = split.scene_of(rank);
        HierarchyPlan<double> plan = plan_on_ranks<double>(own, connect);
        const Convergence ended = solve_with(plan, own).convergence;
        EXPECT_EQ(ended.status, SolveStatus::not_finite);
        EXPECT_EQ(ended.rank, split.owner_of(level, patch));
        EXPECT_EQ(ended.level, level);
        EXPECT_EQ(ended.patch, split.number_on_its_rank(level, patch));
    });
}

TEST_P(FailingRank, NamesTheParticleThatIsLost) {
    for (const Scheme scheme : both_methods) {
        const Split split = split_for(scheme);
        on_ranks(3, [&](int rank, const Connect& connect) {
            Scene own = split.scene_of(rank);
            if (rank == culprit) own.particle_position[1].at(2) = NAN;
            HierarchyPlan<double> plan = plan_on_ranks<double>(own, connect);
            const Solution found = solve_with(plan, own);
            EXPECT_EQ(found.status, std::vector(found.status.size(), PatchStatus::not_finite));
            if (scheme != Scheme::composite) return;
            EXPECT_EQ(found.convergence.status, SolveStatus::bad_particle);
            EXPECT_EQ(found.convergence.rank, culprit);
            EXPECT_EQ(found.convergence.particle, 2U);
        });
    }
}

// Only the culprit has left out the status array.
TEST_P(FailingRank, MakesEveryRanksWaitThrow) {
    for (const Scheme scheme : both_methods) {
        const Split split = split_for(scheme);
        on_ranks(3, [&](int rank, const Connect& connect) {
            Scene own = split.scene_of(rank);
            HierarchyPlan<double> plan = plan_on_ranks<double>(own, connect);
            const auto solve = [&] {
                solve_with(plan, own, Placement::pageable, {}, [&](auto& fields) {
                    if (rank == culprit) fields.status = nullptr;
                });
            };
            if (rank == 2) own.density.back() = NAN;
            EXPECT_TRUE(throws(invalid, "is not finite on level", solve));
            if (rank == culprit) own.particle_position[0].at(2) = -1;
            EXPECT_TRUE(throws(invalid, "particle 2 of rank 1", solve));
        });
    }
}

TEST_P(FailingRank, WithOtherFaceValues) {
    const Split split(here(small_scene("ddppmd")), 3, Deal::balanced);
    on_ranks(3, [&](int rank, const Connect& connect) {
        Scene own = split.scene_of(rank);
        HierarchyPlan<float> plan = plan_on_ranks<float>(own, connect);
        if (rank == culprit) own.face_potential[5].back() += 1e-3;
        EXPECT_TRUE(throws(invalid, "rank 1: this rank and rank 0 differ in face_potential",
                           [&] { solve_with(plan, own); }));
        EXPECT_EQ(solve_with(plan, split.scene_of(rank)).convergence.status,
                  SolveStatus::converged);
    });
}

INSTANTIATE_TEST_SUITE_P(, FailingRank, both_backends, backend_name);

TEST(Post, TakesNoMoreWhileAPlanIsMadeThanInTheEnd) {
    on_ranks(1, [](int, const Connect& connect) {
        detail::Ranks ranks(connect());
        detail::MemorySpace space(5000);
        detail::MessageBuffers messages(space, ranks);
        messages.reserve(1000);
        messages.reserve(2000);
        space.enforce_limit();
        EXPECT_TRUE(throws(ErrorKind::out_of_memory, "needs", [&] { messages.reserve(2400); }));
        EXPECT_NE(messages.outbox(), nullptr);
        EXPECT_NE(messages.inbox(), nullptr);
        EXPECT_EQ(space.used(), 4000U);
    });
}

using FullGpu = NeedingGpu<>;

// The culprit's memory holds the root, but not the levels that the regrid brings.
TEST_F(FullGpu, OnOneRankRefusesAPlanOrARegridOnAll) {
    Scene root = composite_scene(box({32, 32, 32}, "oooooo"));
    root.config.execution.backend = Backend::gpu;
    Hierarchy refined = root.hierarchy;
    refined.levels.resize(2);
    for (const Corner& parent : refined.levels[0]) add_children(parent, refined.levels[1]);
    const Split before(root, 2, Deal::balanced);
    const Split after(composite_scene(refined), 2, Deal::balanced);
    const Solution expected = solve<float>(root);
    on_ranks(2, [&](int rank, const Connect& connect) {
        Scene own = before.scene_of(rank);
        const std::size_t needed = plan_on_ranks<float>(own, connect).info().device_bytes;
        std::optional<std::size_t>& limit = own.config.execution.device_memory_limit;
        if (rank == culprit) limit = needed / 2;
        EXPECT_TRUE(throws(ErrorKind::out_of_memory, "rank 1: the hierarchy needs",
                           [&] { plan_on_ranks<float>(own, connect); }));
        if (rank == culprit) limit = needed + (2 << 20);
        HierarchyPlan<float> plan = plan_on_ranks<float>(own, connect);
        EXPECT_TRUE(throws(ErrorKind::out_of_memory, "rank 1: the hierarchy needs",
                           [&] { plan.regrid(1, levels_from(after.scene_of(rank), 1)); }));
        EXPECT_TRUE(same_bits(solve_with(plan, own), before.solution_of(rank, expected)));
    });
}

}  // namespace
}  // namespace poisson_gravity::test
