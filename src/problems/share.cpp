#include "problems/share.hpp"

#include <string_view>

namespace poisson_gravity::app {
namespace {

// One path can lead to different files on different nodes.
void require_same_mesh(const Hierarchy& whole, const Communicator& ranks) {
    std::size_t digest = whole.patch_size;
    const auto add = [&digest](const auto& list) {
        digest =
            31 * digest + std::hash<std::string_view>()({reinterpret_cast<const char*>(list.data()),
                                                         std::span(list).size_bytes()});
    };
    std::ranges::for_each(whole.levels, add);
    std::ranges::for_each(whole.boxes, add);
    add(whole.ratios);
    if (digest != ranks.gather(digest).front())
        throw Error(ErrorKind::invalid_argument,
                    "its mesh is not that of rank 0; every rank needs the same input and flags");
}

template <class T>
void keep_own(std::vector<T>& level, const std::vector<int>& owners, int rank) {
    std::vector<T> own;
    for (std::size_t at = 0; at < level.size(); ++at)
        if (owners[at] == rank) own.push_back(level[at]);
    level = std::move(own);
}

}  // namespace

Share::Share(const Hierarchy& whole, const Communicator& ranks)
    : ranks_(&ranks), rank_(ranks.rank()), own_(whole), level_starts_{0} {
    require_same_mesh(whole, ranks);
    const std::vector<std::vector<int>> owners = balance_patches(whole, ranks.size());
    struct Held {
        std::uint32_t boxes = 0;
        std::size_t cells = 0;
        std::size_t faces = 0;
    };
    std::vector<Held> held(ranks.size());
    boxes_.reserve(whole.patches());
    for (std::uint32_t level = 0; level < owners.size(); ++level) {
        for (std::size_t at = 0; at < owners[level].size(); ++at) {
            const Box box = box_at(whole, level, at);
            const auto number = static_cast<std::uint32_t>(boxes_.size());
            const int owner = owners[level][at];
            auto& [slot, cells, faces] = held[owner];
            boxes_.push_back({box, number, level, owner, slot++, cells, faces});
            cells += count_cells(box);
            faces += count_cell_faces(box);
            if (owner == rank_) numbers_.push_back(number);
        }
        level_starts_.push_back(boxes_.size());
        if (has_patches(whole))
            keep_own(own_.levels[level], owners[level], rank_);
        else
            keep_own(own_.boxes[level], owners[level], rank_);
    }
}

std::size_t Share::own_size(const FieldLayout& layout) const {
    if (numbers_.empty()) return 0;
    const MeshBox& last = boxes_[numbers_.back()];
    return layout.start(last) + layout.size(last);
}

std::size_t Share::place_on_level(std::size_t level, int rank, std::size_t index) const {
    for (const MeshBox& box : boxes(level))
        if (box.owner == rank && index-- == 0) return box.number - level_starts_[level];
    return 0;
}

}  // namespace poisson_gravity::app
