// Finds a hierarchy's cells by their coordinates, and tells leaves from covered cells. It knows the
// cells that the composite solve adds too: whole blocks of 8^3, refined by 2 and properly nested.
// Of the margins beyond open faces it knows only where they are. They repeat the mesh at the face.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "problems/share.hpp"

namespace poisson_gravity::app {

inline Corner parent_cell(const Corner& cell) { return {cell[0] >> 1, cell[1] >> 1, cell[2] >> 1}; }

// A cell of one of the solver's blocks.
struct Site {
    static constexpr int block_side = 8;

    std::size_t depth;  // how often a root cell is halved to give it
    Corner cell;        // counted at that depth
    std::uint32_t block;
    const MeshBox* box;  // null for an added cell, which has no index

    bool is_added() const { return box == nullptr; }
    // Whether another cell of its depth lies in the same block and box.
    bool lies_with(const Corner& other) const {
        const auto along = [&](int axis) {
            return other[axis] >= box->first[axis] && other[axis] < box->end[axis] &&
                   (other[axis] ^ cell[axis]) < block_side;
        };
        return !is_added() && along(0) && along(1) && along(2);
    }
    std::size_t offset(int axis) const { return cell[axis] - box->first[axis]; }
    std::size_t index_in_box() const {
        return (offset(2) * extent(*box, 1) + offset(1)) * extent(*box, 0) + offset(0);
    }
    std::size_t index_in_box(int axis) const { return axis * count_cells(*box) + index_in_box(); }
    // In its owner's array of cell_scalars, and of cell_vectors.
    std::size_t index() const { return box->first_cell + index_in_box(); }
    std::size_t index(int axis) const { return 3 * box->first_cell + index_in_box(axis); }
};

class Leaves {
public:
    static constexpr int block_side = Site::block_side;

    // The whole hierarchy, which is valid for either method. Both outlive this.
    Leaves(const Hierarchy& hierarchy, const Share& share, bool has_particles);

    const Hierarchy& hierarchy() const { return hierarchy_; }
    const Share& share() const { return share_; }
    std::size_t levels() const { return count_levels(hierarchy_); }
    std::size_t finest_depth() const { return widths_.size() - 1; }
    std::size_t blocks() const { return blocks_.size() - 1; }
    std::size_t blocks_with_margins() const;
    // Whether the boxes hold all cells of the solver's blocks.
    bool fills_blocks() const { return fills_blocks_; }
    GravityFace face(int axis, int step) const { return faces_[2 * axis + (step > 0 ? 1 : 0)]; }
    bool has_margin(int axis, int step) const { return margins_[2 * axis + (step > 0 ? 1 : 0)]; }
    bool has_margins() const { return margins_ != std::array<bool, 6>{}; }
    const std::array<double, 3>& widths(std::size_t depth) const { return widths_[depth]; }
    std::int64_t cells_along(std::size_t depth, int axis) const {
        return std::int64_t{hierarchy_.root_cells[axis]} << depth;
    }

    // It wraps at periodic faces, and stops at others.
    Corner nearest_inside(std::size_t depth, Corner cell) const;
    bool in_margin(std::size_t depth, const Corner& cell) const;

    // It wraps at periodic faces. Empty beyond other faces, and where the depth has no block.
    std::optional<Site> find(std::size_t depth, Corner cell) const;
    // The same for the next cell along an axis; `step` is -1 or 1.
    std::optional<Site> beside(const Site& site, int axis, int step) const {
        Corner cell = site.cell;
        cell[axis] += step;
        if (!site.lies_with(cell)) return find(site.depth, cell);
        return Site{site.depth, cell, site.block, site.box};
    }
    // That cell if it exists, or else the coarser one that holds it. The cell lies in the domain.
    Site find_or_coarser(std::size_t depth, Corner cell) const;

    // Whether the solver has finer cells in it, and whether finer boxes cover it. A leaf is a cell
    // of a box that is not covered. If it is refined, its results are the means of added cells.
    bool is_refined(const Site& site) const { return child_block(site) != no_block; }
    bool is_covered(Site site) const;
    // Of a refined cell. Bit 0 of `octant` is the offset along x, bit 1 along y and bit 2 along z.
    Site child(const Site& site, int octant) const;
    // The cell itself or, for an added one that is not covered, the leaf that holds it.
    Site leaf_of(Site site) const {
        while (site.is_added())
            site = site_in(parent_block(site), site.depth - 1, parent_cell(site.cell));
        return site;
    }
    // Of the solver's cells in and over the blocks that the box overlaps.
    std::size_t finest_depth_within(const MeshBox& box) const { return finest_within_[box.number]; }

