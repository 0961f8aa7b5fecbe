// Turns what each rank asks of the others into the lists by which all of them pack and unpack.
#pragma once

#include "detail/ranks/partition.hpp"
#include "src/library/ranks/ghost_requests.hpp"

namespace poisson_gravity::detail {

class CopyPlanBuilder {
public:
    explicit CopyPlanBuilder(const Ranks& ranks) : ghosts_(ranks.size()), owned_(ranks.size()) {}

    // The cells of a slot here are those of the lender's slot from `owners_first` on.
    void add(Slot slot, const CellBox& cells, int owner, Slot owners_slot,
             const Corner& owners_first);

    // With all ranks. Afterwards, owned() is what they have asked of this one.
    CopyPlan settle(Ranks& ranks, MemorySpace& space);
    const ByRank<BoxCopy>& owned() const { return owned_; }

private:
    ByRank<BoxCopy> ghosts_;
    ByRank<BoxCopy> owned_;
};

template <class T>
Buffer<T> table_of(MemorySpace& space, const std::vector<T>& values) {
    Buffer<T> table(space, values.size(), Holds::table);
    table.assign(values);
    return table;
}

}  // namespace poisson_gravity::detail
