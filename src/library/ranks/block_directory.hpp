// How ranks agree on the blocks that cover their boxes, though none knows them all. Each bids for
// those that it needs. A block's home rank awards it, and tells all bidders of the boxes in it.
#pragma once

#include "src/library/mesh/covering_level.hpp"

namespace poisson_gravity::detail {

// All ranks call the same functions, each of which takes rounds of Ranks::alltoallv() once they
// have agreed. Only finish() throws.
class BlockDirectory {
public:
    explicit BlockDirectory(Ranks& ranks) : ranks_(ranks) {}

    // It comes first, and takes two rounds.
    void choose_owners(CoveringLevels& levels, const Domain& domain);

    // Adds other ranks' boxes to the blocks that this one has bid for, in two rounds.
    void add_foreign_boxes(KnownBoxes& boxes, CoveringLevels& levels);

    // Of the own blocks, once they have all boxes. It takes a round for each refined level.
    void complete_shadows(CoveringLevels& levels);

    // Tells the ranks of the imported overlaps' boxes, in one round.
    void list_exported(BoxCover& cover);

    // Throws the rank's first failure.
    void finish() const;

private:
    // The highest wins.
    enum Stake : int { nearby, under_boxes, some_cells, most_cells, stakes };

    struct Bid {
        int level;
        Stake stake;
        int rank;
        BlockCoord region;
        CellMask blocks;
    };

    // A box in some of a region's blocks.
    struct BoxNotice {
        NamedBox box;
        BlockCoord region;
        CellMask blocks;
    };

    static Stake stake_in(const CoveringBlock& block);
    ByRank<Bid> bids_for(const CoveringLevels& levels, const Domain& domain) const;
    ByRank<Bid> awards(const ByRank<Bid>& bids);
    std::span<const Bid> bids_in(int level, const BlockCoord& region) const;
    ByRank<NamedBox> by_home(const KnownBoxes& boxes) const;
    ByRank<BoxNotice> notices_of(const ByRank<NamedBox>& posted, const KnownBoxes& boxes) const;

    // Hands each of what make() has for this rank to take().
    template <class T, class Make, class Take>
    void trade(const Make& make, const Take& take);

    Ranks& ranks_;
    std::exception_ptr failure_;
    std::vector<Bid> heard_;  // as a home; region by region, and the highest first
};

}  // namespace poisson_gravity::detail
