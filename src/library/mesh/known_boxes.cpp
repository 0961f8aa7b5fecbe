#include "src/library/mesh/known_boxes.hpp"

namespace poisson_gravity::detail {

KnownBoxes::KnownBoxes(const BoxLevels& own, std::vector<int> block_level, const Ranks* ranks,
                       bool are_patches)
    : block_level_(std::move(block_level)),
      rank_(ranks != nullptr ? ranks->rank() : 0),
      noun_(are_patches ? "patch" : "box") {
    for (int level = 0; level < int(own.size()); ++level)
        for (std::size_t index = 0; index < own[level].size(); ++index)
            own_.push_back({own[level][index], {level, rank_, index}, own_.size()});
}

std::string KnownBoxes::name_of(const NamedBox& box) const {
    return text_of(noun_, " ", box.name.index,
                   box.name.rank != rank_ ? text_of(" of rank ", box.name.rank) : "");
}

std::string KnownBoxes::described(const NamedBox& box) const {
    return text_of(name_of(box), box.name.rank != rank_ ? " on" : " of", " level ", box.name.level,
                   ", at cell ", coordinates(box.first), ",");
}

std::string coordinates(const Corner& cell) {
    return text_of("(", cell[0], ", ", cell[1], ", ", cell[2], ")");
}

}  // namespace poisson_gravity::detail
