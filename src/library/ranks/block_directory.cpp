#include "src/library/ranks/block_directory.hpp"

#include <tuple>

#include "src/library/ranks/directory.hpp"
#include "src/library/ranks/sorted_run.hpp"

namespace poisson_gravity::detail {
namespace {

struct ShadowNotice {
    BlockCoord coord;
    Shadow shadow;
};

// A region is to blocks what a block is to cells.
CellBox blocks_of(const Box& box) { return CellBox{box.first, box.end}.blocks(); }

}  // namespace

template <class T, class Make, class Take>
void BlockDirectory::trade(const Make& make, const Take& take) {
    const ByRank<T> lists = ranks_.alltoallv<T>(failure_, make);
    Ranks::unless_failed(failure_, [&] {
        for (const std::vector<T>& list : lists) std::ranges::for_each(list, take);
    });
}

void BlockDirectory::finish() const {
    if (failure_) std::rethrow_exception(failure_);
}

BlockDirectory::Stake BlockDirectory::stake_in(const CoveringBlock& block) {
    if (block.given.empty()) return block.shadow.touched.empty() ? nearby : under_boxes;
    return 2 * block.given.count() > block_cells ? most_cells : some_cells;
}

ByRank<BlockDirectory::Bid> BlockDirectory::bids_for(const CoveringLevels& levels,
                                                     const Domain& domain) const {
    ByRank<Bid> bids(ranks_.size());
    for (int level = 0; level < int(levels.size()); ++level) {
        std::array<PatchSet, stakes> wanted;
        for (const CoveringBlock& block : levels[level].blocks)
            if (same_coord(nearest_inside(block.coord, domain, level), block.coord))
                wanted[stake_in(block)].add(block.coord);
        for (int stake = 0; stake < stakes; ++stake)
            for (const auto& [region, blocks] : wanted[stake].regions())
                bids[home_of(level, region, ranks_.size())].push_back(
                    {level, Stake(stake), ranks_.rank(), region, blocks});
    }
    return bids;
}

std::span<const BlockDirectory::Bid> BlockDirectory::bids_in(int level,
                                                             const BlockCoord& region) const {
    return run_of(heard_, std::tie(std::as_const(level), region),
                  [](const Bid& bid) { return std::tie(bid.level, bid.region); });
}

// Each bidder hears who has won the blocks that it has lost.
ByRank<BlockDirectory::Bid> BlockDirectory::awards(const ByRank<Bid>& bids) {
    heard_ = joined(bids);
    std::ranges::sort(heard_, {}, [](const Bid& bid) {
        return std::tuple(bid.level, bid.region, -bid.stake, bid.rank);
    });
    ByRank<Bid> awards(ranks_.size());
    for (std::size_t first = 0; first < heard_.size();) {
        const std::span<const Bid> rivals = bids_in(heard_[first].level, heard_[first].region);
        std::vector<Bid> winners;
        for (Bid bid : rivals) {
            for (Bid winner : winners) {
                winner.blocks = winner.blocks & bid.blocks;
                bid.blocks = bid.blocks - winner.blocks;
                if (!winner.blocks.empty()) awards[bid.rank].push_back(winner);
            }
            if (!bid.blocks.empty()) winners.push_back(bid);
        }
        first += rivals.size();
    }
    return awards;
}

void BlockDirectory::choose_owners(CoveringLevels& levels, const Domain& domain) {
    const ByRank<Bid> bids =
        ranks_.alltoallv<Bid>(failure_, [&] { return bids_for(levels, domain); });
    trade<Bid>([&] { return awards(bids); },
               [&](const Bid& winner) {
                   PatchSet::for_each_in(winner.region, winner.blocks, [&](const BlockCoord& at) {
                       levels[winner.level].insert(at).other_owner = winner.rank;
                   });
               });
    // Margins and padding go with the blocks at the faces, whose owners need them too.
    for (int level = 0; level < int(levels.size()); ++level)
        for (CoveringBlock& block : levels[level].blocks)
            if (const BlockCoord inside = nearest_inside(block.coord, domain, level);
                !same_coord(inside, block.coord))
                block.other_owner = levels[level].find(inside)->other_owner;
}

ByRank<NamedBox> BlockDirectory::by_home(const KnownBoxes& boxes) const {
    ByRank<NamedBox> posted(ranks_.size());
    for (const NamedBox& box : boxes.own())
        blocks_of(box).for_each_block([&](const BlockCoord& region) {
            std::vector<NamedBox>& list =
                posted[home_of(boxes.level_of(box), region, ranks_.size())];
            if (list.empty() || list.back().number != box.number) list.push_back(box);
        });
    return posted;
}

ByRank<BlockDirectory::BoxNotice> BlockDirectory::notices_of(const ByRank<NamedBox>& posted,
                                                             const KnownBoxes& boxes) const {
    ByRank<BoxNotice> notices(ranks_.size());
    for (const std::vector<NamedBox>& of_rank : posted)
        for (const NamedBox& box : of_rank)
            blocks_of(box).for_each_block([&](const BlockCoord& region) {
                const CellMask overlapped(blocks_of(box).span_in(region));
                for (const Bid& bid : bids_in(boxes.level_of(box), region))
                    if (const CellMask both = overlapped & bid.blocks;
                        bid.rank != box.name.rank && !both.empty())
                        notices[bid.rank].push_back({box, region, both});
            });
    return notices;
}

void BlockDirectory::add_foreign_boxes(KnownBoxes& boxes, CoveringLevels& levels) {
    const ByRank<NamedBox> posted =
        ranks_.alltoallv<NamedBox>(failure_, [&] { return by_home(boxes); });
    trade<BoxNotice>([&] { return notices_of(posted, boxes); },
                     [&](const BoxNotice& notice) {
                         const NamedBox& box = boxes.keep(notice.box);
                         PatchSet::for_each_in(
                             notice.region, notice.blocks, [&](const BlockCoord& at) {
                                 levels[boxes.level_of(box)].insert(at).add_source(box, boxes);
                             });
                     });
}

void BlockDirectory::complete_shadows(CoveringLevels& levels) {
    for (int level = int(levels.size()) - 2; level >= 0; --level) {
        CoveringLevel& parents = levels[level];
        const auto for_owners = [&] {
            for (const CoveringBlock& block : levels[level + 1].blocks)
                if (!block.other_owner)
                    parents.insert(parent_of(block.coord)).shadow.merge(block.shadow_on_parent());
            ByRank<ShadowNotice> notices(ranks_.size());
            for (const CoveringBlock& block : parents.blocks)
                if (block.other_owner && !block.shadow.touched.empty())
                    notices[*block.other_owner].push_back({block.coord, block.shadow});
            return notices;
        };
        trade<ShadowNotice>(for_owners, [&](const ShadowNotice& notice) {
            parents.insert(notice.coord).shadow.merge(notice.shadow);
        });
    }
}

void BlockDirectory::list_exported(BoxCover& cover) {
    const auto for_boxes = [&] {
        ByRank<SharedOverlap> wanted(ranks_.size());
        for (const SharedOverlap& imported : cover.imported)
            wanted[imported.rank].emplace_back(imported).rank = ranks_.rank();
        return wanted;
    };
    trade<SharedOverlap>(for_boxes,
                         [&](const SharedOverlap& shared) { cover.exported.push_back(shared); });
}

}  // namespace poisson_gravity::detail
