// Shares every level evenly among ranks, from the finest down. A patch stays with its children, or
// else the few ranks that lie under a finer level would serve all the others.
#include <algorithm>
#include <map>

#include "detail/chunks.hpp"
#include "detail/require.hpp"
#include "src/library/ranks/curve.hpp"

namespace poisson_gravity {
namespace {

constexpr int no_rank = -1;
using RankAt = std::map<Corner, int>;

// `over` has the rank of a child of each patch that has any.
std::vector<int> balance_level(const std::vector<Corner>& corners, std::int64_t longest_side,
                               const RankAt& over, int ranks) {
    std::vector<std::size_t> room(ranks);
    for (int rank = 0; rank < ranks; ++rank)
        room[rank] = detail::divide_up((rank + 1) * corners.size(), ranks) -
                     detail::divide_up(rank * corners.size(), ranks);
    std::vector<int> owners(corners.size(), no_rank);
    const auto give = [&](std::size_t patch, int rank) {
        owners[patch] = rank;
        --room[rank];
    };

    const std::vector<std::size_t> order = detail::along_curve(corners, longest_side);
    for (const std::size_t patch : order)
        if (const auto child = over.find(corners[patch]);
            child != over.end() && room[child->second] > 0)
            give(patch, child->second);
    int rank = 0;
    for (const std::size_t patch : order) {
        if (owners[patch] != no_rank) continue;
        while (room[rank] == 0) ++rank;
        give(patch, rank);
    }
    return owners;
}

// By the corners of the parents. The lowest child decides, whatever the order of the patches.
RankAt ranks_of_children(const std::vector<Corner>& corners, const std::vector<int>& owners,
                         int patch_size) {
    std::vector<std::pair<Corner, int>> children;
    for (std::size_t patch = 0; patch < corners.size(); ++patch)
        children.emplace_back(corners[patch], owners[patch]);
    std::ranges::sort(children);
    RankAt over;
    for (auto [corner, owner] : children) {
        for (std::int64_t& cell : corner) cell = cell / (2 * patch_size) * patch_size;
        over.try_emplace(corner, owner);
    }
    return over;
}

}  // namespace

std::vector<std::vector<int>> balance_patches(const Hierarchy& hierarchy, int ranks) {
    detail::require(ranks >= 1, "the number of ranks is ", ranks, "; allowed: at least 1");
    // Open faces ask the least of the nesting.
    validate({.root_cells = hierarchy.root_cells,
              .levels = hierarchy.levels,
              .gravity_faces = all_faces(GravityFace::open),
              .patch_size = hierarchy.patch_size});
    const std::int64_t longest_side = std::ranges::max(hierarchy.root_cells);
    std::vector<std::vector<int>> owners(hierarchy.levels.size());
    RankAt over;
    for (std::size_t level = owners.size(); level-- > 0;) {
        const std::vector<Corner>& corners = hierarchy.levels[level];
        owners[level] = balance_level(corners, longest_side << level, over, ranks);
        if (level > 0) over = ranks_of_children(corners, owners[level], hierarchy.patch_size);
    }
    return owners;
}

}  // namespace poisson_gravity
