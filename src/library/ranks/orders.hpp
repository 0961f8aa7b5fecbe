// Turns what each rank asks of the others into the lists by which all of them pack and unpack.
#pragma once

#include "detail/ranks/partition.hpp"
#include "src/library/ranks/wishes.hpp"

namespace poisson_gravity::detail {

class Orders {
public:
    explicit Orders(const Ranks& ranks) : borrowed_(ranks.size()), lent_(ranks.size()) {}

    // The cells of a slot here are those of the lender's slot from `lenders_first` on.
    void add(Slot slot, const CellBox& cells, int lender, Slot lenders_slot,
             const Corner& lenders_first);

    // With all ranks. Afterwards, lent() is what they have asked of this one.
    Pattern settle(Ranks& ranks, MemorySpace& space);
    const ByRank<Part>& lent() const { return lent_; }

private:
    ByRank<Part> borrowed_;
    ByRank<Part> lent_;
};

template <class T>
Buffer<T> table_of(MemorySpace& space, const std::vector<T>& values) {
    Buffer<T> table(space, values.size(), Holds::table);
    table.assign(values);
    return table;
}

}  // namespace poisson_gravity::detail
