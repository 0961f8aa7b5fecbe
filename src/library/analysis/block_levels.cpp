#include "src/library/analysis/block_levels.hpp"

#include "detail/require.hpp"

namespace poisson_gravity::detail {

BlockLevels::BlockLevels(const Domain& domain)
    : domain_(domain), coords_(1), index_{std::vector(domain.grid(0).size(), no_slot)} {
    cover(0, CellBox::of(domain, 0));
}

void BlockLevels::cover(int level, const CellBox& cells) {
    require_within("a level", level, 0, int(max_levels) - 1);
    const CellBox inside = CellBox::of(domain_, level);
    for (int axis = 0; axis < 3; ++axis) {
        if (!domain_.wraps[axis]) continue;
        const std::int64_t period = inside.end[axis];
        CellBox beyond = cells;
        if (cells.first[axis] < 0) {
            beyond.first[axis] = std::max<std::int64_t>(cells.first[axis] + period, 0);
            beyond.end[axis] = period;
            cover(level, beyond);
        }
        if (cells.end[axis] > period) {
            beyond.first[axis] = 0;
            beyond.end[axis] = std::min(cells.end[axis] - period, period);
            cover(level, beyond);
        }
    }
    if (const CellBox part = cells.cut_to(inside); !part.empty())
        part.for_each_block([&](const BlockCoord& coord) { insert(level, coord); });
}

Slot BlockLevels::insert(int level, const BlockCoord& coord) {
    const std::size_t entry = level == 0
                                  ? domain_.grid(0).number_of(coord)
                                  : entry_of(insert(level - 1, parent_of(coord)), octant_of(coord));
    if (level == levels()) {
        index_.emplace_back(entry_of(Slot(coords_.back().size()), 0), no_slot);
        coords_.emplace_back();
    }
    if (index_[level][entry] == no_slot) {
        index_[level][entry] = Slot(coords_[level].size());
        coords_[level].push_back(coord);
        if (level + 1 < levels())
            index_[level + 1].resize(index_[level + 1].size() + octants, no_slot);
    }
    return index_[level][entry];
}

std::size_t BlockLevels::first(int level) const {
    std::size_t count = 0;
    for (int coarser = 0; coarser < level; ++coarser) count += coords_[coarser].size();
    return count;
}

BlockTree BlockLevels::tree() const {
    BlockTree tree{
        domain_.grid(0), GridWindow::whole(domain_.grid(0)), domain_, levels() - 1, {}, {}, {}, {}};
    for (int level = 0; level < levels(); ++level) {
        tree.index[level] = index_[level].data();
        tree.first[level + 1] = tree.first[level] + std::uint32_t(coords_[level].size());
    }
    return tree;
}

}  // namespace poisson_gravity::detail
