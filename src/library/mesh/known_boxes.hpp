// The caller's boxes that a rank knows: its own, and those of others that overlap its blocks.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "detail/mesh/box_cover.hpp"
#include "detail/ranks/ranks.hpp"

namespace poisson_gravity::detail {

using BoxLevels = std::vector<std::vector<Box>>;

struct NamedBox : Box {
    GlobalName name;
    std::size_t number;  // among the boxes of all levels on its rank

    Cell size() const {
        return {int(end[0] - first[0]), int(end[1] - first[1]), int(end[2] - first[2])};
    }
};

// No box moves while it lives.
class KnownBoxes {
public:
    // `block_level` has the solver's level for each of the caller's. `ranks` is null unless the
    // plan is distributed.
    KnownBoxes(const BoxLevels& own, std::vector<int> block_level, const Ranks* ranks,
               bool are_patches);

    const std::vector<NamedBox>& own() const { return own_; }
    const NamedBox& keep(const NamedBox& foreign) { return foreign_.emplace_back(foreign); }

    int rank() const { return rank_; }
    int levels() const { return block_level_.back() + 1; }  // of the solver, as is the next
    int level_of(const NamedBox& box) const { return block_level_[box.name.level]; }

    // For messages: beside another box of its level, and as the subject.
    std::string name_of(const NamedBox& box) const;
    std::string described(const NamedBox& box) const;

private:
    std::vector<NamedBox> own_;
    std::deque<NamedBox> foreign_;
    std::vector<int> block_level_;
    int rank_;
    const char* noun_;
};

// Of a cell, in messages.
std::string coordinates(const Corner& cell);

}  // namespace poisson_gravity::detail
