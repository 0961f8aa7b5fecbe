#include "src/library/mesh/needed_blocks.hpp"

#include <algorithm>

#include "detail/numerics/faces.hpp"
#include "src/library/mesh/force_blocks.hpp"

namespace poisson_gravity::detail {
namespace {

// No level may end where padding begins, since the two sides of its edge would be images, or a
// wall's ghost cell would need a covered or a lacking cell.
void complete_ends(CoveringLevel& level, const Domain& domain, int number) {
    for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t cells = domain.cells_along(axis, number);
        const std::int64_t last = blocks_to(cells - 1), extent = domain.grid(number).extent[axis];
        const bool joins_ends =
            domain.wraps[axis] && domain.is_padded(axis, std::max(number - 1, 0));
        const bool leaves_one_cell = !domain.wraps[axis] && number > 0 && within_block(cells) == 2;
        if (!joins_ends && !leaves_one_cell) continue;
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
    // Siblings need much the same, so their parent first collects the directions to it.
    std::array<std::uint32_t, octants> of_child{};
    for (int child = 0; child < octants; ++child)
        for (int octant = 0; octant < octants; ++octant) {
            const auto [x, y, z] = nearest_coarser(child_of({}, child), octant);
            of_child[child] |= 1U << direction_of(int(x), int(y), int(z));
        }
    for (const CoveringBlock& block : level.blocks) {
        CoveringBlock& parent = coarser.insert(parent_of(block.coord));
        parent.shadow.merge(block.shadow_on_parent());
        parent.needed_around |= of_child[octant_of(block.coord)];
    }
    for (std::size_t parent = coarser.blocks.size(); parent-- > 0;)
        for (std::uint32_t rest = coarser.blocks[parent].needed_around; rest != 0;
             rest &= rest - 1) {
            const BlockCoord needed = coarser_grid.wrapped(
                neighbour_of(coarser.blocks[parent].coord, std::countr_zero(rest)));
            if (exists(needed)) coarser.insert(needed);
        }
}

}  // namespace

CoveringLevels overlapped_blocks(const KnownBoxes& boxes) {
    CoveringLevels levels(boxes.levels());
    // Growing them would touch twice the memory, which is most of what they cost.
    std::vector<std::size_t> counts(levels.size());
    for (const NamedBox& box : boxes.own())
        counts[boxes.level_of(box)] += CellBox{box.first, box.end}.blocks().size();
    for (std::size_t level = 0; level < levels.size(); ++level)
        levels[level].blocks.reserve(counts[level] + counts[level] / 4);
    for (const NamedBox& box : boxes.own())
        CellBox{box.first, box.end}.for_each_block([&](const BlockCoord& coord) {
            levels[boxes.level_of(box)].insert(coord).add_source(box, boxes);
        });
    return levels;
}

CoveringLevels needed_blocks(const KnownBoxes& boxes, const MeshFrame& frame,
                             std::span<const HeavyBody> heavy_bodies) {
    CoveringLevels levels = overlapped_blocks(boxes);
    for (int level = boxes.levels() - 1; level > 0; --level) {
        surround_bodies(levels[level], frame.domain, level, heavy_bodies);
        complete_ends(levels[level], frame.domain, level);
        cross_open_faces(levels[level], frame, level);
        nest(levels[level], levels[level - 1], frame.domain.grid(level - 1), frame.faces);
    }
    complete_ends(levels[0], frame.domain, 0);
    return levels;
}

}  // namespace poisson_gravity::detail
