#include "src/library/mesh/global_boxes.hpp"

namespace poisson_gravity::detail {

GlobalBoxes::GlobalBoxes(const BoxLevels& own, Ranks* ranks, bool are_patches)
    : rank_(ranks != nullptr ? ranks->rank() : 0),
      ranks_(ranks != nullptr ? ranks->size() : 0),
      noun_(are_patches ? "patch" : "box") {
    std::vector<std::uint32_t> counts(this->ranks());
    for (int level = 0; level < int(own.size()); ++level) {
        const std::size_t count = own[level].size();
        const std::vector<std::size_t> starts =
            Ranks::starts_of(ranks != nullptr ? ranks->gather(count) : std::vector{count});
        const std::vector<Box> of_all =
            ranks != nullptr ? ranks->allgatherv(own[level], starts) : own[level];
        for (int rank = 0; rank < this->ranks(); ++rank)
            for (std::size_t box = starts[rank]; box < starts[rank + 1]; ++box)
                boxes_.push_back({of_all[box],
                                  {rank, level, std::uint32_t(box - starts[rank])},
                                  counts[rank]++});
    }
}

std::string GlobalBoxes::name_of(const NamedBox& box) const {
    return text_of(noun_, " ", box.name.index,
                   ranks_ > 0 ? text_of(" of rank ", box.name.rank) : "");
}

std::string GlobalBoxes::described(const NamedBox& box) const {
    return text_of(noun_, " ", box.name.index, " of level ", box.name.level, ", at cell ",
                   coordinates(box.first), ",");
}

void GlobalBoxes::raise(int rank, const std::string& message) const {
    if (ranks_ == 0) throw Error(ErrorKind::invalid_argument, message);
    throw SharedError(ErrorKind::invalid_argument, text_of("rank ", rank, ": ", message));
}

std::string coordinates(const Corner& cell) {
    return text_of("(", cell[0], ", ", cell[1], ", ", cell[2], ")");
}

}  // namespace poisson_gravity::detail
