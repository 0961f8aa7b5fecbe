// The rules for boxes hold across ranks, though none knows the boxes of all.
#include "support/composite/boxes.hpp"
#include "support/ranks/thread_ranks.hpp"

namespace poisson_gravity::test {
namespace {

struct DealtBox {
    int rank;
    std::size_t level;
    Box box;
};

constexpr int dealt_ranks = 4;
constexpr DealtBox whole_root{0, 0, {{}, {24, 8, 8}}};

Hierarchy share_of(const std::vector<DealtBox>& boxes, int rank) {
    Hierarchy own = box({24, 8, 8}, "dddddd");
    own.levels = {};
    own.boxes.resize(6);
    for (const DealtBox& dealt : boxes)
        if (dealt.rank == rank) own.boxes[dealt.level].push_back(dealt.box);
    return own;
}

void expect_refusal(const std::string& message, const std::vector<DealtBox>& boxes) {
    on_ranks(dealt_ranks, [&](int rank, const Connect& connect) {
        HierarchyPlan<float> plan(share_of({whole_root}, rank), {}, connect());
        EXPECT_TRUE(throws(ErrorKind::invalid_argument, message,
                           [&] { plan.regrid_boxes(0, share_of(boxes, rank).boxes); }));
        plan.regrid_boxes(0, share_of({whole_root}, rank).boxes);
    });
}

// They fill the root's cell (9, 0, 0), each with half of what is left, and lie in several blocks.
std::vector<DealtBox> ever_finer_slices() {
    std::vector<DealtBox> slices;
    for (std::size_t level = 1; level <= 5; ++level) {
        const std::int64_t side = 1 << level, first = 10 * side - 2;
        slices.push_back(
            {int(level % dealt_ranks), level, {{first, 0, 0}, {first + 1, side, side}}});
    }
    return slices;
}
constexpr DealtBox last_slice{3, 5, {{319, 0, 0}, {320, 32, 32}}};

std::vector<DealtBox> with(std::vector<DealtBox> boxes, const std::vector<DealtBox>& more) {
    boxes.insert(boxes.end(), more.begin(), more.end());
    return boxes;
}

const std::vector<DealtBox> root_around_slices{{0, 0, {{}, {9, 8, 8}}},
                                               {1, 0, {{10, 0, 0}, {24, 8, 8}}},
                                               {2, 0, {{9, 1, 0}, {10, 8, 8}}},
                                               {2, 0, {{9, 0, 1}, {10, 1, 8}}}};

TEST(BoxesOfRanks, MayCoverACellTogether) {
    for (const std::vector<DealtBox>& root : {{whole_root}, root_around_slices})
        on_ranks(dealt_ranks, [&](int rank, const Connect& connect) {
            const Hierarchy own =
                share_of(with(with(root, ever_finer_slices()), {last_slice}), rank);
            EXPECT_NO_THROW(HierarchyPlan<float>(own, {}, connect()));
        });
}

TEST(BoxesOfRanks, MayNotCoverAPartOfACell) {
    expect_refusal("rank 0: box 0 of level 0, at cell (0, 0, 0), has the cell (9, 0, 0), of which",
                   with({whole_root}, ever_finer_slices()));
    expect_refusal(
        "box 0 of rank 2 on level 0, at cell (0, 0, 0), has the cell (9, 0, 0)",
        with({{2, 0, {{}, {10, 8, 8}}}, {1, 0, {{10, 0, 0}, {24, 8, 8}}}}, ever_finer_slices()));
}

TEST(BoxesOfRanks, MayLeaveNoGap) {
    expect_refusal("lacks the root's cell (9, 0, 0)",
                   with(root_around_slices, ever_finer_slices()));
    expect_refusal("lacks the root's cell (8, 0, 0)",
                   {{1, 0, {{}, {8, 8, 8}}}, {2, 0, {{16, 0, 0}, {24, 8, 8}}}});
}

// The ranks that fail withhold their shadows, which must not pass for a fault of the first.
TEST(BoxesOfRanks, MayNotOverlap) {
    expect_refusal("rank 1: box 0 of level 5, at cell (318, 0, 0), overlaps box 1 of rank 3",
                   with(with({whole_root}, ever_finer_slices()),
                        {last_slice, {3, 5, {{318, 9, 9}, {319, 10, 10}}}}));
}

// The first rank has the coarse leaves beside the second's fine box, but not the blocks added
// there.
TEST(BoxesOfRanks, KeepParticlesInTheirLeavesFromNeedingTheWholeMesh) {
    const std::vector<DealtBox> boxes{whole_root, {1, 3, {{80, 24, 24}, {96, 40, 40}}}};
    on_ranks(2, [&](int rank, const Connect& connect) {
        BoxScene scene = box_scene(share_of(boxes, rank), rough);
        scene.config.max_particles = 1;
        if (rank == 0) {
            const Point at = scene.boxes[0].centre({9, 3, 3});
            scene.particle_mass = {1e-9};
            scene.particle_position = {{{at[0]}, {at[1]}, {at[2]}}};
        }
        HierarchyPlan<double> plan(scene.hierarchy, scene.config, connect());
        const auto collectives = [&] {
            solve_boxes(plan, scene, Placement::pageable);
            return plan.communication().solve.collectives;
        };
        const std::size_t first = collectives();
        EXPECT_EQ(first, collectives());
    });
}

using FailingBox = OnBackend;

TEST_P(FailingBox, IsNamedAlikeOnAllRanks) {
    const std::vector<DealtBox> boxes{
        whole_root, {2, 2, {{}, {4, 4, 4}}}, {2, 2, {{40, 16, 16}, {44, 24, 24}}}};
    on_ranks(dealt_ranks, [&](int rank, const Connect& connect) {
        BoxScene scene = here(box_scene(share_of(boxes, rank), rough));
        if (rank == 2) scene.boxes[1].density({1, 2, 3}) = INFINITY;
        HierarchyPlan<double> plan(scene.hierarchy, scene.config, connect());
        EXPECT_TRUE(throws(ErrorKind::invalid_argument, "not finite on level 2, box 1 of rank 2",
                           [&] { solve_boxes(plan, scene, Placement::pageable); }));
    });
}

INSTANTIATE_TEST_SUITE_P(, FailingBox, both_backends, backend_name);

}  // namespace
}  // namespace poisson_gravity::test
