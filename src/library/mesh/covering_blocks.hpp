// The properly nested blocks that cover the caller's boxes, and where each takes its cells from.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "src/library/fingerprint.hpp"
#include "src/library/mesh/body_tracker.hpp"
#include "src/library/mesh/cell_mask.hpp"
#include "src/library/mesh/global_boxes.hpp"

namespace poisson_gravity::detail {

// The cells of a block that one box gives.
struct BoxCells {
    const NamedBox* box;
    CellSpan cells;
};

struct CoveringBlock {
    BlockCoord coord;
    std::vector<BoxCells> sources{};  // from boxes of its own level, and then from coarser ones
    CellMask given{};                 // by boxes of its own level
    CellMask touched{};               // by finer boxes
    CellMask covered{};               // wholly, by finer boxes
    bool lacks_cells = false;         // that have no source
    const NamedBox* owner = nullptr;  // the box whose rank has the block
};

class CoveringLevel {
public:
    CoveringBlock& insert(const BlockCoord& coord) {
        const auto [entry, is_new] = numbers_.try_emplace(coord, blocks.size());
        return is_new ? blocks.emplace_back(CoveringBlock{coord}) : blocks[entry->second];
    }

    const CoveringBlock* find(const BlockCoord& coord) const {
        const auto entry = numbers_.find(coord);
        return entry != numbers_.end() ? &blocks[entry->second] : nullptr;
    }

    std::vector<CoveringBlock> blocks;

private:
    std::unordered_map<BlockCoord, std::size_t, CoordHash> numbers_;
};

struct ParticleNeeds {
    bool spill = false;  // the plan has some, whose clouds may cross open faces
    std::span<const HeavyBody> heavy_bodies{};
};

// Coordinates are the caller's, so those of a lower margin are negative.
struct Covering {
    std::vector<CoveringLevel> levels;
    Margins margins;
};

// By the solver's levels, of which `block_level` has that of each of the caller's. They point into
// `boxes`. It throws if those break a rule of Hierarchy.
Covering covering_blocks(const GlobalBoxes& boxes, const MeshFrame& frame,
                         std::span<const int> block_level, const ParticleNeeds& particles);

// Only the blocks that boxes of their own level overlap.
std::vector<CoveringLevel> overlapped_blocks(const GlobalBoxes& boxes,
                                             std::span<const int> block_level);

}  // namespace poisson_gravity::detail
