// Shares every level evenly among ranks, from the finest down. A patch stays with its children, or
// else the few ranks that lie under a finer level would serve all the others.
#include <algorithm>
#include <map>
#include <numeric>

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
    std::vector<std::size_t> quota(ranks);
    for (int rank = 0; rank < ranks; ++rank)
        quota[rank] = detail::divide_up((rank + 1) * corners.size(), ranks) -
                      detail::divide_up(rank * corners.size(), ranks);
    std::vector<int> owners(corners.size(), no_rank);
    const auto give = [&](std::size_t patch, int rank) {
        owners[patch] = rank;
        --quota[rank];
    };

    const std::vector<std::size_t> order = detail::along_curve(corners, longest_side);
    for (const std::size_t patch : order)
        if (const auto child = over.find(corners[patch]);
            child != over.end() && quota[child->second] > 0)
            give(patch, child->second);
    int rank = 0;
    for (const std::size_t patch : order) {
        if (owners[patch] != no_rank) continue;
        while (quota[rank] == 0) ++rank;
        give(patch, rank);
    }
    return owners;
}

// By the corners of the parents. The lowest child decides, whatever the order of the patches.
RankAt ranks_of_children(const std::vector<Corner>& corners, const std::vector<int>& owners,
                         int patch_size, int ratio) {
    std::vector<std::pair<Corner, int>> children;
    for (std::size_t patch = 0; patch < corners.size(); ++patch)
        children.emplace_back(corners[patch], owners[patch]);
    std::ranges::sort(children);
    RankAt over;
    for (auto [corner, owner] : children) {
        for (std::int64_t& cell : corner) cell = cell / (ratio * patch_size) * patch_size;
        over.try_emplace(corner, owner);
    }
    return over;
}

// Each rank gets a run of the curve with about as many cells.
std::vector<int> balance_boxes(const std::vector<Box>& boxes, std::int64_t longest_side,
                               int ranks) {
    std::vector<Corner> centres;
    std::vector<double> cells;
    for (const auto& [first, end] : boxes) {
        centres.push_back(
            {(first[0] + end[0]) / 2, (first[1] + end[1]) / 2, (first[2] + end[2]) / 2});
        cells.push_back(double(end[0] - first[0]) * double(end[1] - first[1]) *
                        double(end[2] - first[2]));
    }
    const double share = std::reduce(cells.begin(), cells.end()) / ranks;
    std::vector<int> owners(boxes.size());
    double before = 0;
    for (const std::size_t box : detail::along_curve(centres, longest_side)) {
        owners[box] = int((before + cells[box] / 2) / share);
        before += cells[box];
    }
    return owners;
}

}  // namespace

std::vector<std::vector<int>> balance_patches(const Hierarchy& hierarchy, int ranks) {
    detail::require(ranks >= 1, "the number of ranks is ", ranks, "; allowed: at least 1");
    Hierarchy checked = hierarchy;
    checked.gas_faces = all_faces(Boundary::automatic);
    checked.gravity_faces = all_faces(GravityFace::open);
    validate(checked);
    std::vector<std::vector<int>> owners(hierarchy.levels.size() + hierarchy.boxes.size());
    std::vector<std::int64_t> longest_side{std::ranges::max(hierarchy.root_cells)};
    checked.ratios.resize(owners.size() - 1, 2);
    for (const int ratio : checked.ratios) longest_side.push_back(longest_side.back() * ratio);

    for (std::size_t level = 0; level < hierarchy.boxes.size(); ++level)
        owners[level] = balance_boxes(hierarchy.boxes[level], longest_side[level], ranks);
    RankAt over;
    for (std::size_t level = hierarchy.levels.size(); level-- > 0;) {
        const std::vector<Corner>& corners = hierarchy.levels[level];
        owners[level] = balance_level(corners, longest_side[level], over, ranks);
        if (level > 0)
            over = ranks_of_children(corners, owners[level], hierarchy.patch_size,
                                     checked.ratios[level - 1]);
    }
    return owners;
}

}  // namespace poisson_gravity
