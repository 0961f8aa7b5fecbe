// How the solver's blocks cover the caller's boxes, as the host knows it. Where a ratio is above 2,
// the solver has levels between the caller's.
#pragma once

#include <memory>
#include <vector>

#include "detail/mesh/box_map.hpp"
#include "detail/mesh/mesh.hpp"

namespace poisson_gravity::detail {

// One whose box and block belong to different ranks. Both list theirs in the same order.
struct SharedOverlap {
    Overlap overlap;
    BlockCoord block;
    int level;  // of the block
    int rank;   // the other one
};

// One of the solver's levels.
struct CoverLevel {
    // All ranks agree on these three.
    int coarsest_source = 0;   // of the caller's levels that give it cells
    bool lacks_cells = false;  // some have no overlap, since only finer boxes hold them
    bool reaches_margin = false;
    // Own blocks that may have been there before the regrid, but now take cells that are new.
    std::vector<Corner> renewed{};
    std::vector<Word> box_names{};  // for each own block, the GlobalName of a box in or over it
};

struct BoxCover {
    int box_levels() const { return int(first_box.size()) - 1; }
    std::size_t boxes() const { return first_box.back(); }
    bool has_only_patches() const { return sizes.empty(); }
    Cell size_of(std::size_t box) const {
        return sizes.empty() ? Cell{patch_size, patch_size, patch_size} : sizes[box];
    }

    // Otherwise the blocks are the patches, cut in order, and it has no overlaps and no names.
    bool is_listed() const { return !first_overlap.empty(); }

    std::size_t copies() const { return is_listed() ? first_copy.back() : 0; }

    // The first, and their count.
    std::pair<std::size_t, std::size_t> overlaps_on(const LevelShape& level) const {
        if (!is_listed()) return {level.first, level.blocks};
        return {first_overlap[level.first],
                first_overlap[level.end()] - first_overlap[level.first]};
    }

    // The same of margin_blocks.
    std::pair<std::size_t, std::size_t> margin_blocks_on(int level) const {
        const auto first = std::ranges::lower_bound(margin_blocks, level, {}, &MarginBlock::level);
        const auto end = std::ranges::upper_bound(margin_blocks, level, {}, &MarginBlock::level);
        return {first - margin_blocks.begin(), end - first};
    }
    bool reaches_margin(int level) const { return is_listed() && levels[level].reaches_margin; }

    // The caller's level that is a solver's, or else the next coarser one.
    int box_level_at(int level) const {
        return int(std::ranges::upper_bound(block_level, level) - block_level.begin()) - 1;
    }

    std::vector<int> block_level;        // the solver's, for each of the caller's
    int finest_box_level = 0;            // that has a box on any rank
    std::vector<std::size_t> first_box;  // of each of the caller's levels on this rank, and the end
    int patch_size = block_side;
    std::vector<Cell> sizes{};

    std::vector<CoverLevel> levels{};
    std::vector<Overlap> overlaps{};
    std::vector<std::uint32_t> first_overlap{};  // of each own block, and the end
    std::vector<BlockHome> homes{};
    std::vector<std::size_t> first_copy{};     // of each level, and the end
    std::vector<SharedOverlap> imported{};     // of own blocks; rank by rank, as is the next
    std::vector<SharedOverlap> exported{};     // of own boxes
    std::vector<MarginBlock> margin_blocks{};  // own ones, level by level

    // All ranks agree on these.
    Margins margins{};
    bool has_whole_blocks = true;  // each lies in one box of its level and rank
    bool has_other_boxes = false;  // than patches
    bool adds_cells = false;
    bool shares_overlaps = false;
    RegridNumber identity = next_regrid_number();
};

// A new mesh, or what a regrid changes.
struct MeshUpdate {
    int first;             // of the solver's levels
    LevelCorners corners;  // of the rank's blocks from there on; for the patch method, its patches
    std::shared_ptr<const BoxCover> cover;
};

}  // namespace poisson_gravity::detail
