#include "problems/leaves.hpp"

#include <algorithm>

namespace poisson_gravity::app {

std::size_t Leaves::CornerHash::operator()(const Corner& corner) const {
    constexpr std::size_t prime = 1'000'003;
    std::size_t hash = 0;
    for (const std::int64_t first : {corner[2], corner[1], corner[0]})
        hash = hash * prime + first / block_side;
    return hash;
}

Leaves::Leaves(const Hierarchy& hierarchy, const Share& share, bool has_particles)
    : hierarchy_(hierarchy),
      share_(share),
      faces_(*hierarchy.gravity_faces),
      block_at_(depth_of(hierarchy, levels() - 1) + 1),
      blocks_(1),
      finest_within_(share.boxes().size()) {
    for (std::array widths = hierarchy.root_widths(); widths_.size() < block_at_.size();) {
        widths_.push_back(widths);
        for (double& width : widths) width /= 2;
    }
    for (const MeshBox& box : share.boxes())
        for_parts_in_blocks(box, [&](const Box& part) {
            const std::uint32_t block = add_block(depth_of(hierarchy, box.level), part.first);
            blocks_[block].boxes.push_back(&box);
        });
    for (int at = 0; at < 6; ++at) margins_[at] = has_particles && faces_[at] == GravityFace::open;
    for (std::size_t depth = finest_depth(); depth > 0; --depth) {
        for (int axis = 0; axis < 3; ++axis) complete_ends(depth, axis);
        for (int at = 0; at < 6; ++at) reach_open_face(depth, at / 2, at % 2 * 2 - 1);
        for (const auto& [corner, block] : block_at_[depth]) nest(depth, corner, block);
    }

    for (const Block& block : blocks_)
        for (const MeshBox* box : block.boxes)
            finest_within_[box->number] =
                std::max<std::uint8_t>(finest_within_[box->number], block.finest_depth);
    fills_blocks_ = !has_margins() && count_cells(hierarchy) == blocks() * cubed(block_side);
}

std::uint32_t Leaves::add_block(std::size_t depth, const Corner& cell) {
    const auto [entry, is_new] = block_at_[depth].try_emplace(block_corner(cell), blocks_.size());
    if (is_new) blocks_.push_back({.finest_depth = static_cast<std::uint32_t>(depth)});
    return entry->second;
}

// The solver pads an axis that is not whole blocks long, and a periodic one with a few images.
std::int64_t Leaves::padded_cells(std::size_t depth, int axis) const {
    constexpr int least_images = 4;
    const std::int64_t cells = cells_along(depth, axis);
    if (cells % block_side == 0) return cells;
    const int images = face(axis, 1) == GravityFace::periodic ? least_images : 0;
    return (cells + images + block_side - 1) & -block_side;
}

// On a padded periodic axis, a block at either end brings those at both. At a wall, the blocks do
// not stop one coarse cell short of it, nor start there.
void Leaves::complete_ends(std::size_t depth, int axis) {
    const std::int64_t cells = cells_along(depth, axis);
    const std::int64_t last = (cells - 1) & -block_side;
    if (cells_along(depth - 1, axis) % block_side == 0) return;
    std::vector<Corner> corners;
    for (const auto& [corner, block] : block_at_[depth]) corners.push_back(corner);
    for (Corner corner : corners) {
        const std::int64_t at = corner[axis];
        const auto add_at = [&](std::int64_t first) {
            corner[axis] = first;
            add_block(depth, corner);
        };
        if (face(axis, 1) != GravityFace::periodic) {
            if (cells - last == 2 && at == last - block_side) add_at(last);
            if (cells - last == 2 && at == last && last > 0) add_at(last - block_side);
        } else if (at == 0 || at >= last) {
            add_at(0);
            for (std::int64_t first = last; first < padded_cells(depth, axis); first += block_side)
                add_at(first);
        }
    }
}

// A block that ends less than a block from an open face continues to it, and into a margin.
void Leaves::reach_open_face(std::size_t depth, int axis, int step) {
    if (face(axis, step) != GravityFace::open) return;
    const std::int64_t cells = cells_along(depth, axis);
    std::vector<Corner> near;
    for (const auto& [corner, block] : block_at_[depth])
        if ((step < 0 ? corner[axis] : cells - corner[axis] - block_side) < block_side)
            near.push_back(corner);
    for (Corner corner : near) {
        corner[axis] = step < 0 ? 0 : cells - 1;
        add_block(depth, corner);
        margins_[2 * axis + (step > 0 ? 1 : 0)] = true;
    }
}

// Adds the coarser blocks whose cells lie under a block, or touch it by a face, an edge or a
// corner.
void Leaves::nest(std::size_t depth, const Corner& corner, std::uint32_t block) {
    const Corner under = parent_cell(corner);
    const std::uint32_t parent = add_block(depth - 1, under);
    blocks_[block].parent = parent;
    blocks_[parent].children[octant_of(under)] = block;
    blocks_[parent].finest_depth =
        std::max(blocks_[parent].finest_depth, blocks_[block].finest_depth);

    for (int octant = 1; octant < 8; ++octant) {
        Corner cell = under;
        bool exists = true;
        for (int axis = 0; axis < 3; ++axis) {
            if ((octant >> axis & 1) == 0) continue;
            const std::int64_t cells = padded_cells(depth - 1, axis);
            cell[axis] += under[axis] % block_side == 0 ? -1 : block_side / 2;
            if (face(axis, 1) == GravityFace::periodic) cell[axis] = (cell[axis] + cells) % cells;
            exists = exists && cell[axis] >= 0 && cell[axis] < cells;
        }
        if (exists) add_block(depth - 1, cell);
    }
}

Site Leaves::site_in(std::uint32_t block, std::size_t depth, const Corner& cell) const {
    for (const MeshBox* box : blocks_[block].boxes) {
        const auto holds = [&](int axis) {
            return cell[axis] >= box->first[axis] && cell[axis] < box->end[axis];
        };
        if (holds(0) && holds(1) && holds(2)) return {depth, cell, block, box};
    }
    return {depth, cell, block, nullptr};
}

Corner Leaves::nearest_inside(std::size_t depth, Corner cell) const {
    for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t cells = cells_along(depth, axis);
        cell[axis] = face(axis, 1) == GravityFace::periodic
                         ? (cell[axis] % cells + cells) % cells
                         : std::clamp<std::int64_t>(cell[axis], 0, cells - 1);
    }
    return cell;
}

