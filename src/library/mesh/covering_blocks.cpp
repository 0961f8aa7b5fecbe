#include "src/library/mesh/covering_blocks.hpp"

#include <algorithm>

#include "detail/numerics/faces.hpp"
#include "src/library/mesh/cell_box.hpp"
#include "src/library/mesh/force_blocks.hpp"

namespace poisson_gravity::detail {
namespace {

Corner cell_in(const CoveringBlock& block, const Cell& cell) {
    const Corner first = corner_of(block.coord);
    return {first[0] + cell[0], first[1] + cell[1], first[2] + cell[2]};
}

const NamedBox& box_at(const CoveringBlock& block, const Cell& cell) {
    return *std::ranges::find_if(block.sources, [&](const BoxCells& source) {
                return CellMask(source.cells).holds({cell, {1, 1, 1}});
            })->box;
}

// Before their blocks are listed.
void validate_extents(const GlobalBoxes& boxes, const Domain& domain,
                      std::span<const int> block_level) {
    double overlaps = 0;
    for (const NamedBox& box : boxes.all()) {
        const Corner cells = CellBox::of(domain, block_level[box.name.level]).end;
        double of_box = 1;
        for (int axis = 0; axis < 3; ++axis) {
            if (box.end[axis] <= box.first[axis])
                boxes.refuse(box, " has no cells: it ends at ", coordinates(box.end));
            if (box.first[axis] < 0 || box.end[axis] > cells[axis])
                boxes.refuse(box, " lies outside the domain of ", cells[0], " x ", cells[1], " x ",
                             cells[2], " cells");
            of_box *= double(blocks_to(box.end[axis] - 1) - blocks_to(box.first[axis]) + 1);
        }
        overlaps += of_box;
    }
    require_few_enough(std::size_t(std::min(overlaps, 1e18)), {});
}

// No level may end where padding begins, since the two sides of its edge would be images, or a
// wall's ghost cell would need a covered or a lacking cell.
void complete_ends(CoveringLevel& level, const Domain& domain, int number) {
    for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t cells = domain.cells_along(axis, number);
        const std::int64_t last = blocks_to(cells - 1), extent = domain.grid(number).extent[axis];
        const bool joins_ends =
            domain.wraps[axis] && domain.is_padded(axis, std::max(number - 1, 0));
        const bool leaves_one_cell = !domain.wraps[axis] && number > 0 && within_block(cells) == 2;
        for (std::size_t block = level.blocks.size(); block-- > 0;) {
            BlockCoord coord = level.blocks[block].coord;
            const std::int64_t at = coord[axis];
            const auto insert = [&](std::int64_t other) {
                coord[axis] = other;
                level.insert(coord);
            };
            if (leaves_one_cell && last > 0 && at >= last - 1) insert(at == last ? last - 1 : last);
            if (!joins_ends || (at > 0 && at < last)) continue;
            insert(0);
            for (std::int64_t other = last; other < extent; ++other) insert(other);
        }
    }
}

// Gives each block the coarser ones whose cells touch it.
void nest(const CoveringLevel& level, CoveringLevel& coarser, const BlockGrid& coarser_grid,
          const GravityFaces& faces) {
    const auto exists = [&](BlockCoord coord) {
        for (int axis = 0; axis < 3; ++axis)
            if (faces[face_number(axis, coord[axis] < 0 ? 0 : 1)] == GravityFace::open)
                coord[axis] = 0;
        return coarser_grid.contains(coord);
    };
    for (const CoveringBlock& block : level.blocks) {
        for (int octant = 0; octant < octants; ++octant) {
            const BlockCoord needed = coarser_grid.wrapped(nearest_coarser(block.coord, octant));
            if (exists(needed)) coarser.insert(needed);
        }
        CoveringBlock& parent = coarser.insert(parent_of(block.coord));
        const int octant = octant_of(block.coord);
        parent.touched = parent.touched | (block.given | block.touched).parents_of_any(octant);
        parent.covered = parent.covered | (block.given | block.covered).parents_of_all(octant);
    }
}

void require_whole_cover(const GlobalBoxes& boxes, const CoveringLevel& level) {
    for (const CoveringBlock& block : level.blocks) {
        const CellMask partly = (block.given & block.touched) - block.covered;
        if (partly.empty()) continue;
        boxes.refuse(box_at(block, partly.first_cell()), " has the cell ",
                     coordinates(cell_in(block, partly.first_cell())),
                     ", of which finer boxes cover only a part; allowed: all of it or none");
    }
}

// It stops at the first gap, so it is quick for a domain that is far too large.
void require_no_gap(const GlobalBoxes& boxes, const CoveringLevel& root, const CellBox& domain) {
    domain.for_each_block([&](const BlockCoord& coord) {
        const CoveringBlock* found = root.find(coord);
        const CoveringBlock none{coord};
        const CoveringBlock& block = found != nullptr ? *found : none;
        const CellMask gap = CellMask(domain.span_in(coord)) - block.given - block.covered;
        if (gap.empty()) return;
        boxes.raise(0, text_of("the mesh does not cover the domain: it lacks the root's cell ",
                               coordinates(cell_in(block, gap.first_cell())), ", or a part of it"));
    });
}

// A cell that no box of its own level gives takes the source of its parent.
void inherit_sources(CoveringBlock& block, const CoveringBlock* parent, const CellBox& domain) {
    CellMask rest = CellMask(domain.span_in(block.coord)) - block.given;
    for (std::size_t at = 0; parent != nullptr && at < parent->sources.size() && !rest.empty();
         ++at) {
        const auto [box, cells] = parent->sources[at];
        CellBox children{cell_in(*parent, cells.first), {}};
        for (int axis = 0; axis < 3; ++axis) {
            children.first[axis] *= 2;
            children.end[axis] = children.first[axis] + 2 * cells.size[axis];
        }
        const CellMask taken = CellMask(children.span_in(block.coord)) & rest;
        taken.for_each_span([&, box = box](const CellSpan& span) {
            block.sources.push_back({box, span});
        });
        rest = rest - taken;
    }
    block.lacks_cells = !rest.empty();
}

// A block goes with the finest and largest of its sources, or else with a child. One that is all
// padding or margin goes with the nearest block in the domain.
void choose_owners(std::vector<CoveringLevel>& levels, const Domain& domain) {
    const auto share = [](const BoxCells& source) {
        return std::pair(source.box->name.level, source.cells.cells());
    };
    for (int level = int(levels.size()) - 1; level >= 0; --level) {
        for (CoveringBlock& block : levels[level].blocks)
            if (!block.sources.empty())
                block.owner = std::ranges::max(block.sources, {}, share).box;
        for (CoveringBlock& block : levels[level].blocks) {
            const BlockCoord inside = block_of(domain.nearest_given(corner_of(block.coord), level));
            if (inside != block.coord) block.owner = levels[level].find(inside)->owner;
            if (level == 0) continue;
            CoveringBlock& parent = levels[level - 1].insert(parent_of(block.coord));
            if (parent.owner == nullptr) parent.owner = block.owner;
        }
    }
}

}  // namespace

