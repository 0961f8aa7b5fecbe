#include "src/library/mesh/rank_cover.hpp"

#include <algorithm>
#include <map>

#include "src/library/mesh/cell_box.hpp"

namespace poisson_gravity::detail {
namespace {

Overlap overlap_of(const CoveringBlock& block, const BoxCells& source, int finer_by,
                   const Corner& domain_end) {
    const NamedBox& box = *source.box;
    Overlap overlap{
        box.number, 0,       source.cells.first, source.cells.size, corner_of(block.coord),
        box.size(), finer_by};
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

// What all ranks agree on.
void describe(BoxCover& cover, const Domain& domain, int level, const CoveringBlock& block) {
    CoverLevel& described = cover.levels[level];
    const BoxName& owner = block.owner->name;
    described.names[owner.rank].push_back(owner);
    described.reaches_margin |= borders_margin(domain, level, corner_in(domain, level, block));
    described.lacks_cells |= block.lacks_cells;
    for (const BoxCells& source : block.sources) {
        const BoxName& name = source.box->name;
        described.coarsest_source = std::min(described.coarsest_source, name.level);
        cover.adds_cells |= cover.block_level[name.level] < level;
        cover.shares_overlaps |= name.rank != owner.rank;
    }
    cover.has_whole_blocks &= is_whole(cover, level, block);
}

}  // namespace

std::vector<std::vector<Corner>> list_overlaps(BoxCover& cover, const GlobalBoxes& boxes,
                                               const std::vector<CoveringLevel>& levels,
                                               const Domain& domain) {
    std::vector<std::vector<Corner>> corners(levels.size());
    // With where each lies among the overlaps.
    std::vector<std::pair<SharedOverlap, std::size_t>> imported;
    cover.first_overlap = {0};
    cover.first_copy = {0};
    for (int level = 0; level < int(levels.size()); ++level) {
        cover.levels.push_back({.coarsest_source = cover.box_level_at(level),
                                .names = std::vector<std::vector<BoxName>>(boxes.ranks())});
        cover.first_copy.push_back(cover.first_copy.back());
        Corner end = CellBox::of(domain, level).end;  // in the caller's cells
        for (int axis = 0; axis < 3; ++axis) end[axis] -= domain.given_first(axis, level);
        for (const CoveringBlock& block : levels[level].blocks) {
            describe(cover, domain, level, block);
            const int owner = block.owner->name.rank;
            for (const BoxCells& source : block.sources) {
                const BoxName& name = source.box->name;
                if (owner != boxes.rank() && name.rank != boxes.rank()) continue;
                Overlap overlap =
                    overlap_of(block, source, level - cover.block_level[name.level], end);
                if (owner != boxes.rank()) {
                    cover.exported.push_back({overlap, level, owner});
                    continue;
                }
                overlap.block = std::uint32_t(cover.first_overlap.size() - 1);
                if (name.rank != owner)
                    imported.push_back({{overlap, level, name.rank}, cover.overlaps.size()});
                cover.overlaps.push_back(overlap);
            }
            if (owner != boxes.rank()) continue;
            corners[level].push_back(corner_in(domain, level, block));
            cover.homes.push_back(
                is_whole(cover, level, block)
                    ? BlockHome{cover.overlaps.back().box, cover.overlaps.back().first_in_box()}
                    : BlockHome{BlockHome::copied, {int(cover.first_copy.back()++), 0, 0}});
            cover.first_overlap.push_back(std::uint32_t(cover.overlaps.size()));
        }
        list_margin_blocks(cover.margin_blocks, domain, level, corners[level]);
    }
    std::ranges::stable_sort(cover.exported, {}, &SharedOverlap::rank);
    std::ranges::stable_sort(imported, {}, [](const auto& entry) { return entry.first.rank; });
    for (const auto& [shared, number] : imported) {
        cover.overlaps[number].box = std::uint32_t(cover.boxes() + cover.imported.size());
        cover.imported.push_back(shared);
    }
    return corners;
}

void list_renewed(BoxCover& cover, const GlobalBoxes& boxes,
                  const std::vector<CoveringLevel>& levels,
                  const std::vector<CoveringLevel>& before, const Domain& domain) {
    // An added cell is interpolated from cells around it, so any new cell of its box counts.
    std::vector<bool> has_new_cells(boxes.all().size());
    for (int level = 0; level < int(levels.size()); ++level)
        for (const CoveringBlock& block : levels[level].blocks) {
            const CoveringBlock* former =
                level < int(before.size()) ? before[level].find(block.coord) : nullptr;
            bool is_renewed = false;
            for (const auto& [box, cells] : block.sources) {
                const std::size_t number = box - boxes.all().data();
                if (cover.block_level[box->name.level] < level)
                    is_renewed |= has_new_cells[number];
                else if (former == nullptr || !former->given.holds(cells))
                    is_renewed = has_new_cells[number] = true;
            }
            if (is_renewed) cover.levels[level].renewed.push_back(corner_in(domain, level, block));
        }
}

}  // namespace poisson_gravity::detail
