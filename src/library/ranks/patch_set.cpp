#include "src/library/ranks/patch_set.hpp"

namespace poisson_gravity::detail {
namespace {

// The patches of a region whose coordinate along an axis lies in this range.
CellMask slice(const BlockCoord& region, int axis, std::int64_t first, std::int64_t end) {
    const auto within = [&](std::int64_t at) {
        return int(std::clamp<std::int64_t>(at - region[axis] * block_side, 0, block_side));
    };
    CellSpan span{{}, {block_side, block_side, block_side}};
    span.first[axis] = within(first);
    span.size[axis] = within(end) - within(first);
    return CellMask(span);
}

}  // namespace

PatchGrid::PatchGrid(const Domain& domain, int level, Tiling tiling)
    : BlockGrid(domain.grid(level)) {
    for (int axis = 0; axis < 3; ++axis) {
        extent[axis] >>= tiling.bits;
        seam[axis] = wraps[axis] && domain.is_padded(axis, level)
                         ? blocks_to(domain.cells_along(axis, level) - 1)
                         : extent[axis];
    }
}

CellMask PatchSet::in(const BlockCoord& region) const {
    const auto found = regions_.find(region);
    return found != regions_.end() ? found->second : CellMask();
}

void PatchSet::add(const BlockCoord& region, const CellMask& patches) {
    if (patches.empty()) return;
    CellMask& own = regions_[region];
    own = own | patches;
}

PatchSet operator|(PatchSet a, const PatchSet& b) {
    for (const auto& [region, patches] : b.regions_) a.add(region, patches);
    return a;
}

PatchSet operator&(const PatchSet& a, const PatchSet& b) {
    PatchSet both;
    for (const auto& [region, patches] : a.regions_) both.add(region, patches & b.in(region));
    return both;
}

PatchSet operator-(const PatchSet& a, const PatchSet& b) {
    PatchSet rest;
    for (const auto& [region, patches] : a.regions_) rest.add(region, patches - b.in(region));
    return rest;
}

PatchSet PatchSet::grown(const PatchGrid& grid) const {
    return grown_along(0, grid).grown_along(1, grid).grown_along(2, grid);
}

PatchSet PatchSet::grown_along(int axis, const PatchGrid& grid) const {
    const std::int64_t seam = grid.seam[axis], extent = grid.extent[axis];
    PatchSet grown;
    grown.regions_.reserve(2 * regions_.size());
    const auto wrap = [&](BlockCoord patch) {
        const auto add_at = [&](std::int64_t at) {
            patch[axis] = (at + extent) % extent;
            grown.add(patch);
        };
        if (seam == extent) return add_at(patch[axis]);
        for (std::int64_t at = seam - 1; at <= extent + 1; ++at) add_at(at);
    };
    const auto add_near = [&](BlockCoord region, int step, const CellMask& patches) {
        region[axis] += step;
        if (region[axis] >= 0 && (region[axis] + 1) * block_side <= seam)
            return grown.add(region, patches);
        const CellMask inside = patches & slice(region, axis, 0, seam);
        grown.add(region, inside);
        if (grid.wraps[axis]) for_each_in(region, patches - inside, wrap);
    };
    for (const auto& [region, patches] : regions_) {
        add_near(region, 0, patches | patches.moved(axis, 1) | patches.moved(axis, -1));
        add_near(region, 1, patches.moved(axis, 1 - block_side));
        add_near(region, -1, patches.moved(axis, block_side - 1));
    }
    return grown;
}

PatchSet PatchSet::at_faces(const PatchGrid& grid) const {
    PatchSet outer;
    for (const auto& [region, patches] : regions_)
        for (int axis = 0; axis < 3; ++axis)
            if (!grid.wraps[axis])
                outer.add(region, patches - slice(region, axis, 1, grid.extent[axis] - 1));
    return outer;
}

PatchSet PatchSet::children() const {
    PatchSet children;
    for (const auto& [region, patches] : regions_)
        for (int octant = 0; octant < octants; ++octant)
            children.add(child_of(region, octant), patches.children_in(octant));
    return children;
}

PatchSet PatchSet::parents_of_any() const {
    PatchSet parents;
    for (const auto& [region, patches] : regions_)
        parents.add(parent_of(region), patches.parents_of_any(octant_of(region)));
    return parents;
}

PatchSet PatchSet::parents_of_all() const {
    PatchSet parents;
    for (const auto& [region, patches] : regions_)
        parents.add(parent_of(region), patches.parents_of_all(octant_of(region)));
    return parents;
}

}  // namespace poisson_gravity::detail
