#include "src/library/ranks/slab_orders.hpp"

#include "detail/chunks.hpp"

namespace poisson_gravity::detail {
namespace {

constexpr int z = 2;

// Cuts the cells, from this axis on, where they wrap and where a slab ends.
void order_runs(Orders& orders, const Slabs& slabs, const Cell& periods, PlacedCells placed,
                int axis = 0, int rank = 0) {
    if (axis == 3) {
        placed.at[z] -= slabs.of(rank).first;
        return orders.add(placed.slot, placed.cells, rank, 0, placed.at);
    }
    const std::int64_t end = placed.cells.end[axis];
    std::int64_t& first = placed.cells.first[axis];
    std::int64_t& at = placed.at[axis];
    while (first < end) {
        at = image_of<std::int64_t>(at, periods[axis], GravityFace::periodic, GravityFace::periodic)
                 .cell;
        if (axis == z) rank = slabs.holder_of(int(at));
        const int stop = axis == z ? slabs.of(rank).end : periods[axis];
        const std::int64_t run = std::min(end - first, stop - at);
        placed.cells.end[axis] = first + run;
        order_runs(orders, slabs, periods, placed, axis + 1, rank);
        first += run;
        at += run;
    }
}

// The planes of the box that those of a slab are images of.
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

Orders grid_orders(const Ranks& ranks, const Slabs& slabs, std::span<const PlacedCells> placed,
                   const Cell& periods) {
    Orders orders(ranks);
    for (const PlacedCells& cells : placed) order_runs(orders, slabs, periods, cells);
    return orders;
}

FullLevel layers_for(const Slabs& slabs, const ImageAxes& axes, int rank) {
    const CellRange planes = planes_for(slabs, axes, rank);
    FullLevel layers{};
    layers.origin[z] = -patches_to(planes.first) * patch_side;
    for (int axis = 0; axis < 3; ++axis) {
        const int end = axis == z ? planes.end : axes[axis].cells;
        layers.box.extent[axis] = std::int64_t(divide_up(end + layers.origin[axis], patch_side));
    }
    return layers;
}

Orders image_orders(const Ranks& ranks, const Slabs& slabs, std::span<const PlacedCells> placed,
                    const ImageAxes& axes) {
    Orders orders(ranks);
    for (int rank = 0; rank < slabs.count(); ++rank) {
        const CellRange planes = planes_for(slabs, axes, rank);
        const FullLevel layers = layers_for(slabs, axes, rank);
        for (auto [slot, cells, at] : placed) {
            const std::int64_t to_slot = cells.first[z] - at[z];
            cells.first[z] = std::max(cells.first[z], planes.first + to_slot);
            cells.end[z] = std::min(cells.end[z], planes.end + to_slot);
            if (cells.empty()) continue;
            at[z] = cells.first[z] - to_slot + layers.origin[z];
            orders.add(slot, cells, rank, Slot(layers.box.number_of(place_of(at))),
                       {within_patch(at[0]), within_patch(at[1]), within_patch(at[2])});
        }
    }
    return orders;
}

}  // namespace poisson_gravity::detail
