// A set of one level's patches, by their coordinates. It keeps a mask for each *region* of 8^3 of
// them, so its operations cost next to nothing for a patch.
#pragma once

#include <unordered_map>

#include "detail/mesh/domain.hpp"
#include "detail/mesh/tiling.hpp"
#include "src/library/fingerprint.hpp"
#include "src/library/mesh/cell_mask.hpp"

namespace poisson_gravity::detail {

// The arrays' own comparison calls memcmp.
struct SameCoord {
    bool operator()(const BlockCoord& a, const BlockCoord& b) const { return same_coord(a, b); }
};

template <class Value>
using ByRegion = std::unordered_map<BlockCoord, Value, CoordHash, SameCoord>;

inline BlockCoord region_of(const BlockCoord& patch) { return block_of(patch); }
inline int index_in_region(const BlockCoord& patch) {
    return index_within_block(patch[0], patch[1], patch[2]);
}

// All the patches that a level could have.
struct PatchGrid : BlockGrid {
    PatchGrid(const Domain& domain, int level, Tiling tiling);

    // Over padding, the patches from this one on lie beside the first too. Without any, it is the
    // extent.
    BlockCoord seam{};
};

class PatchSet {
public:
    const ByRegion<CellMask>& regions() const { return regions_; }
    CellMask in(const BlockCoord& region) const;
    bool has(const BlockCoord& patch) const {
        return in(region_of(patch)).has(index_in_region(patch));
    }

    void add(const BlockCoord& region, const CellMask& patches);
    void add(const BlockCoord& patch) { regions_[region_of(patch)].add(index_in_region(patch)); }

    friend PatchSet operator|(PatchSet a, const PatchSet& b);
    friend PatchSet operator&(const PatchSet& a, const PatchSet& b);
    friend PatchSet operator-(const PatchSet& a, const PatchSet& b);

    PatchSet grown(const PatchGrid& grid) const;     // by all 26 neighbours
    PatchSet at_faces(const PatchGrid& grid) const;  // that are not periodic
    PatchSet children() const;
    PatchSet parents_of_any() const;
    PatchSet parents_of_all() const;

    template <class Visit>
    void for_each(const Visit& visit) const {
        for (const auto& [region, patches] : regions_) for_each_in(region, patches, visit);
    }

    template <class Visit>
    static void for_each_in(const BlockCoord& region, const CellMask& patches, const Visit& visit) {
        patches.for_each(
            [&](int index) { visit(moved(corner_of(region), cell_of<block_side>(index))); });
    }

private:
    PatchSet grown_along(int axis, const PatchGrid& grid) const;

    ByRegion<CellMask> regions_;
};

}  // namespace poisson_gravity::detail
