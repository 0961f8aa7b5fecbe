// Turns what each rank asks of the others into the lists by which all of them pack and unpack.
#pragma once

#include "detail/ranks/partition.hpp"
#include "src/library/ranks/tables.hpp"

namespace poisson_gravity::detail {

// For the cells of a BoxCopy, on their owner's side.
struct CopyRequest {
    BlockCoord block;  // a slot, as its x, unless the plan has a way to find one
    Cell first;
    int plan;  // among those that are settled together
    std::array<std::uint8_t, 8> size;
};

class CopyPlanBuilder {
public:
    using FindSlot = std::function<Slot(const BlockCoord&)>;

    CopyPlanBuilder() = default;
    explicit CopyPlanBuilder(FindSlot find_own) : find_own_(std::move(find_own)) {}

    // These cells of a slot here are those of the owner's block from `owners_first` on.
    void add(Slot slot, const Cell& first, const Cell& size, int owner,
             const BlockCoord& owners_block, const Cell& owners_first);

    // One round of Ranks::alltoallv() for them all. Afterwards, owned() is what the ranks have
    // asked of this one.
    static void settle(std::span<CopyPlanBuilder> builders, Ranks& ranks, int threads,
                       std::exception_ptr& failure);
    const std::vector<BoxCopy>& owned() const { return owned_; }

    // It is complete once `tables` is finished.
    void build(CopyPlan& plan, int ranks, Tables& tables);

private:
    void take(const ByRank<CopyRequest>& asked, int plan);

    FindSlot find_own_;
    std::vector<BoxCopy> ghosts_;
    std::vector<CopyRequest> requests_;  // one for each of those
    std::vector<BoxCopy> owned_;
};

}  // namespace poisson_gravity::detail