std::size_t Leaves::blocks_with_margins() const {
    std::size_t count = 0;
    for_blocks([&](const Site& block) {
        std::size_t copies = 1;
        for (int axis = 0; axis < 3; ++axis) {
            const bool is_first = block.cell[axis] == 0;
            const bool is_last = block.cell[axis] + block_side >= cells_along(block.depth, axis);
            copies *=
                1 + int(is_first && has_margin(axis, -1)) + int(is_last && has_margin(axis, 1));
        }
        count += copies;
    });
    return count;
}

bool Leaves::in_margin(std::size_t depth, const Corner& cell) const {
    for (int axis = 0; axis < 3; ++axis)
        if (cell[axis] < 0 ? has_margin(axis, -1)
                           : cell[axis] >= cells_along(depth, axis) && has_margin(axis, 1))
            return true;
    return false;
}

std::optional<Site> Leaves::find(std::size_t depth, Corner cell) const {
    for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t cells = cells_along(depth, axis);
        if (cell[axis] >= 0 && cell[axis] < cells) continue;
        if (face(axis, 1) != GravityFace::periodic) return std::nullopt;
        cell[axis] = (cell[axis] + cells) % cells;
    }
    const auto found = block_at_[depth].find(block_corner(cell));
    if (found == block_at_[depth].end()) return std::nullopt;
    return site_in(found->second, depth, cell);
}

Site Leaves::find_or_coarser(std::size_t depth, Corner cell) const {
    for (;; --depth, cell = parent_cell(cell))
        if (const std::optional<Site> site = find(depth, cell)) return *site;
}

// Finer boxes cover all of a cell or none of it, so one corner tells.
bool Leaves::is_covered(Site site) const {
    while (is_refined(site)) {
        site = child(site, 0);
        if (!site.is_added()) return true;
    }
    return false;
}

Site Leaves::child(const Site& site, int octant) const {
    Corner cell;
    for (int axis = 0; axis < 3; ++axis) cell[axis] = 2 * site.cell[axis] + (octant >> axis & 1);
    return site_in(child_block(site), site.depth + 1, cell);
}

}  // namespace poisson_gravity::app
