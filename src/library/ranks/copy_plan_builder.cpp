#include "src/library/ranks/copy_plan_builder.hpp"

#include "src/library/ranks/side_by_side.hpp"
#include "src/library/ranks/sorted_run.hpp"

namespace poisson_gravity::detail {
namespace {

void list(CopyList& list, const std::vector<BoxCopy>& copies, int ranks, Tables& tables) {
    std::vector<std::size_t> cells(ranks), counts(ranks);
    for (const BoxCopy& copy : copies) {
        cells[copy.rank] += copy.cells();
        ++counts[copy.rank];
    }
    for (std::size_t& of_rank : cells) of_rank += of_rank % 2;
    list.cells_before = cells = Ranks::starts_of(cells);
    counts = Ranks::starts_of(counts);
    std::vector<BoxCopy> sorted(copies.size());
    for (BoxCopy copy : copies) {
        copy.cells_before = std::exchange(cells[copy.rank], cells[copy.rank] + copy.cells());
        sorted[counts[copy.rank]++] = copy;
    }
    list.table.count = sorted.size();
    tables.add(sorted, list.table.copies);
    tables.add(list.cells_before, list.table.cells_before);
}

}  // namespace

void CopyPlanBuilder::add(Slot slot, const Cell& first, const Cell& size, int owner,
                          const BlockCoord& owners_block, const Cell& owners_first) {
    const auto [x, y, z] =
        std::array{std::uint8_t(size[0]), std::uint8_t(size[1]), std::uint8_t(size[2])};
    ghosts_.push_back({slot, owner, first, {x, y, z}, 0});
    requests_.push_back({owners_block, owners_first, 0, {x, y, z}});
}

void CopyPlanBuilder::settle(std::span<CopyPlanBuilder> builders, Ranks& ranks, int threads,
                             std::exception_ptr& failure) {
    const ByRank<CopyRequest> asked = ranks.alltoallv<CopyRequest>(failure, [&] {
        std::vector<std::size_t> counts(ranks.size());
        for (const CopyPlanBuilder& builder : builders)
            for (const BoxCopy& copy : builder.ghosts_) ++counts[copy.rank];
        ByRank<CopyRequest> by_owner(ranks.size());
        for (int rank = 0; rank < ranks.size(); ++rank) by_owner[rank].reserve(counts[rank]);
        for (int plan = 0; plan < int(builders.size()); ++plan)
            for (std::size_t copy = 0; copy < builders[plan].ghosts_.size(); ++copy)
                by_owner[builders[plan].ghosts_[copy].rank]
                    .emplace_back(builders[plan].requests_[copy])
                    .plan = plan;
        return by_owner;
    });
    Ranks::unless_failed(failure, [&] {
        side_by_side(threads, 0, int(builders.size()),
                     [&](int plan) { builders[plan].take(asked, plan); });
    });
}

void CopyPlanBuilder::take(const ByRank<CopyRequest>& asked, int plan) {
    for (int rank = 0; rank < int(asked.size()); ++rank)
        for (const auto& [block, first, of_plan, size] :
             run_of(asked[rank], plan, &CopyRequest::plan)) {
            const Slot slot = find_own_ ? find_own_(block) : Slot(block[0]);
            owned_.push_back({slot, rank, first, {size[0], size[1], size[2]}, 0});
        }
}

void CopyPlanBuilder::build(CopyPlan& plan, int ranks, Tables& tables) {
    list(plan.ghosts, ghosts_, ranks, tables);
    list(plan.owned, owned_, ranks, tables);
}

}  // namespace poisson_gravity::detail
