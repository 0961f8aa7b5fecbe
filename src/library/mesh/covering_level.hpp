// The blocks of one level that a rank's boxes call for, and what it knows of each.
#pragma once

#include <memory>
#include <memory_resource>
#include <vector>

#include "src/library/mesh/cell_box.hpp"
#include "src/library/mesh/known_boxes.hpp"
#include "src/library/ranks/patch_numbers.hpp"

namespace poisson_gravity::detail {

// The cells of a block that one box gives.
struct BoxCells {
    const NamedBox* box;
    CellSpan cells;
};

// What finer boxes do to a block's cells.
struct Shadow {
    CellMask touched{};
    CellMask covered{};  // wholly

    void merge(const Shadow& other) {
        touched = touched | other.touched;
        covered = covered | other.covered;
    }
};

struct CoveringBlock {
    CoveringBlock(const BlockCoord& at, std::pmr::memory_resource* memory)
        : coord(at), sources(memory) {}

    Corner cell_at(const Cell& cell) const { return moved(corner_of(coord), cell); }

    const NamedBox& box_at(const Cell& cell) const {
        return *std::ranges::find_if(sources, [&](const BoxCells& source) {
                    return CellMask(source.cells).holds({cell, {1, 1, 1}});
                })->box;
    }

    // For a box of its own level.
    void add_source(const NamedBox& box, const KnownBoxes& boxes) {
        const CellSpan span = CellBox{box.first, box.end}.span_in(coord);
        if (const CellMask both = given & CellMask(span); !both.empty()) {
            const NamedBox *culprit = &box, *other = &box_at(both.first_cell());
            if (culprit->name.rank != boxes.rank()) std::swap(culprit, other);
            fail(ErrorKind::invalid_argument, boxes.described(*culprit), " overlaps ",
                 boxes.name_of(*other));
        }
        given = given | CellMask(span);
        sources.push_back({&box, span});
    }

    Shadow shadow_on_parent() const {
        return {(given | shadow.touched).parents_of_any(octant_of(coord)),
                (given | shadow.covered).parents_of_all(octant_of(coord))};
    }

    BlockCoord coord;
    std::pmr::vector<BoxCells> sources;  // from boxes of its own level, and then from coarser ones
    const NamedBox* namesake = nullptr;  // a box in or over it, which stands for it in messages
    std::optional<int> other_owner{};    // the rank that has it, unless that is this one
    bool lacks_cells = false;            // that have no source
    std::uint32_t needed_around = 0;     // by its children: a bit for each direction
    CellMask given{};                    // by boxes of its own level
    Shadow shadow{};
};

class CoveringLevel {
    // Of the blocks' sources, so it outlives them.
    std::unique_ptr<std::pmr::memory_resource> memory_ =
        std::make_unique<std::pmr::monotonic_buffer_resource>();

public:
    CoveringLevel() = default;
    CoveringLevel(CoveringLevel&&) = default;  // an assignment would free the memory first

    CoveringBlock& insert(const BlockCoord& coord) {
        Slot& number = numbers_[coord];
        if (number == no_slot) {
            blocks.emplace_back(coord, memory_.get());
            number = Slot(blocks.size() - 1);
        }
        return blocks[number];
    }

    const CoveringBlock* find(const BlockCoord& coord) const {
        const Slot number = numbers_.find(coord);
        return number != no_slot ? &blocks[number] : nullptr;
    }

    std::vector<CoveringBlock> blocks;

private:
    PatchNumbers numbers_;
};

using CoveringLevels = std::vector<CoveringLevel>;  // the solver's

// For one that is all padding or margin, the nearest block in the domain.
inline BlockCoord nearest_inside(const BlockCoord& coord, const Domain& given, int level) {
    return block_of(given.nearest_given(corner_of(coord), level));
}

}  // namespace poisson_gravity::detail
