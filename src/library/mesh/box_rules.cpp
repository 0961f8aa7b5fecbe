#include "src/library/mesh/box_rules.hpp"

namespace poisson_gravity::detail {
namespace {

struct RootBlock {
    BlockCoord coord;
    CellMask gap;
};

// It stops there, so it is quick for a domain that is far too large.
void refuse_first_gap(const std::vector<RootBlock>& blocks, const CellBox& domain) {
    ByRegion<CellMask> gaps;
    for (const RootBlock& block : blocks) gaps[block.coord] = block.gap;
    domain.for_each_block([&](const BlockCoord& coord) {
        const CellMask gap = gaps.try_emplace(coord, domain.span_in(coord)).first->second;
        if (gap.empty()) return;
        fail(ErrorKind::invalid_argument,
             "the mesh does not cover the domain: it lacks the root's cell ",
             coordinates(moved(corner_of(coord), gap.first_cell())), ", or a part of it");
    });
}

}  // namespace

void require_inside(const KnownBoxes& boxes, const Domain& domain) {
    double overlaps = 0;
    for (const NamedBox& box : boxes.own()) {
        const Corner cells = CellBox::of(domain, boxes.level_of(box)).end;
        const auto refuse = [&](const auto&... parts) {
            fail(ErrorKind::invalid_argument, boxes.described(box), parts...);
        };
        double of_box = 1;
        for (int axis = 0; axis < 3; ++axis) {
            if (box.end[axis] <= box.first[axis])
                refuse(" has no cells: it ends at ", coordinates(box.end));
            if (box.first[axis] < 0 || box.end[axis] > cells[axis])
                refuse(" lies outside the domain of ", cells[0], " x ", cells[1], " x ", cells[2],
                       " cells");
            of_box *= double(blocks_to(box.end[axis] - 1) - blocks_to(box.first[axis]) + 1);
        }
        overlaps += of_box;
    }
    require_few_enough(std::size_t(std::min(overlaps, 1e18)), {});
}

// A MeshError yields to that of a rank which has failed, and so withheld its shadows.
void require_whole_cover(const KnownBoxes& boxes, const CoveringLevels& levels) {
    for (int level = 0; level < int(levels.size()); ++level)
        for (const CoveringBlock& block : levels[level].blocks) {
            const CellMask partly = (block.given & block.shadow.touched) - block.shadow.covered;
            if (block.other_owner || partly.empty()) continue;
            const Cell cell = partly.first_cell();
            throw MeshError(
                level,
                text_of(boxes.described(block.box_at(cell)), " has the cell ",
                        coordinates(block.cell_at(cell)),
                        ", of which finer boxes cover only a part; allowed: all of it or none"));
        }
}

// No rank may know of a block that is missing, so they count those that are whole.
void require_no_gap(const CoveringLevel& root, const Domain& domain, Ranks* ranks) {
    const CellBox cells = CellBox::of(domain, 0);
    const auto for_each_own = [&](const auto& visit) {
        for (const CoveringBlock& block : root.blocks)
            if (const CellMask inside(cells.span_in(block.coord));
                !block.other_owner && !inside.empty())
                visit(RootBlock{block.coord, inside - block.given - block.shadow.covered});
    };
    std::size_t whole = 0;
    for_each_own([&](const RootBlock& block) { whole += block.gap.empty() ? 1 : 0; });
    if (std::int64_t(ranks != nullptr ? ranks->sum(whole) : whole) == cells.blocks().size()) return;
    std::vector<RootBlock> own;
    for_each_own([&](const RootBlock& block) { own.push_back(block); });
    if (ranks != nullptr) own = ranks->allgatherv(own);
    refuse_first_gap(own, cells);
}

}  // namespace poisson_gravity::detail