    // Calls visit(Site) for the first cell of each block, finer ones first. Their numbers run from
    // 1 to blocks(), and 0 is the parent of the root's.
    template <class Visit>
    void for_blocks(const Visit& visit) const {
        for (std::size_t depth = block_at_.size(); depth-- > 0;)
            for (const auto& [corner, block] : block_at_[depth])
                visit(site_in(block, depth, corner));
    }
    std::uint32_t parent_block(const Site& site) const { return blocks_[site.block].parent; }

    template <class Visit>
    void for_cells_of(const MeshBox& box, const Visit& visit) const {
        const std::size_t depth = depth_of(hierarchy_, box.level);
        for_parts_in_blocks(box, [&](const Box& part) {
            const std::uint32_t block = block_at_[depth].at(block_corner(part.first));
            for (std::int64_t z = part.first[2]; z < part.end[2]; ++z)
                for (std::int64_t y = part.first[1]; y < part.end[1]; ++y)
                    for (std::int64_t x = part.first[0]; x < part.end[0]; ++x)
                        visit(Site{depth, {x, y, z}, block, &box});
        });
    }

    // Calls visit(Sum&, Site) for each of this rank's cells of a level, with the boxes in parallel
    // and a Sum for each. It returns those of all ranks, joined as by Share::fold_boxes().
    template <class Sum, class Visit>
    Sum fold_cells(std::size_t level, const Visit& visit) const {
        return share_.fold_boxes<Sum>(level, [&](const MeshBox& box) {
            Sum sum{};
            for_cells_of(box, [&](const Site& site) { visit(sum, site); });
            return sum;
        });
    }

    template <class Sum, class Visit>
    Sum fold_leaves(std::size_t level, const Visit& visit) const {
        return fold_cells<Sum>(level, [&](Sum& sum, const Site& site) {
            if (!is_covered(site)) visit(sum, site);
        });
    }

    template <class Sum, class Visit>
    Sum fold_all_leaves(const Visit& visit) const {
        Sum total{};
        for (std::size_t level = 0; level < levels(); ++level)
            total.merge(fold_leaves<Sum>(level, visit));
        return total;
    }

private:
    static constexpr std::uint32_t no_block = 0;

    struct Block {
        std::array<std::uint32_t, 8> children{};  // by octant
        std::uint32_t parent = no_block;
        std::uint32_t finest_depth = 0;       // in and over it
        std::vector<const MeshBox*> boxes{};  // of its own depth, that overlap it
    };

    struct CornerHash {
        std::size_t operator()(const Corner& corner) const;
    };

    static Corner block_corner(const Corner& cell) {
        return {cell[0] & -block_side, cell[1] & -block_side, cell[2] & -block_side};
    }
    // Of a cell within its block.
    static int octant_of(const Corner& cell) {
        const auto half = [&](int axis) { return int(cell[axis] % block_side >= block_side / 2); };
        return half(0) + 2 * half(1) + 4 * half(2);
    }

    template <class Visit>
    static void for_parts_in_blocks(const Box& box, const Visit& visit) {
        const auto next = [&box](std::int64_t cell, int axis) {
            return std::min((cell & -block_side) + block_side, box.end[axis]);
        };
        for (std::int64_t z = box.first[2]; z < box.end[2]; z = next(z, 2))
            for (std::int64_t y = box.first[1]; y < box.end[1]; y = next(y, 1))
                for (std::int64_t x = box.first[0]; x < box.end[0]; x = next(x, 0))
                    visit(Box{{x, y, z}, {next(x, 0), next(y, 1), next(z, 2)}});
    }

    std::uint32_t child_block(const Site& site) const {
        return blocks_[site.block].children[octant_of(site.cell)];
    }
    Site site_in(std::uint32_t block, std::size_t depth, const Corner& cell) const;
    std::uint32_t add_block(std::size_t depth, const Corner& cell);
    std::int64_t padded_cells(std::size_t depth, int axis) const;
    void complete_ends(std::size_t depth, int axis);
    void reach_open_face(std::size_t depth, int axis, int step);
    void nest(std::size_t depth, const Corner& corner, std::uint32_t block);

    const Hierarchy& hierarchy_;
    const Share& share_;
    GravityFaces faces_;
    std::vector<std::array<double, 3>> widths_;                                    // by depth
    std::vector<std::unordered_map<Corner, std::uint32_t, CornerHash>> block_at_;  // by depth
    std::vector<Block> blocks_;                // blocks_[no_block] is unused
    std::vector<std::uint8_t> finest_within_;  // by box
    std::array<bool, 6> margins_{};
    bool fills_blocks_ = false;
};

}  // namespace poisson_gravity::app
