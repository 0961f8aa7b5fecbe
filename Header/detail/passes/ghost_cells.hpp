// Fills the ghost cells of the caller's potential. They take the values of the level's own patches,
// and where it has none, parabolas through the coarser level. Beyond a face they are images if it
// is periodic or a mirror, and otherwise continue the parabola through the last three cells.
#pragma once

#include "detail/mesh/patch_tree.hpp"
#include "detail/numerics/faces.hpp"
#include "detail/strided_field.hpp"

namespace poisson_gravity::detail {

// An item is a piece, and a part is a column of its padded cube.
template <class Real>
struct FillGhostCells {
    static constexpr int parts =
        (patch_side + 2 * max_potential_ghost) * (patch_side + 2 * max_potential_ghost);
    PatchTree tree;
    GravityFaces faces;
    int level;
    const Corner* corners;
    JoinedArray<Real> packed;
    StridedField<Real> padded;
    int ghost;

    // Reads cells of one level, and walks the tree only when the place changes.
    struct Reader {
        const FillGhostCells& pass;
        int level;
        Place place{-1, -1, -1};
        const Real* cells = nullptr;  // null where the level has no patch

        PG_INLINE const Real* find(const Corner& cell) {
            const Tiling tiling = pass.tree.tiling;
            if (!same_place(place_of(cell), place)) {
                place = place_of(cell);
                const Slot slot = pass.tree.find(level, place);
                cells = slot == no_slot ? nullptr
                                        : &pass.packed[tiling.index(
                                              tiling.cell(pass.tree.patch_of({level, slot})))];
            }
            if (cells == nullptr) return nullptr;
            return cells + tiling.offset(within_patch(cell[0]), within_patch(cell[1]),
                                         within_patch(cell[2]));
        }
    };

    PG_INLINE void operator()(std::size_t item, int part) const {
        const int side = patch_side + 2 * ghost;
        const int i = part % side - ghost;
        const int j = part / side - ghost;
        const auto share = [&](int axis) { return tree.tiling.share(item, axis, ghost); };
        if (!share(0).holds(i) || !share(1).holds(j)) return;
        const Corner corner = corners[item];
        const PatchCell at = tree.tiling.cell(tree.patch_of({level, Slot(item)}), {i, j, 0});
        const StridedCube<Real> cube = padded.cube(at.patch);
        Reader own{*this, level};
        for (int k = share(2).first; k < share(2).end; ++k)
            cube(at.i, at.j, at.k + k) =
                value_at({corner[0] + i, corner[1] + j, corner[2] + k}, own);
    }

    PG_INLINE Real value_at(Corner cell, Reader& own) const {
        Corner inside{};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t cells = tree.cells_along(axis, level);
            if (has_images(cell[axis] < 0 ? faces[2 * axis] : faces[2 * axis + 1]))
                cell[axis] = image_of(cell[axis], cells, faces[2 * axis], faces[2 * axis + 1]).cell;
            inside[axis] = cell[axis] < 0 ? 0 : cell[axis] < cells ? cell[axis] : cells - 1;
        }
        const Real* nearest = own.find(inside);
        if (nearest != nullptr && same_place(cell, inside)) return *nearest;
        return interpolate(cell, nearest != nullptr ? 0 : 1);
    }

    // From the level that is so many times coarser.
    PG_INLINE Real interpolate(const Corner& cell, int times) const {
        const auto along = [&](int axis) {
            return parabola_at(cell[axis], times, tree.cells_along(axis, level - times),
                               faces[2 * axis], faces[2 * axis + 1]);
        };
        const Parabola x = along(0), y = along(1), z = along(2);
        Reader reader{*this, level - times};
        const double middle = *reader.find({x.cells[1], y.cells[1], z.cells[1]});
        double rise = 0;
        for (int point = 0; point < cubed(3); ++point) {
            const Cell at = cell_of<3>(point);
            const double weight = x.weights[at[0]] * y.weights[at[1]] * z.weights[at[2]];
            if (weight != 0)
                rise += weight *
                        (*reader.find({x.cells[at[0]], y.cells[at[1]], z.cells[at[2]]}) - middle);
        }
        return Real(middle + rise);
    }
};

}  // namespace poisson_gravity::detail
