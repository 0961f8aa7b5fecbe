// Where a tile's cells lie in the mesh. Cells count from the first of its block.
#pragma once

#include "detail/mesh/tile_shape.hpp"
#include "detail/passes/polish/tables.hpp"

namespace poisson_gravity::detail {

// Along one axis. A tile ends at a wall, which is any face whose potential is given.
struct TileSpan {
    int first;  // of the cells that have values
    int end;
    bool wall_below;
    bool wall_above;

    PG_INLINE static TileSpan of(const Surroundings& block, const BlockTree& tree,
                                 const GravityFaces& faces, int level, int axis, int reach) {
        const std::int64_t before = block.coord[axis] * block_side;
        const std::int64_t cells = tree.cells_along(axis, level);
        const bool lower = !has_images(faces[face_number(axis, 0)]);
        const bool upper = !has_images(faces[face_number(axis, 1)]);
        // A mirror shows the opposite wall.
        const std::int64_t first = lower ? 0 : upper ? -cells : before - reach;
        const std::int64_t end = upper ? cells : lower ? 2 * cells : before + block_side + reach;
        const int widest = block.last_cell(axis) + 1 + reach;
        // A wall takes two layers: its ghost cells, and its potential.
        return {int(std::max<std::int64_t>(first - before, -reach)),
                int(std::min<std::int64_t>(end - before, widest)), lower && before == 0,
                upper && cells - before + 2 <= widest};
    }

    PG_INLINE bool holds(int cell) const { return first <= cell && cell < end; }
    PG_INLINE bool relaxes(int cell) const {
        return first + int(!wall_below) <= cell && cell < end - int(!wall_above);
    }
    PG_INLINE bool has_wall(int side) const { return side == 0 ? wall_below : wall_above; }
    PG_INLINE int last(int side) const { return side == 0 ? first : end - 1; }
    PG_INLINE bool touches_wall(int cell) const {
        return (wall_below && cell == first) || (wall_above && cell == end - 1);
    }
};

// A cell along one axis, in a BlockWindow.
struct WindowCell {
    std::uint8_t bits;

    PG_INLINE static WindowCell of(const BlockWindow& window, int axis, std::int64_t cell) {
        return {
            std::uint8_t(window.place_of(axis, blocks_to(cell)) * block_side + within_block(cell))};
    }
    PG_INLINE int place() const { return blocks_to(int(bits)); }
    PG_INLINE int cell() const { return within_block(int(bits)); }
};

// The cells along z through one place in the plane of x and y.
struct WindowColumn {
    WindowColumn() = default;
    PG_INLINE WindowColumn(WindowCell x, WindowCell y)
        : place(x.place() + BlockWindow::side * y.place()),
          cell(cell_index(x.cell(), y.cell(), 0)) {}

    PG_INLINE int place_at(WindowCell z) const {
        return place + BlockWindow::side * BlockWindow::side * z.place();
    }

    int place;
    int cell;
};

struct WindowSlots {
    std::array<Slot, BlockWindow::size> slots;

    PG_INLINE Address operator()(WindowColumn column, WindowCell z) const {
        return {slots[column.place_at(z)], column.cell + cell_index(0, 0, z.cell())};
    }
};

// One of a tile's cells along one axis.
struct TileCell {
    WindowCell own;
    WindowCell parent;
    std::array<WindowCell, 3> coarse;  // of its parabola
    std::int8_t quarters;              // of a coarse cell, from the middle one of those
    bool is_line;                      // the coarser level has too few cells for a parabola

    PG_INLINE std::array<double, 3> weights() const {
        const double t = quarters / 4.0;
        return is_line ? std::array<double, 3>{0, 1 - t, t} : parabola_weights(t);
    }
};

// A team fills it together. It is small, since a GPU has little room beside the tile's potential.
template <int Reach>
struct TileMap {
    static constexpr int side = block_side + 2 * Reach;
    static constexpr int jobs = 3 * side + 2 * BlockWindow::size;

    std::array<std::array<TileCell, side>, 3> cells;
    std::array<TileSpan, 3> spans;
    WindowSlots own;
    WindowSlots coarse;

    PG_INLINE const TileCell& at(int axis, int cell) const { return cells[axis][cell + Reach]; }

    PG_INLINE bool has_walls() const {
        bool any = false;
        PG_UNROLL
        for (int face = 0; face < 6; ++face) any |= spans[face / 2].has_wall(face % 2);
        return any;
    }

    PG_INLINE void fill(int job, const Surroundings& block, const BlockTree& tree,
                        const GravityFaces& faces, int level) {
        if (job < 3 * side)
            return map_cell(job / side, job % side - Reach, block, tree, faces, level);
        const int coarser_by = (job - 3 * side) / BlockWindow::size,
                  place = (job - 3 * side) % BlockWindow::size;
        if (coarser_by > level) return;
        const BlockWindow window(coarser_by == 0 ? block.coord : parent_of(block.coord),
                                 tree.domain, level - coarser_by);
        BlockCoord coord{};
        (coarser_by == 0 ? own : coarse).slots[place] =
            window.find(place, tree.domain, coord) ? tree.find(level - coarser_by, coord) : no_slot;
    }

private:
    PG_INLINE void map_cell(int axis, int cell, const Surroundings& block, const BlockTree& tree,
                            const GravityFaces& faces, int level) {
        const TileSpan span = TileSpan::of(block, tree, faces, level, axis, Reach);
        if (cell == 0) spans[axis] = span;
        const GravityFace lower = faces[face_number(axis, 0)], upper = faces[face_number(axis, 1)];
        const std::int64_t image =
            image_of(block.coord[axis] * block_side + std::clamp(cell, span.first, span.end - 1),
                     tree.cells_along(axis, level), lower, upper)
                .cell;
        TileCell& mapped = cells[axis][cell + Reach] = {};
        mapped.own = WindowCell::of({block.coord, tree.domain, level}, axis, image);
        if (level == 0) return;
        const BlockWindow window(parent_of(block.coord), tree.domain, level - 1);
        const Parabola parabola =
            parabola_at(image, 1, tree.cells_along(axis, level - 1), lower, upper);
        PG_UNROLL
        for (int point = 0; point < 3; ++point)
            mapped.coarse[point] = WindowCell::of(window, axis, parabola.cells[point]);
        mapped.parent = WindowCell::of(window, axis, image >> 1);
        mapped.quarters = std::int8_t(4 * (parabola.weights[2] - parabola.weights[0]));
        mapped.is_line = parabola.weights[0] == 0;
    }
};

}  // namespace poisson_gravity::detail
