#include "src/library/ranks/orders.hpp"

namespace poisson_gravity::detail {
namespace {

PartList listed(MemorySpace& space, const ByRank<Part>& by_rank) {
    std::vector<Part> parts;
    std::vector<std::size_t> cells_before{0};
    for (int rank = 0; rank < int(by_rank.size()); ++rank) {
        std::size_t cells = cells_before.back();
        for (const Part& part : by_rank[rank]) {
            parts.push_back({part.slot, rank, part.first, part.size, cells});
            cells += part.cells();
        }
        cells_before.push_back(cells + cells % 2);
    }
    return {table_of(space, parts), cells_before, table_of(space, cells_before)};
}

}  // namespace

void Orders::add(Slot slot, const CellBox& cells, int lender, Slot lenders_slot,
                 const Corner& lenders_first) {
    const auto part = [&](Slot of, const Corner& first) {
        Part made{of, lender, {}, {}, 0};
        for (int axis = 0; axis < 3; ++axis) {
            made.first[axis] = int(first[axis]);
            made.size[axis] = std::uint8_t(cells.end[axis] - cells.first[axis]);
        }
        return made;
    };
    borrowed_[lender].push_back(part(slot, cells.first));
    lent_[lender].push_back(part(lenders_slot, lenders_first));
}

Pattern Orders::settle(Ranks& ranks, MemorySpace& space) {
    lent_ = ranks.trade(lent_);
    return {listed(space, borrowed_), listed(space, lent_)};
}

}  // namespace poisson_gravity::detail
