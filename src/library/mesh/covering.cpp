#include "src/library/mesh/covering.hpp"

#include <algorithm>

#include "src/library/mesh/box_rules.hpp"
#include "src/library/mesh/force_blocks.hpp"
#include "src/library/mesh/needed_blocks.hpp"
#include "src/library/mesh/rank_cover.hpp"

namespace poisson_gravity::detail {
namespace {

// A cell that no box of its own level gives takes the source of its parent.
void inherit_sources(CoveringBlock& block, const CoveringLevel* coarser, const CellBox& domain) {
    CellMask rest = CellMask(domain.span_in(block.coord)) - block.given;
    if (rest.empty()) return;
    const CoveringBlock* parent =
        coarser != nullptr ? coarser->find(parent_of(block.coord)) : nullptr;
    for (std::size_t at = 0; parent != nullptr && at < parent->sources.size() && !rest.empty();
         ++at) {
        const auto [box, cells] = parent->sources[at];
        CellBox children{parent->cell_at(cells.first), {}};
        for (int axis = 0; axis < 3; ++axis) {
            children.first[axis] *= 2;
            children.end[axis] = children.first[axis] + 2 * cells.size[axis];
        }
        const CellMask taken = CellMask(children.span_in(block.coord)) & rest;
        taken.for_each_span([&, box = box](const CellSpan& span) {
            block.sources.push_back({box, span});
        });
        rest = rest - taken;
    }
    block.lacks_cells = !rest.empty();
}

// A block is named after the finest and largest of its sources, or else like a child, or like the
// nearest block in the domain.
void choose_namesakes(CoveringLevels& levels, const Domain& domain) {
    const auto share = [](const BoxCells& source) {
        return std::pair(source.box->name.level, source.cells.cells());
    };
    for (int level = int(levels.size()) - 1; level >= 0; --level) {
        for (CoveringBlock& block : levels[level].blocks)
            if (!block.sources.empty())
                block.namesake = std::ranges::max(block.sources, {}, share).box;
        for (CoveringBlock& block : levels[level].blocks) {
            const BlockCoord inside = nearest_inside(block.coord, domain, level);
            if (!same_coord(inside, block.coord))
                block.namesake = levels[level].find(inside)->namesake;
            if (level == 0) continue;
            CoveringBlock& parent = levels[level - 1].insert(parent_of(block.coord));
            if (parent.namesake == nullptr) parent.namesake = block.namesake;
        }
    }
}

}  // namespace

Covering::Covering(KnownBoxes boxes, const MeshFrame& frame, const ParticleNeeds& particles,
                   Ranks* ranks)
    : boxes_(std::move(boxes)), ranks_(ranks), domain_(frame.domain) {
    require_inside(boxes_, frame.domain);
    levels_ = needed_blocks(boxes_, frame, particles.heavy_bodies);
    domain_ = frame.domain.with(add_margins(levels_, frame, particles.spill, ranks));
    if (ranks != nullptr) {
        ranks->agree();
        BlockDirectory& directory = directory_.emplace(*ranks);
        directory.choose_owners(levels_, frame.domain);
        directory.add_foreign_boxes(boxes_, levels_);
        directory.complete_shadows(levels_);
        directory.finish();
    }
    require_whole_cover(boxes_, levels_);
    require_no_gap(levels_[0], frame.domain, ranks);
    for (int level = 0; level < int(levels_.size()); ++level) {
        const CellBox cells = CellBox::of(frame.domain, level);
        for (CoveringBlock& block : levels_[level].blocks)
            inherit_sources(block, level > 0 ? &levels_[level - 1] : nullptr, cells);
    }
    choose_namesakes(levels_, frame.domain);
}

std::vector<std::vector<Corner>> Covering::describe(BoxCover& cover, KnownBoxes* former,
                                                    bool had_whole_blocks) {
    std::vector<std::vector<Corner>> corners = list_overlaps(cover, boxes_, levels_, domain_);
    if (directory_) {
        describe_all_ranks(cover, *ranks_);
        directory_->list_exported(cover);
        directory_->finish();
    }
    // The mesh itself knows which whole blocks are new.
    if (former == nullptr || (had_whole_blocks && cover.has_whole_blocks)) return corners;
    CoveringLevels before = overlapped_blocks(*former);
    if (directory_) {
        ranks_->agree();
        directory_->add_foreign_boxes(*former, before);
        directory_->finish();
    }
    list_renewed(cover, levels_, before, domain_);
    return corners;
}

}  // namespace poisson_gravity::detail
