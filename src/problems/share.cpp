#include "problems/share.hpp"

#include <string_view>

namespace poisson_gravity::app {
namespace {

// One path can lead to different files on different nodes.
void require_same_mesh(const Hierarchy& whole, const Communicator& ranks) {
    std::size_t digest = whole.patch_size;
    for (const std::vector<Corner>& level : whole.levels)
        digest = 31 * digest +
                 std::hash<std::string_view>()(
                     {reinterpret_cast<const char*>(level.data()), level.size() * sizeof(Corner)});
    if (digest != ranks.gather(digest).front())
        throw Error(ErrorKind::invalid_argument,
                    "its mesh is not that of rank 0; every rank needs the same input and flags");
}

}  // namespace

Share::Share(const Hierarchy& whole, const Communicator& ranks)
    : ranks_(&ranks), rank_(ranks.rank()), own_(whole), level_starts_{0} {
    require_same_mesh(whole, ranks);
    const std::vector<std::vector<int>> balanced = balance_patches(whole, ranks.size());
    std::vector<std::uint32_t> held(ranks.size());
    for (std::size_t level = 0; level < balanced.size(); ++level) {
        std::vector<Corner> corners;
        for (std::size_t at = 0; at < balanced[level].size(); ++at) {
            const int owner = balanced[level][at];
            if (owner == rank_) {
                corners.push_back(whole.levels[level][at]);
                numbers_.push_back(static_cast<std::uint32_t>(owners_.size()));
            }
            owners_.push_back(owner);
            slots_.push_back(held[owner]++);
        }
        own_.levels[level] = std::move(corners);
        level_starts_.push_back(owners_.size());
    }
}

std::size_t Share::place_on_level(std::size_t level, int rank, std::size_t index) const {
    const std::size_t first = level_starts_[level];
    for (std::size_t patch = first; patch < level_starts_[level + 1]; ++patch)
        if (owner(patch) == rank && index-- == 0) return patch - first;
    return 0;
}

}  // namespace poisson_gravity::app
