// A plain reading of the rules for a Hierarchy, which shares nothing with validate().
#pragma once

#include <algorithm>
#include <cmath>
#include <set>

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::rules {

using Boxes = std::vector<Box>;

inline bool meet(const Box& a, const Box& b) {
    for (int axis = 0; axis < 3; ++axis)
        if (a.end[axis] <= b.first[axis] || b.end[axis] <= a.first[axis]) return false;
    return true;
}

inline bool meets_any(const Box& box, const Boxes& others) {
    return std::ranges::any_of(others, [&](const Box& other) { return meet(box, other); });
}

// Adds what is left of the box outside all holes.
inline void add_remainder(Boxes& remainder, Box box, const Boxes& holes) {
    const auto hole = std::ranges::find_if(holes, [&](const Box& of) { return meet(box, of); });
    if (hole == holes.end()) return remainder.push_back(box);
    for (int axis = 0; axis < 3; ++axis) {
        Box below = box, above = box;
        box.first[axis] = below.end[axis] = std::max(box.first[axis], hole->first[axis]);
        box.end[axis] = above.first[axis] = std::min(box.end[axis], hole->end[axis]);
        for (const Box& part : {below, above})
            if (part.first[axis] < part.end[axis]) add_remainder(remainder, part, holes);
    }
}

inline Box refined(Box box, std::int64_t ratio) {
    for (int axis = 0; axis < 3; ++axis) box.first[axis] *= ratio, box.end[axis] *= ratio;
    return box;
}

// The coarser cells that the box touches.
inline Box coarsened(Box box, std::int64_t ratio) {
    for (int axis = 0; axis < 3; ++axis) {
        box.first[axis] /= ratio;
        box.end[axis] = (box.end[axis] + ratio - 1) / ratio;
    }
    return box;
}

// From the root to this level.
inline std::int64_t refinement(const Hierarchy& hierarchy, std::size_t level) {
    std::int64_t product = 1;
    for (std::size_t coarser = 0; coarser < level; ++coarser)
        product *= coarser < hierarchy.ratios.size() ? hierarchy.ratios[coarser] : 2;
    return product;
}

inline Box domain_on(const Hierarchy& hierarchy, std::size_t level) {
    const auto [x, y, z] = hierarchy.root_cells;
    return refined({{}, {x, y, z}}, refinement(hierarchy, level));
}

inline bool has_valid_domain(const Hierarchy& hierarchy) {
    const int side = hierarchy.patch_size;
    if (side != 8 && side != 16 && side != 32) return false;
    for (int axis = 0; axis < 3; ++axis) {
        const auto [low, high] =
            std::minmax(hierarchy.gas_faces[2 * axis], hierarchy.gas_faces[2 * axis + 1]);
        if (low < Boundary::periodic || high > Boundary::vacuum) return false;
        if (low == Boundary::periodic && high != low) return false;
        const int cells = hierarchy.root_cells[axis];
        if (cells < 1 || cells > max_root_cells) return false;
        const double width = hierarchy.root_widths()[axis];
        if (!std::isfinite(width) || width <= 0 || !std::isfinite(hierarchy.origin[axis]))
            return false;
    }
    return std::ranges::all_of(hierarchy.ratios,
                               [](int ratio) { return ratio == 2 || ratio == 4 || ratio == 8; });
}

inline bool has_valid_gravity_faces(const Hierarchy& hierarchy, Scheme scheme) {
    const GravityFaces& faces = *hierarchy.gravity_faces;
    const std::set<GravityFace> kinds(faces.begin(), faces.end());
    if (*kinds.begin() < GravityFace::periodic || *kinds.rbegin() > GravityFace::open) return false;
    if (kinds.contains(GravityFace::open) && kinds.contains(GravityFace::dirichlet)) return false;
    for (int face = 0; face < 6; ++face) {
        const bool periodic = faces[face] == GravityFace::periodic;
        if (periodic && faces[face ^ 1] != faces[face]) return false;
        if (scheme == Scheme::composite) continue;
        if (kinds.size() > 1 || (!periodic && faces[face] != GravityFace::open)) return false;
    }
    return true;
}

// The composite solve's rules.
inline bool are_valid_boxes(const Hierarchy& hierarchy, const std::vector<Boxes>& levels) {
    const std::size_t finest = levels.size() - 1;
    Boxes finer;  // in cells of the finest level
    for (std::size_t level = levels.size(); level-- > 0;) {
        const Corner cells = domain_on(hierarchy, level).end;
        const std::int64_t ratio = refinement(hierarchy, finest) / refinement(hierarchy, level);
        Boxes seen, uncovered;
        for (const Box& box : levels[level]) {
            for (int axis = 0; axis < 3; ++axis)
                if (box.first[axis] < 0 || box.end[axis] <= box.first[axis] ||
                    box.end[axis] > cells[axis])
                    return false;
            if (meets_any(refined(box, ratio), seen)) return false;
            add_remainder(uncovered, seen.emplace_back(refined(box, ratio)), finer);
        }
        for (const Box& part : uncovered)
            if (meets_any(refined(coarsened(part, ratio), ratio), finer)) return false;
        finer.insert(finer.begin(), seen.begin(), seen.end());
    }
    Boxes gaps;
    add_remainder(gaps, domain_on(hierarchy, finest), finer);
    return gaps.empty();
}

inline std::vector<Boxes> patches_as_boxes(const Hierarchy& hierarchy) {
    std::vector<Boxes> levels;
    for (const std::vector<Corner>& corners : hierarchy.levels) {
        levels.emplace_back();
        for (const Corner& corner : corners) {
            Corner end = corner;
            // A patch that far out lies beyond any domain, also without cells.
            for (std::int64_t& cell : end) cell += cell < INT64_MAX / 2 ? hierarchy.patch_size : 0;
            levels.back().push_back({corner, end});
        }
    }
    return levels;
}

// Whether its parent and that one's 26 neighbours exist.
inline bool is_nested(const Hierarchy& hierarchy, std::size_t level, const Corner& corner,
                      const std::set<Corner>& coarser) {
    const int size = hierarchy.patch_size;
    const Corner cells = domain_on(hierarchy, level - 1).end;
    for (int direction = 0; direction < 27; ++direction) {
        const std::array step{direction % 3 - 1, direction / 3 % 3 - 1, direction / 9 - 1};
        Corner next;
        bool inside = true;
        for (int axis = 0; axis < 3; ++axis) {
            next[axis] = size * (corner[axis] / (2 * size) + step[axis]);
            if (hierarchy.gas_faces[2 * axis] == Boundary::periodic)
                next[axis] = (next[axis] + cells[axis]) % cells[axis];
            inside = inside && next[axis] >= 0 && next[axis] < cells[axis];
        }
        if (inside && !coarser.contains(next)) return false;
    }
    return true;
}

// What the patch method asks of patches that are valid boxes.
inline bool suits_patch_method(const Hierarchy& hierarchy) {
    const auto [x, y, z] = hierarchy.root_widths();
    if (x != y || y != z) return false;
    if (std::ranges::any_of(hierarchy.ratios, [](int ratio) { return ratio != 2; })) return false;
    const auto [nx, ny, nz] = hierarchy.root_cells;
    if (1.0 * nx * ny * nz != 1.0 * cubed(hierarchy.patch_size) * hierarchy.levels.front().size())
        return false;
    std::set<Corner> coarser;
    for (std::size_t level = 0; level < hierarchy.levels.size(); ++level) {
        for (const Corner& corner : hierarchy.levels[level]) {
            for (const std::int64_t cell : corner)
                if (cell % hierarchy.patch_size != 0) return false;
            if (level > 0 && !is_nested(hierarchy, level, corner, coarser)) return false;
        }
        coarser = {hierarchy.levels[level].begin(), hierarchy.levels[level].end()};
    }
    return true;
}

inline bool is_valid(const Hierarchy& hierarchy, Scheme scheme) {
    if (!has_valid_domain(hierarchy) || !has_valid_gravity_faces(hierarchy, scheme)) return false;
    if (hierarchy.levels.empty() == hierarchy.boxes.empty()) return false;
    const bool is_composite = scheme == Scheme::composite;
    if (hierarchy.levels.empty())
        return is_composite && are_valid_boxes(hierarchy, hierarchy.boxes);
    return are_valid_boxes(hierarchy, patches_as_boxes(hierarchy)) &&
           (is_composite || suits_patch_method(hierarchy));
}

}  // namespace poisson_gravity::rules
