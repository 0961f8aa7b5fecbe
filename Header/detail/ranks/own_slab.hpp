// A rank's place among the slabs of a convolution.
#pragma once

#include "detail/ranks/transposition.hpp"

namespace poisson_gravity::detail {

// Without messages there is one process.
class OwnSlab {
public:
    OwnSlab(const FftGrid& grid, MessageBuffers* messages, const SlabRules& rules)
        : messages_(messages),
          rank_(messages != nullptr ? messages->ranks().rank() : 0),
          slabs_(grid, messages != nullptr ? messages->ranks().size() : 1, rules) {}

    const Slabs& slabs() const { return slabs_; }

    // Only the source's planes are in memory.
    FftGrid part_of(FftGrid grid) const {
        for (const int axis : {1, 2})
            grid.cells[axis] = slabs_.of(rank_, axis).end - slabs_.of(rank_, axis).first;
        grid.planes = grid.cells[2];
        return grid;
    }

    // With the ranks that have the same rows.
    Transposition across_layers() const {
        return {messages_, slabs_.layers(), rank_ / slabs_.strips(), slabs_.strips()};
    }

    // With those that have the same planes. A strip is its share of so many things that have rows,
    // and a slab is all rows of a few of them.
    Transposition across_strips(int things) const {
        return {messages_, {things, slabs_.strips()}, rank_ % slabs_.strips(), 1};
    }

    // All ranks call it, with what decides their layouts and bits.
    void require_alike(int kind, const char* what) const {
        if (messages_ == nullptr) return;
        const std::vector<int> kinds = messages_->ranks().gather(kind);
        for (std::size_t other = 1; other < kinds.size(); ++other)
            if (kinds[other] != kinds[0])
                fail(ErrorKind::unavailable, "ranks 0 and ", other, " have ", what,
                     "; all ranks of a plan need the same");
    }

private:
    MessageBuffers* messages_;
    int rank_;
    Slabs slabs_;
};

}  // namespace poisson_gravity::detail
