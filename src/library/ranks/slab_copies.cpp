#include "src/library/ranks/slab_copies.hpp"

#include "detail/chunks.hpp"

namespace poisson_gravity::detail {
namespace {

constexpr int z = 2;

// Cuts the cells, from this axis on, where they wrap and where a slab ends.
void copy_runs(CopyPlanBuilder& builder, const Slabs& slabs, const Cell& periods,
               LocatedCells located, int axis = 0, int rank = 0) {
    if (axis == 3) {
        located.at[z] -= slabs.of(rank).first;
        return builder.add(located.slot, located.cells, rank, 0, located.at);
    }
    const std::int64_t end = located.cells.end[axis];
    std::int64_t& first = located.cells.first[axis];
    std::int64_t& at = located.at[axis];
    while (first < end) {
        at = image_of<std::int64_t>(at, periods[axis], GravityFace::periodic, GravityFace::periodic)
                 .cell;
        if (axis == z) rank = slabs.holder_of(int(at));
        const int stop = axis == z ? slabs.of(rank).end : periods[axis];
        const std::int64_t run = std::min(end - first, stop - at);
        located.cells.end[axis] = first + run;
        copy_runs(builder, slabs, periods, located, axis + 1, rank);
        first += run;
        at += run;
    }
}

// The planes of the domain that those of a slab are images of.
CellRange planes_for(const Slabs& slabs, const ImageAxes& axes, int rank) {
    const ImageAxis& axis = axes[z];
    const CellRange slab = slabs.of(rank);
    CellRange planes{slab.first < slab.end ? axis.cells : 0, 0};
    for (int plane = slab.first; plane < slab.end; ++plane) {
        const int cell = axis.image_at(plane).cell;
        planes = {std::min(planes.first, cell), std::max(planes.end, cell + 1)};
    }
    return planes;
}

}  // namespace

CopyPlanBuilder grid_copies(const Ranks& ranks, const Slabs& slabs,
                            std::span<const LocatedCells> located, const Cell& periods) {
    CopyPlanBuilder builder(ranks);
    for (const LocatedCells& cells : located) copy_runs(builder, slabs, periods, cells);
    return builder;
}

FullLevel layers_for(const Slabs& slabs, const ImageAxes& axes, int rank) {
    const CellRange planes = planes_for(slabs, axes, rank);
    FullLevel layers{};
    layers.origin[z] = -blocks_to(planes.first) * block_side;
    for (int axis = 0; axis < 3; ++axis) {
        const int end = axis == z ? planes.end : axes[axis].cells;
        layers.grid.extent[axis] = std::int64_t(divide_up(end + layers.origin[axis], block_side));
    }
    return layers;
}

CopyPlanBuilder image_copies(const Ranks& ranks, const Slabs& slabs,
                             std::span<const LocatedCells> located, const ImageAxes& axes) {
    CopyPlanBuilder builder(ranks);
    for (int rank = 0; rank < slabs.count(); ++rank) {
        const CellRange planes = planes_for(slabs, axes, rank);
        const FullLevel layers = layers_for(slabs, axes, rank);
        for (auto [slot, cells, at] : located) {
            const std::int64_t to_slot = cells.first[z] - at[z];
            cells.first[z] = std::max(cells.first[z], planes.first + to_slot);
            cells.end[z] = std::min(cells.end[z], planes.end + to_slot);
            if (cells.empty()) continue;
            at[z] = cells.first[z] - to_slot + layers.origin[z];
            builder.add(slot, cells, rank, Slot(layers.grid.number_of(block_of(at))),
                        {within_block(at[0]), within_block(at[1]), within_block(at[2])});
        }
    }
    return builder;
}

}  // namespace poisson_gravity::detail
