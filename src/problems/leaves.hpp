// Finds a hierarchy's cells by their coordinates, and tells leaves from covered cells.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "problems/share.hpp"

namespace poisson_gravity::app {

// A cell that exists.
struct Site {
    std::size_t level;
    std::size_t patch;  // counted over all levels
    std::size_t slot;   // of that patch, at its owner
    Corner cell;        // counted on its level
    std::size_t side;   // of its patch: a power of two

    // Counted from the patch's corner.
    std::size_t offset(int axis) const { return cell[axis] & (side - 1); }
    // In its owner's field of one value a cell, and in the acceleration.
    std::size_t index() const { return index_in_cube(slot); }
    std::size_t index(int axis) const { return index_in_cube(3 * slot + axis); }
    std::size_t index_in_patch() const { return index_in_cube(0); }
    std::size_t index_in_cube(std::size_t cube) const {
        return ((cube * side + offset(2)) * side + offset(1)) * side + offset(0);
    }
    // Of its patch, numbered as a cell's children are.
    int octant() const {
        const auto half = [this](int axis) { return offset(axis) >= side / 2 ? 1 : 0; };
        return half(0) + 2 * half(1) + 4 * half(2);
    }
};

class Leaves {
public:
    static constexpr std::uint32_t no_patch = 0;  // patch 0 is nobody's child

    // The whole hierarchy, which is valid for either method. Both outlive this.
    Leaves(const Hierarchy& hierarchy, const Share& share);

    const Hierarchy& hierarchy() const { return hierarchy_; }
    const Share& share() const { return share_; }
    std::size_t levels() const { return hierarchy_.levels.size(); }
    GravityFace face(int axis, int step) const { return faces_[2 * axis + (step > 0 ? 1 : 0)]; }
    std::int64_t cells_along(std::size_t level, int axis) const {
        return std::int64_t{hierarchy_.root_cells[axis]} << level;
    }

    // It wraps at periodic faces. Empty beyond other faces, and where the level has no patch.
    std::optional<Site> find(std::size_t level, const Corner& cell) const;
    // The same for the next cell along an axis; `step` is -1 or 1.
    std::optional<Site> beside(Site site, int axis, int step) const {
        const bool is_last = site.offset(axis) == (step < 0 ? 0 : site.side - 1);
        site.cell[axis] += step;
        return is_last ? find(site.level, site.cell) : site;
    }
    // That cell if it exists, or else the leaf that holds it. The cell lies in the box.
    Site find_or_coarser(std::size_t level, Corner cell) const;

    bool is_covered(const Site& site) const { return child_patch(site) != no_patch; }
    // Of a covered cell. Bit 0 of `octant` is the offset along x, bit 1 along y and bit 2 along z.
    Site child(const Site& site, int octant) const;
    // By octant, with no_patch where the cells are leaves.
    const std::array<std::uint32_t, 8>& children(std::size_t patch) const {
        return children_[patch];
    }
    std::size_t finest_level_within(std::size_t patch) const { return finest_within_[patch]; }

    // Calls visit(Sum&, Site) for each of this rank's cells of a level, with the patches in
    // parallel and a Sum for each. It returns those of all ranks, joined as by
    // Share::fold_patches().
    template <class Sum, class Visit>
    Sum fold_cells(std::size_t level, const Visit& visit) const {
        return share_.fold_patches<Sum>(level, [&](const OwnPatch& patch) {
            Sum sum{};
            for_cells_of(level, patch, [&](const Site& site) { visit(sum, site); });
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
    struct CornerHash {
        std::size_t operator()(const Corner& corner) const;
    };

    template <class Visit>
    void for_cells_of(std::size_t level, const OwnPatch& patch, const Visit& visit) const {
        const int side = hierarchy_.patch_size;
        const Corner& corner = patch.corner;
        for (std::int64_t z = corner[2]; z < corner[2] + side; ++z)
            for (std::int64_t y = corner[1]; y < corner[1] + side; ++y)
                for (std::int64_t x = corner[0]; x < corner[0] + side; ++x)
                    visit(Site{level, patch.number, patch.slot, {x, y, z}, std::size_t(side)});
    }

    std::uint32_t child_patch(const Site& site) const {
        return children_[site.patch][site.octant()];
    }

    const Hierarchy& hierarchy_;
    const Share& share_;
    GravityFaces faces_;
    std::vector<std::unordered_map<Corner, std::uint32_t, CornerHash>> patch_at_;  // by level
    std::vector<std::array<std::uint32_t, 8>> children_;
    std::vector<std::size_t> finest_within_;
};

inline Corner parent_cell(const Corner& cell) { return {cell[0] >> 1, cell[1] >> 1, cell[2] >> 1}; }

}  // namespace poisson_gravity::app
