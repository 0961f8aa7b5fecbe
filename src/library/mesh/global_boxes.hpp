// The caller's boxes of all ranks. Every rank has the same list, and so makes the same blocks.
#pragma once

#include <string>
#include <vector>

#include "detail/mesh/box_cover.hpp"
#include "detail/ranks/ranks.hpp"

namespace poisson_gravity::detail {

using BoxLevels = std::vector<std::vector<Box>>;

struct NamedBox : Box {
    BoxName name;
    std::uint32_t number;  // among the boxes of all levels on its rank

    Cell size() const {
        return {int(end[0] - first[0]), int(end[1] - first[1]), int(end[2] - first[2])};
    }
};

class GlobalBoxes {
public:
    GlobalBoxes() = default;
    // `ranks` is null unless the plan is distributed.
    GlobalBoxes(const BoxLevels& own, Ranks* ranks, bool are_patches);

    const std::vector<NamedBox>& all() const { return boxes_; }  // level by level, rank by rank
    int rank() const { return rank_; }
    int ranks() const { return std::max(ranks_, 1); }

    // As another box's rank would call it.
    std::string name_of(const NamedBox& box) const;

    // These throw Error (invalid_argument) on all ranks alike.
    template <class... Parts>
    [[noreturn]] void refuse(const NamedBox& box, const Parts&... parts) const {
        raise(box.name.rank, text_of(described(box), parts...));
    }
    [[noreturn]] void raise(int rank, const std::string& message) const;

private:
    std::string described(const NamedBox& box) const;

    std::vector<NamedBox> boxes_;
    int rank_ = 0;
    int ranks_ = 0;
    const char* noun_ = "box";
};

// Of a cell, in messages.
std::string coordinates(const Corner& cell);

}  // namespace poisson_gravity::detail
