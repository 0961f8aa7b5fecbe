#include "src/library/ranks/slab_copies.hpp"

#include <map>
#include <set>

#include "detail/passes/composite/stretched_bottom.hpp"
#include "detail/passes/composite/tile.hpp"

namespace poisson_gravity::detail {
namespace {

constexpr int z = 2;
constexpr Cell no_periods{INT_MAX, INT_MAX, INT_MAX};

Cell narrowed(const Corner& cell) { return {int(cell[0]), int(cell[1]), int(cell[2])}; }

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

// The layers of blocks from which a rank's slab takes its images.
FullLevel layers_for(const CellRange& planes, const ImageAxes& axes) {
    FullLevel layers{};
    layers.origin[z] = -blocks_to(planes.first) * block_side;
    for (int axis = 0; axis < 3; ++axis) {
        const int end = axis == z ? planes.end : axes[axis].cells;
        layers.grid.extent[axis] = std::int64_t(divide_up(end + layers.origin[axis], block_side));
    }
    return layers;
}

// Along one axis, the blocks whose cells on a face give this one its values there. Those of padding
// continue the last ones.
std::set<std::int64_t> blocks_for_face(const Domain& domain, int axis, std::int64_t block) {
    const std::int64_t last = blocks_to(domain.cells[axis] - 1);
    if (!domain.is_padded(axis, 0) || block < last) return {block};
    return {0, std::max<std::int64_t>(last - 1, 0), last};
}

}  // namespace

std::vector<SlabDivision::LocatedCells> SlabDivision::root_blocks() const {
    std::vector<LocatedCells> located;
    const CellBox domain = CellBox::of(mesh_.domain(), 0);
    for (Slot slot = 0; slot < Slot(mesh_.tiling().blocks(mesh_[0].own_count)); ++slot) {
        // One that lies outside is refused later.
        if (!mesh_[0].grid.contains(mesh_.patch_at(mesh_[0].corners[mesh_.tiling().patches(slot)])))
            continue;
        const Corner corner = corner_of(block_of(mesh_.corner_of_block(0, slot)));
        const CellBox own = domain.within(block_of(corner));
        if (!own.empty()) located.push_back({slot, own, corner});
    }
    return located;
}

void SlabDivision::add(Plan plan, const LocatedCells& located, int rank, Slot owners_slot) {
    const auto& [first, end] = located.cells;
    builders_[plan].add(located.slot, narrowed(first),
                        narrowed({end[0] - first[0], end[1] - first[1], end[2] - first[2]}), rank,
                        {owners_slot, 0, 0}, narrowed(located.at));
}

// Cells of the grid, which repeats after `periods`. It cuts them, from this axis on, where they
// wrap and where a slab ends.
void SlabDivision::copy_runs(const Cell& periods, LocatedCells located, int axis, int rank) {
    if (axis == 3) {
        located.at[z] -= slabs_.of(rank).first;
        return add(cells, located, rank, 0);
    }
    const std::int64_t end = located.cells.end[axis];
    std::int64_t& first = located.cells.first[axis];
    std::int64_t& at = located.at[axis];
    while (first < end) {
        at = image_of<std::int64_t>(at, periods[axis], GravityFace::periodic, GravityFace::periodic)
                 .cell;
        if (axis == z) rank = slabs_.holder_of(int(at));
        const int stop = axis == z ? slabs_.of(rank).end : periods[axis];
        const std::int64_t run = std::min(end - first, stop - at);
        located.cells.end[axis] = first + run;
        copy_runs(periods, located, axis + 1, rank);
        first += run;
        at += run;
    }
}

// Cells of the domain, of which none crosses a block.
void SlabDivision::copy_images(std::span<const LocatedCells> located, const ImageAxes& axes,
                               std::size_t value_bytes) {
    image_bytes_ = value_bytes;
    copies_->layers = layers_for(planes_for(slabs_, axes, rank_), axes);
    std::map<std::int64_t, std::vector<LocatedCells>> by_layer;
    for (const LocatedCells& some : located) by_layer[blocks_to(some.at[z])].push_back(some);
    for (int rank = 0; rank < slabs_.count(); ++rank) {
        const CellRange planes = planes_for(slabs_, axes, rank);
        const FullLevel layers = layers_for(planes, axes);
        for (int layer = blocks_to(planes.first); layer <= blocks_to(planes.end - 1); ++layer)
            for (auto [slot, part, at] : by_layer[layer]) {
                const std::int64_t to_slot = part.first[z] - at[z];
                part.first[z] = std::max(part.first[z], planes.first + to_slot);
                part.end[z] = std::min(part.end[z], planes.end + to_slot);
                if (part.empty()) continue;
                at[z] = part.first[z] - to_slot + layers.origin[z];
                add(images,
                    {slot, part, {within_block(at[0]), within_block(at[1]), within_block(at[2])}},
                    rank, Slot(layers.grid.number_of(block_of(at))));
            }
    }
}

// All ranks lay out the layers alike, as one long row.
void SlabDivision::copy_open_layers(const CompositeLayout& layout, int face,
                                    std::size_t first_value) {
    const ImageAxes& axes = layout.root_axes;
    const int axis = face / 2, along = first_tangent(axis), across = second_tangent(axis);
    std::set<std::pair<std::int64_t, std::int64_t>> squares;
    mesh_[0].own.at_faces(mesh_[0].grid).for_each([&](const BlockCoord& block) {
        if ((mesh_[0].grid.faces_of(block) >> face & 1) == 0) return;
        for (const std::int64_t b : blocks_for_face(mesh_.domain(), across, block[across]))
            for (const std::int64_t a : blocks_for_face(mesh_.domain(), along, block[along]))
                squares.insert({b, a});
    });
    for (const auto& [b, a] : squares)
        for (int layer = 0; layer < ReadOpenFaces::layers; ++layer)
            for (auto row = int(b) * block_side;
                 row < std::min<int>((b + 1) * block_side, axes[across].cells); ++row) {
                const Corner cell = oriented<std::int64_t>(
                    axis, ReadOpenFaces::cell_of_layer(axes, face, layer), a * block_side, row);
                const int holder = slabs_.holder_of(int(cell[z]) + axes[z].offset());
                const Cell first{int(first_value + layer * face_cells(axes, face) +
                                     index_on_face(axes, axis, cell)),
                                 0, 0};
                const int count = std::min<int>(block_side, axes[along].cells - int(cell[along]));
                if (holder != rank_)
                    builders_[open_layers].add(0, first, {count, 1, 1}, holder, {}, first);
            }
}

void SlabDivision::plan_patch_root() {
    for (const LocatedCells& block : root_blocks()) copy_runs(no_periods, block);
}

void SlabDivision::plan_composite_root(const CompositeLayout& layout) {
    const ImageAxes& axes = layout.root_axes;
    const std::vector<LocatedCells> blocks = root_blocks();
    copy_images(blocks, axes, sizeof(double));
    const Cell offset{axes[0].offset(), axes[1].offset(), axes[2].offset()};
    for (const auto& [slot, own, at] : blocks)
        copy_runs(no_periods, {slot, own, moved(at, offset)});
    std::size_t values = 0;
    for (int face = 0; face < 6; ++face)
        if (layout.frame.faces[face] == GravityFace::open)
            copy_open_layers(
                layout, face,
                std::exchange(values, values + ReadOpenFaces::layers * face_cells(axes, face)));
}

void SlabDivision::plan_bottom(const CompositeLayout& layout) {
    const BottomGrid& bottom = layout.bottom;
    const ImageAxes& axes = layout.bottom_axes;
    const PatchSet& above = mesh_[mesh_.coarsest()].own;
    const int layers = coarse_tile_ghost + (is_stretched(mesh_.domain().cells) ? 1 : 0);
    std::map<Slot, CellMask> reached;
    above.for_each([&](const BlockCoord& block) {
        const CellBox tile = CellBox::under(corner_of(block)).grown(layers);
        tile.for_each_block([&](const BlockCoord& coord) {
            if (const Slot at = bottom.find(coord); at != no_slot)
                reached[at].add(tile.span_in(coord));
        });
    });

    bottom_slots_.assign(bottom.grid.size(), no_slot);
    copies_->slots.window = GridWindow::whole(bottom.grid);
    for (const auto& [number, mask] : reached) {
        const Slot slot = bottom_slots_[number] = copies_->blocks++;
        const auto [x, y, k] = bottom.origin;
        const Corner corner = moved(corner_of(bottom.grid.coord_numbered(number)), {-x, -y, -k});
        mask.for_each_span([&](const CellSpan& span) {
            const Corner first = moved({}, span.first);
            copy_runs({axes[0].span(), axes[1].span(), axes[2].span()},
                      {slot, {first, moved(first, span.size)}, moved(corner, span.first)});
        });
    }

    std::vector<LocatedCells> residuals;
    above.for_each([&](const BlockCoord& block) {
        const CellBox under = CellBox::under(corner_of(block))
                                  .cut_to({{}, {axes[0].cells, axes[1].cells, axes[2].cells}});
        if (under.empty()) return;
        const BlockCoord coord = block_of(under.first);
        residuals.push_back({bottom_slots_[bottom.find(coord)], under.within(coord), under.first});
    });
    copy_images(residuals, axes, sizeof(float));
}

std::shared_ptr<const SlabCopies> SlabDivision::finish(MemorySpace& space, int ranks) {
    SlabCopies& copies = *copies_;
    Tables tables;
    builders_[cells].build(copies.cells, ranks, tables);
    if (image_bytes_ > 0) builders_[images].build(copies.images, ranks, tables);
    builders_[open_layers].build(copies.open_layers, ranks, tables);
    if (!bottom_slots_.empty()) tables.add(bottom_slots_, copies.slots.slots);
    copies.tables = tables.finish(space);
    copies.first_plane = slabs_.of(rank_).first;
    copies.layer_values = {space, copies.layers.grid.size() * block_cells * image_bytes_};
    return copies_;
}

}  // namespace poisson_gravity::detail
