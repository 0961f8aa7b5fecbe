#include "problems/leaves.hpp"

#include <algorithm>

namespace poisson_gravity::app {

std::size_t Leaves::CornerHash::operator()(const Corner& corner) const {
    constexpr std::size_t prime = 1'000'003;
    std::size_t hash = 0;
    for (const std::int64_t first : {corner[2], corner[1], corner[0]})
        hash = hash * prime + first / hierarchy_geometry.cells;
    return hash;
}

Leaves::Leaves(const Hierarchy& hierarchy, const Share& share)
    : hierarchy_(hierarchy),
      share_(share),
      faces_(*hierarchy.gravity_faces),
      patch_at_(levels()),
      children_(hierarchy.patches()) {
    for (std::size_t level = 0; level < levels(); ++level) {
        patch_at_[level].reserve(hierarchy.levels[level].size());
        for (const Corner& corner : hierarchy.levels[level]) {
            const auto patch = static_cast<std::uint32_t>(finest_within_.size());
            finest_within_.push_back(level);
            patch_at_[level].emplace(corner, patch);
            if (level == 0) continue;
            const Site parent = find_or_coarser(level - 1, parent_cell(corner));
            children_[parent.patch][parent.octant()] = patch;
        }
    }
    for (std::size_t patch = children_.size(); patch-- > 0;)
        for (const std::uint32_t finer : children_[patch])
            if (finer != no_patch)
                finest_within_[patch] = std::max(finest_within_[patch], finest_within_[finer]);
}

std::optional<Site> Leaves::find(std::size_t level, const Corner& cell) const {
    Site site{level, 0, 0, cell, std::size_t(hierarchy_.patch_size)};
    Corner corner;
    for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t cells = cells_along(level, axis);
        if (cell[axis] < 0 || cell[axis] >= cells) {
            if (face(axis, 1) != GravityFace::periodic) return std::nullopt;
            site.cell[axis] = (cell[axis] + cells) % cells;
        }
        corner[axis] = site.cell[axis] - std::int64_t(site.offset(axis));
    }
    const auto found = patch_at_[level].find(corner);
    if (found == patch_at_[level].end()) return std::nullopt;
    site.patch = found->second;
    site.slot = share_.slot(site.patch);
    return site;
}

Site Leaves::find_or_coarser(std::size_t level, Corner cell) const {
    for (;; --level, cell = parent_cell(cell))
        if (const std::optional<Site> site = find(level, cell)) return *site;
}

Site Leaves::child(const Site& site, int octant) const {
    const std::size_t patch = child_patch(site);
    Site finer{site.level + 1, patch, share_.slot(patch), {}, site.side};
    for (int axis = 0; axis < 3; ++axis)
        finer.cell[axis] = 2 * site.cell[axis] + (octant >> axis & 1);
    return finer;
}

}  // namespace poisson_gravity::app
