#include "src/library/mesh/rank_cover.hpp"

#include <algorithm>
#include <map>

#include "detail/methods/field_route.hpp"

namespace poisson_gravity::detail {
namespace {

Overlap overlap_of(const CoveringBlock& block, const BoxCells& source, int finer_by,
                   const Corner& domain_end) {
    const NamedBox& box = *source.box;
    Overlap overlap{std::uint32_t(box.number),
                    0,
                    source.cells.first,
                    source.cells.size,
                    corner_of(block.coord),
                    box.size(),
                    finer_by};
    for (int axis = 0; axis < 3; ++axis)
        overlap.in_box[axis] += overlap.in_block[axis] - (box.first[axis] << finer_by);
    for (int axis = 0; axis < 3; ++axis)
        overlap.ends_domain[axis] =
            block.coord[axis] * block_side + overlap.in_block[axis] + overlap.size[axis] ==
            domain_end[axis];
    return overlap;
}

// Whether one box of its own level holds it.
bool is_whole(const BoxCover& cover, int level, const CoveringBlock& block) {
    return block.sources.size() == 1 && block.sources[0].cells.cells() == block_cells &&
           cover.block_level[block.sources[0].box->name.level] == level;
}

// The solver's cell at which a block starts.
Corner corner_in(const Domain& domain, int level, const CoveringBlock& block) {
    Corner corner = corner_of(block.coord);
    for (int axis = 0; axis < 3; ++axis) corner[axis] += domain.given_first(axis, level);
    return corner;
}

// Whether it has a cell in a margin or beside one.
bool borders_margin(const Domain& domain, int level, const Corner& corner) {
    bool borders = false;
    for (int axis = 0; axis < 3; ++axis) {
        if (corner[axis] >= domain.cells_along(axis, level)) return false;
        borders |=
            (domain.margins[2 * axis] > 0 && corner[axis] <= domain.given_first(axis, level)) ||
            (domain.margins[2 * axis + 1] > 0 &&
             corner[axis] + block_side >= domain.given_end(axis, level));
    }
    return borders;
}

void list_margin_blocks(std::vector<MarginBlock>& list, const Domain& domain, int level,
                        const std::vector<Corner>& own) {
    std::map<BlockCoord, std::uint32_t> numbers;
    const std::size_t first = list.size();
    for (Slot slot = 0; slot < Slot(own.size()); ++slot) {
        if (!borders_margin(domain, level, own[slot])) continue;
        numbers[block_of(own[slot])] = std::uint32_t(list.size());
        list.push_back({own[slot], level, slot, 0});
    }
    for (MarginBlock& block : std::span(list).subspan(first))
        block.inner = numbers.at(block_of(domain.nearest_given(block.corner, level)));
}

void describe(BoxCover& cover, const Domain& domain, int level, const CoveringBlock& block) {
    CoverLevel& described = cover.levels[level];
    described.box_names.push_back(block.namesake->name.number());
    described.reaches_margin |= borders_margin(domain, level, corner_in(domain, level, block));
    described.lacks_cells |= block.lacks_cells;
    for (const BoxCells& source : block.sources) {
        described.coarsest_source = std::min(described.coarsest_source, source.box->name.level);
        cover.adds_cells |= cover.block_level[source.box->name.level] < level;
    }
    cover.has_whole_blocks &= is_whole(cover, level, block);
}

// Those of its box that a source reads, counted on the box's level.
CellBox cells_read(const CoveringBlock& block, const BoxCells& source, int finer_by) {
    const BoxRegion region = region_of(overlap_of(block, source, finer_by, {}), FieldShape{});
    const Corner first = moved(source.box->first, region.first);
    return {first, moved(first, region.size)};
}

bool were_given(const CellBox& cells, const CoveringLevel& before) {
    bool were = true;
    cells.for_each_block([&](const BlockCoord& coord) {
        const CoveringBlock* former = before.find(coord);
        were &= former != nullptr && former->given.holds(cells.span_in(coord));
    });
    return were;
}

}  // namespace

std::vector<std::vector<Corner>> list_overlaps(BoxCover& cover, const KnownBoxes& boxes,
                                               const CoveringLevels& levels, const Domain& domain) {
    cover.margins = domain.margins;
    for (const NamedBox& box : boxes.own()) cover.sizes.push_back(box.size());
    const Cell of_patch{cover.patch_size, cover.patch_size, cover.patch_size};
    if (std::ranges::count(cover.sizes, of_patch) == std::ssize(cover.sizes)) cover.sizes.clear();
    cover.has_other_boxes = !cover.has_only_patches();

    std::vector<std::vector<Corner>> corners(levels.size());
    // With where each lies among the overlaps.
    std::vector<std::pair<SharedOverlap, std::size_t>> imported;
    std::size_t blocks = 0, overlaps = 0;
    for (const CoveringLevel& level : levels)
        for (const CoveringBlock& block : level.blocks) ++blocks, overlaps += block.sources.size();
    cover.overlaps.reserve(overlaps);
    cover.homes.reserve(blocks);
    cover.first_overlap = {0};
    cover.first_copy = {0};
    for (int level = 0; level < int(levels.size()); ++level) {
        cover.levels.push_back({.coarsest_source = cover.box_level_at(level)});
        cover.first_copy.push_back(cover.first_copy.back());
        Corner end = CellBox::of(domain, level).end;  // in the caller's cells
        for (int axis = 0; axis < 3; ++axis) end[axis] -= domain.given_first(axis, level);
        for (const CoveringBlock& block : levels[level].blocks) {
            if (block.other_owner) continue;
            describe(cover, domain, level, block);
            for (const BoxCells& source : block.sources) {
                Overlap overlap =
                    overlap_of(block, source, level - boxes.level_of(*source.box), end);
                overlap.block = std::uint32_t(cover.first_overlap.size() - 1);
                if (const int rank = source.box->name.rank; rank != boxes.rank())
                    imported.push_back(
                        {{overlap, block_of(corner_in(domain, level, block)), level, rank},
                         cover.overlaps.size()});
                cover.overlaps.push_back(overlap);
            }
            corners[level].push_back(corner_in(domain, level, block));
            cover.homes.push_back(
                is_whole(cover, level, block)
                    ? BlockHome{cover.overlaps.back().box, cover.overlaps.back().first_in_box()}
                    : BlockHome{BlockHome::copied, {int(cover.first_copy.back()++), 0, 0}});
            cover.first_overlap.push_back(std::uint32_t(cover.overlaps.size()));
        }
        list_margin_blocks(cover.margin_blocks, domain, level, corners[level]);
    }
    cover.shares_overlaps = !imported.empty();
    std::ranges::stable_sort(imported, {}, [](const auto& entry) { return entry.first.rank; });
    for (const auto& [shared, number] : imported) {
        cover.overlaps[number].box = std::uint32_t(cover.boxes() + cover.imported.size());
        cover.imported.push_back(shared);
    }
    return corners;
}

void describe_all_ranks(BoxCover& cover, Ranks& ranks) {
    constexpr int largest = 1, least = -1;
    const auto for_each_fact = [&](const auto& visit) {
        visit(cover.has_whole_blocks, least);
        for (bool* of_any : {&cover.has_other_boxes, &cover.adds_cells, &cover.shares_overlaps})
            visit(*of_any, largest);
        for (CoverLevel& level : cover.levels) {
            visit(level.coarsest_source, least);
            visit(level.lacks_cells, largest);
            visit(level.reaches_margin, largest);
        }
    };
    constexpr int offset = max_levels;  // words have no sign
    std::vector<Word> words;
    for_each_fact([&](int fact, int sign) { words.push_back(offset + sign * fact); });
    ranks.keep_largest(words);
    auto word = words.begin();
    for_each_fact(
        [&]<class Fact>(Fact& fact, int sign) { fact = Fact(sign * (int(*word++) - offset)); });
}

void list_renewed(BoxCover& cover, const CoveringLevels& levels, const CoveringLevels& before,
                  const Domain& domain) {
    for (int level = 0; level < int(levels.size()); ++level)
        for (const CoveringBlock& block : levels[level].blocks) {
            const auto is_new = [&](const BoxCells& source) {
                const int of_box = cover.block_level[source.box->name.level];
                return of_box >= int(before.size()) ||
                       !were_given(cells_read(block, source, level - of_box), before[of_box]);
            };
            if (!block.other_owner && std::ranges::any_of(block.sources, is_new))
                cover.levels[level].renewed.push_back(corner_in(domain, level, block));
        }
}

}  // namespace poisson_gravity::detail