std::vector<CoveringLevel> overlapped_blocks(const GlobalBoxes& boxes,
                                             std::span<const int> block_level) {
    std::vector<CoveringLevel> levels(block_level.back() + 1);
    for (const NamedBox& box : boxes.all()) {
        const CellBox cells{box.first, box.end};
        cells.for_each_block([&](const BlockCoord& coord) {
            CoveringBlock& block = levels[block_level[box.name.level]].insert(coord);
            const CellSpan span = cells.span_in(coord);
            if (const CellMask both = block.given & CellMask(span); !both.empty())
                boxes.refuse(box, " overlaps ", boxes.name_of(box_at(block, both.first_cell())));
            block.given = block.given | CellMask(span);
            block.sources.push_back({&box, span});
        });
    }
    return levels;
}

Covering covering_blocks(const GlobalBoxes& boxes, const MeshFrame& frame,
                         std::span<const int> block_level, const ParticleNeeds& particles) {
    validate_extents(boxes, frame.domain, block_level);
    std::vector<CoveringLevel> levels = overlapped_blocks(boxes, block_level);
    for (int level = int(levels.size()) - 1; level >= 0; --level) {
        require_whole_cover(boxes, levels[level]);
        if (level > 0) surround_bodies(levels[level], frame.domain, level, particles.heavy_bodies);
        complete_ends(levels[level], frame.domain, level);
        if (level == 0) break;
        cross_open_faces(levels[level], frame, level);
        nest(levels[level], levels[level - 1], frame.domain.grid(level - 1), frame.faces);
    }
    require_no_gap(boxes, levels[0], CellBox::of(frame.domain, 0));
    const Margins margins = add_margins(levels, frame, particles.spill);
    for (int level = 0; level < int(levels.size()); ++level)
        for (CoveringBlock& block : levels[level].blocks)
            inherit_sources(block,
                            level > 0 ? levels[level - 1].find(parent_of(block.coord)) : nullptr,
                            CellBox::of(frame.domain, level));
    choose_owners(levels, frame.domain);
    return {std::move(levels), margins};
}

}  // namespace poisson_gravity::detail
