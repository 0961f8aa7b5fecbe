// Fills the ghost cells of the caller's potential. They take the values of the level's own blocks,
// and where it has none, parabolas through the coarser level. Beyond a face they are images if it
// is periodic or a mirror, and otherwise continue the parabola through the last three cells.
//
// After a composite solve, the first layer beside a box's faces is the equation's own instead: its
// difference from the cell inside is the face gradient.
#pragma once

#include "detail/mesh/face_gradients.hpp"
#include "detail/mesh/reach.hpp"

namespace poisson_gravity::detail {

// An item is an overlap, counted from `first`. A part is a column of it, or of the ghost cells that
// it has where it ends its box.
template <class Real>
struct FillGhostCells {
    static constexpr int parts =
        (block_side + 2 * max_potential_ghost) * (block_side + 2 * max_potential_ghost);
    static constexpr std::array reach{Reach{Halo::outputs, Region::own, max_potential_ghost, 0},
                                      Reach{Halo::outputs, Region::coarse, max_potential_ghost, 1}};
    BlockTree tree;
    GravityFaces faces;
    int level;
    const Corner* corners;
    BoxMap map;
    std::size_t first;
    BlockField<Real> potential;
    FaceGradients<Real> gradients;  // absent for the patch method
    bool adds_cells;                // a covered cell may then be a leaf to the caller
    BoxField<Real> padded;
    int ghost;

    // Reads cells of one level, and walks the tree only when the block changes.
    struct Reader {
        const FillGhostCells& pass;
        int level;
        BlockCoord coord{-1, -1, -1};
        Slot slot = no_slot;
        CellView<Real> cells{};

        // Null where the level has no block.
        PG_INLINE const Real* find(const Corner& cell) {
            if (!same_coord(block_of(cell), coord)) {
                coord = block_of(cell);
                slot = pass.tree.find(level, coord);
                if (slot != no_slot)
                    cells = pass.potential(Slot(pass.tree.number_of({level, slot})));
            }
            if (slot == no_slot) return nullptr;
            return &cells(within_block(cell[0]), within_block(cell[1]), within_block(cell[2]));
        }

        PG_INLINE bool is_leaf(const Corner& cell) {
            return find(cell) != nullptr && !pass.tree.covers({level, slot}, cell);
        }
    };

    PG_INLINE void operator()(std::size_t item, int part) const {
        const int side = block_side + 2 * ghost;
        if (part >= side * side) return;
        const Overlap overlap = map[first + item];
        const int i = part % side - ghost, j = part / side - ghost;
        if (overlap.finer_by > 0 || !filled(overlap, 0).holds(i) || !filled(overlap, 1).holds(j))
            return;
        const bool is_beside = i < 0 || j < 0 || i >= overlap.size[0] || j >= overlap.size[1];
        const CellRange column = filled(overlap, 2);
        if (!is_beside && column.end - column.first == overlap.size[2]) return;
        const CellView<Real> box = padded(overlap.box);
        const Cell at = overlap.first_in_box();
        Reader inside = reader_in(overlap);
        Reader beyond = inside;
        for (int k = column.first; k < column.end; ++k)
            if (is_beside || k < 0 || k >= overlap.size[2])
                box(at[0] + i, at[1] + j, at[2] + k) =
                    ghost_value(overlap, {i, j, k}, inside, beyond);
    }

    // The overlap's cells along an axis, and its ghost cells.
    PG_INLINE CellRange filled(const Overlap& overlap, int axis) const {
        return {overlap.starts_box(axis) ? -ghost : 0,
                overlap.size[axis] + (overlap.ends_box(axis) ? ghost : 0)};
    }

    PG_INLINE Reader reader_in(const Overlap& overlap) const {
        const auto slot = Slot(overlap.block - tree.first[level]);
        return {*this, level, block_of(corners[slot]), slot, potential(Slot(overlap.block))};
    }

    // `cell` counts from the overlap's first.
    PG_INLINE Real ghost_value(const Overlap& overlap, const Cell& cell, Reader& own,
                               Reader& beyond) const {
        const Corner corner = corner_of(own.coord);
        Corner anywhere{}, nearest{};
        int steps = 0, axis = 0;
        PG_UNROLL
        for (int along = 0; along < 3; ++along) {
            const int inside = std::clamp(cell[along], 0, overlap.size[along] - 1);
            anywhere[along] = corner[along] + overlap.in_block[along] + cell[along];
            nearest[along] = anywhere[along] + (inside - cell[along]);
            steps += std::abs(inside - cell[along]);
            if (inside != cell[along]) axis = along;
        }
        const Corner image = image_at(anywhere);
        if (steps == 1 && gradients.field && needs_gradient(nearest, image, own, beyond))
            return across_face(Slot(overlap.block), nearest, axis, cell[axis] < 0 ? 0 : 1, own);
        return value_at(image, beyond);
    }

    // Between two leaves, the equation's own value is the neighbour's.
    PG_INLINE bool needs_gradient(const Corner& inside, const Corner& ghost_cell, Reader& own,
                                  Reader& beyond) const {
        if (!own.is_leaf(inside)) return adds_cells;
        return !same_coord(ghost_cell, clamped(ghost_cell)) || !beyond.is_leaf(ghost_cell);
    }

    PG_INLINE Real across_face(Slot block, const Corner& inside, int axis, int side,
                               Reader& own) const {
        const Cell cell{within_block(inside[0]), within_block(inside[1]), within_block(inside[2])};
        const bool ends_domain = inside[axis] + 1 == tree.cells_along(axis, level);
        const double gradient = side == 0 ? -gradients.below(block, axis, cell)
                                          : gradients.above(block, axis, cell, ends_domain);
        return Real(*own.find(inside) +
                    tree.domain.widths[axis] / double(std::int64_t{1} << level) * gradient);
    }

    PG_INLINE Corner image_at(Corner cell) const {
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t cells = tree.cells_along(axis, level);
            const GravityFace lower = faces[2 * axis], upper = faces[2 * axis + 1];
            if (has_images(lower) && has_images(upper))
                cell[axis] = image_of(cell[axis], cells, lower, upper).cell;
            else if (cell[axis] < 0 ? has_images(lower) : cell[axis] >= cells && has_images(upper))
                cell[axis] = (cell[axis] < 0 ? 0 : 2 * cells) - 1 - cell[axis];
        }
        return cell;
    }

    PG_INLINE Corner clamped(Corner cell) const {
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            cell[axis] = std::clamp<std::int64_t>(cell[axis], 0, tree.cells_along(axis, level) - 1);
        return cell;
    }

    PG_INLINE Real value_at(const Corner& cell, Reader& own) const {
        const Corner inside = clamped(cell);
        const Real* nearest = own.find(inside);
        if (nearest != nullptr && same_coord(cell, inside)) return *nearest;
        const int times = nearest != nullptr ? 0 : 1;
        const auto along = [&](int axis) {
            return parabola_at(cell[axis], times, tree.cells_along(axis, level - times),
                               faces[2 * axis], faces[2 * axis + 1]);
        };
        Reader reader{*this, level - times};
        return Real(interpolated(along(0), along(1), along(2),
                                 [&](auto... at) { return *reader.find({at...}); }));
    }
};

}  // namespace poisson_gravity::detail
