#include "src/library/ranks/copy_plan_builder.hpp"

namespace poisson_gravity::detail {
namespace {

CopyList listed(MemorySpace& space, const ByRank<BoxCopy>& by_rank) {
    std::vector<BoxCopy> parts;
    std::vector<std::size_t> cells_before{0};
    for (int rank = 0; rank < int(by_rank.size()); ++rank) {
        std::size_t cells = cells_before.back();
        for (const BoxCopy& part : by_rank[rank]) {
            parts.push_back({part.slot, rank, part.first, part.size, cells});
            cells += part.cells();
        }
        cells_before.push_back(cells + cells % 2);
    }
    return {table_of(space, parts), cells_before, table_of(space, cells_before)};
}

}  // namespace

void CopyPlanBuilder::add(Slot slot, const CellBox& cells, int owner, Slot owners_slot,
                          const Corner& owners_first) {
    const auto part = [&](Slot of, const Corner& first) {
        BoxCopy made{of, owner, {}, {}, 0};
        for (int axis = 0; axis < 3; ++axis) {
            made.first[axis] = int(first[axis]);
            made.size[axis] = std::uint8_t(cells.end[axis] - cells.first[axis]);
        }
        return made;
    };
    ghosts_[owner].push_back(part(slot, cells.first));
    owned_[owner].push_back(part(owners_slot, owners_first));
}

CopyPlan CopyPlanBuilder::settle(Ranks& ranks, MemorySpace& space) {
    owned_ = ranks.alltoallv(owned_);
    return {listed(space, ghosts_), listed(space, owned_)};
}

}  // namespace poisson_gravity::detail
