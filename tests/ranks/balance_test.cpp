#include "ranks/split.hpp"

namespace poisson_gravity::test {
namespace {

TEST(Balance, GivesEachRankItsShareOfEveryLevel) {
    const Hierarchy mesh = ragged(box({40, 24, 56}, "pppppp"), 4, 30, 1);
    for (const int ranks : {1, 3, 8, 200}) {
        const std::vector<std::vector<int>> owners = balance_patches(mesh, ranks);
        for (std::size_t level = 0; level < mesh.levels.size(); ++level) {
            ASSERT_EQ(owners[level].size(), mesh.levels[level].size());
            std::vector<int> counts(ranks);
            for (const int owner : owners[level]) ++counts.at(owner);
            EXPECT_LE(std::ranges::max(counts) - std::ranges::min(counts), 1);
        }
    }
}

// With a patch for each rank, the ranks are the order along the curve.
TEST(Balance, FollowsACurveThatNeverJumps) {
    const Hierarchy mesh = box({64, 64, 64}, "pppppp");
    const std::vector<int> owners = balance_patches(mesh, int(mesh.patches()))[0];
    std::vector<Corner> in_order(owners.size());
    for (std::size_t patch = 0; patch < owners.size(); ++patch)
        in_order.at(owners[patch]) = mesh.levels[0][patch];
    for (std::size_t at = 1; at < in_order.size(); ++at) {
        std::int64_t distance = 0;
        for (int axis = 0; axis < 3; ++axis)
            distance += std::abs(in_order[at][axis] - in_order[at - 1][axis]);
        ASSERT_EQ(distance, 8) << "at step " << at;
    }
}

// Each level covers an eighth of the one under it, whose other patches fill the ranks up.
TEST(Balance, KeepsPatchesWithTheirChildren) {
    Hierarchy mesh = box({64, 64, 64}, "pppppp");
    refine(mesh, 1, {0, 0, 0},
           Point{32 * mesh.root_cell_size, 32 * mesh.root_cell_size, 32 * mesh.root_cell_size});
    ASSERT_EQ(mesh.levels[1].size(), mesh.levels[0].size());
    const std::vector<std::vector<int>> owners = balance_patches(mesh, 16);
    for (std::size_t child = 0; child < mesh.levels[1].size(); ++child) {
        Corner parent = mesh.levels[1][child];
        for (std::int64_t& cell : parent) cell = cell / 16 * 8;
        ASSERT_EQ(owners[0].at(std::ranges::find(mesh.levels[0], parent) - mesh.levels[0].begin()),
                  owners[1][child]);
    }
}

TEST(Balance, NeedsAValidMeshButNoFaces) {
    Hierarchy valid = ragged(box({16, 16, 16}, "pppppp"), 2, 3, 1);
    valid.gravity_faces.reset();
    EXPECT_EQ(balance_patches(valid, 2).size(), 3U);
    const std::pair<const char*, void (*)(Hierarchy&)> faults[] = {
        {"0 cells along x", [](Hierarchy& mesh) { mesh.root_cells = {}; }},
        {"outside the domain", [](Hierarchy& mesh) { mesh.levels[1][0][1] = -8; }},
        {"only a part", [](Hierarchy& mesh) { ++mesh.levels[2][0][0]; }},
        {"overlaps", [](Hierarchy& mesh) { mesh.levels[0][0] = mesh.levels[0][1]; }}};
    for (const auto& [cause, spoil] : faults) {
        Hierarchy mesh = valid;
        spoil(mesh);
        EXPECT_TRUE(throws(ErrorKind::invalid_argument, cause, [&] { balance_patches(mesh, 2); }));
    }
}

TEST(Balance, NeedsARank) {
    EXPECT_TRUE(throws(ErrorKind::invalid_argument, "the number of ranks is 0", [] {
        balance_patches(box({8, 8, 8}, "pppppp"), 0);
    }));
}

}  // namespace
}  // namespace poisson_gravity::test
