#include "src/library/ranks/slab_copies.hpp"

#include <map>
#include <set>

#include "detail/passes/composite/stretched_bottom.hpp"
#include "detail/passes/composite/tile.hpp"

namespace poisson_gravity::detail {
namespace {

constexpr int y = 1, z = 2;
constexpr Cell no_periods{INT_MAX, INT_MAX, INT_MAX};

Cell narrowed(const Corner& cell) { return {int(cell[0]), int(cell[1]), int(cell[2])}; }

// The cells of the domain that those of a slab are images of.
CellBox cells_for(const Slabs& slabs, const ImageAxes& axes, int rank) {
    if (rank >= slabs.count()) return {};
    CellBox cells{{}, {axes[0].cells}};
    for (const int axis : {y, z}) {
        const CellRange slab = slabs.of(rank, axis);
        cells.first[axis] = axes[axis].cells;
        for (int index = slab.first; index < slab.end; ++index) {
            const std::int64_t cell = axes[axis].image_at(index).cell;
            cells.first[axis] = std::min(cells.first[axis], cell);
            cells.end[axis] = std::max(cells.end[axis], cell + 1);
        }
    }
    return cells;
}

// The blocks from which a slab takes its images.
FullLevel layers_for(const CellBox& cells) {
    const auto [first, end] = cells.blocks();
    FullLevel layers{};
    for (int axis = 0; axis < 3; ++axis) {
        layers.origin[axis] = -int(first[axis]) * block_side;
        layers.grid.extent[axis] = end[axis] - first[axis];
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
void SlabDivision::copy_runs(const Cell& periods, LocatedCells located, int axis) {
    if (axis == 3) {
        const int rank = slabs_.holder_of(int(located.at[y]), int(located.at[z]));
        for (const int cut : {y, z}) located.at[cut] -= slabs_.of(rank, cut).first;
        return add(cells, located, rank, 0);
    }
    const std::int64_t end = located.cells.end[axis];
    std::int64_t& first = located.cells.first[axis];
    std::int64_t& at = located.at[axis];
    while (first < end) {
        at = image_of<std::int64_t>(at, periods[axis], GravityFace::periodic, GravityFace::periodic)
                 .cell;
        const int stop = slabs_.end_beyond(axis, int(at));
        const std::int64_t run = std::min(end - first, stop - at);
        located.cells.end[axis] = first + run;
        copy_runs(periods, located, axis + 1);
        first += run;
        at += run;
    }
}

// Cells of the domain, of which none crosses a block.
void SlabDivision::copy_images(std::span<const LocatedCells> located, const ImageAxes& axes,
                               std::size_t value_bytes) {
    image_bytes_ = value_bytes;
    copies_->layers = layers_for(cells_for(slabs_, axes, rank_));
    std::map<std::int64_t, std::vector<LocatedCells>> by_layer;
    for (const LocatedCells& some : located) by_layer[blocks_to(some.at[z])].push_back(some);
    for (int rank = 0; rank < slabs_.count(); ++rank) {
        const CellBox wanted = cells_for(slabs_, axes, rank);
        const FullLevel layers = layers_for(wanted);
        for (auto layer = wanted.blocks().first[z]; layer < wanted.blocks().end[z]; ++layer)
            for (auto [slot, part, at] : by_layer[layer]) {
                for (const int axis : {y, z}) {
                    const std::int64_t to_slot = part.first[axis] - at[axis];
                    part.first[axis] = std::max(part.first[axis], wanted.first[axis] + to_slot);
                    part.end[axis] = std::min(part.end[axis], wanted.end[axis] + to_slot);
                    at[axis] = part.first[axis] - to_slot + layers.origin[axis];
                }
                if (part.empty()) continue;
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
    const auto copy_row = [&](int layer, int row, int first, int end) {
        for (int count = 0; first < end; first += count) {
            const Corner cell = oriented<std::int64_t>(
                axis, ReadOpenFaces::cell_of_layer(axes, face, layer), first, row);
            const Cell in_grid = narrowed(moved(cell, offsets_of(axes)));
            count =
                std::min(end - first, slabs_.end_beyond(along, in_grid[along]) - in_grid[along]);
            const Cell value{
                int(first_value + layer * face_cells(axes, face) + index_on_face(axes, axis, cell)),
                0, 0};
            if (const int holder = slabs_.holder_of(in_grid[y], in_grid[z]); holder != rank_)
                builders_[open_layers].add(0, value, {count, 1, 1}, holder, {}, value);
        }
    };
    const auto end_of = [&](int tangent, std::int64_t block) {
        return std::min(int(block + 1) * block_side, axes[tangent].cells);
    };
    for (const auto& [b, a] : squares)
        for (int layer = 0; layer < ReadOpenFaces::layers; ++layer)
            for (auto row = int(b) * block_side; row < end_of(across, b); ++row)
                copy_row(layer, row, int(a) * block_side, end_of(along, a));
}

void SlabDivision::plan_patch_root() {
    for (const LocatedCells& block : root_blocks()) copy_runs(no_periods, block);
}

void SlabDivision::plan_composite_root(const CompositeLayout& layout) {
    const ImageAxes& axes = layout.root_axes;
    const std::vector<LocatedCells> blocks = root_blocks();
    copy_images(blocks, axes, sizeof(double));
    for (const auto& [slot, own, at] : blocks)
        copy_runs(no_periods, {slot, own, moved(at, offsets_of(axes))});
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
        const auto [i, j, k] = bottom.origin;
        const Corner corner = moved(corner_of(bottom.grid.coord_numbered(number)), {-i, -j, -k});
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
    copies.first_cell = slabs_.first_cell(rank_);
    copies.layer_values = {space, copies.layers.grid.size() * block_cells * image_bytes_};
    return copies_;
}

}  // namespace poisson_gravity::detail
