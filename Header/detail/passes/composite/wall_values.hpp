// The potential on dirichlet faces, from the ghost cells of the caller's boxes.
#pragma once

#include "detail/mesh/level_view.hpp"
#include "detail/passes/box_copies.hpp"
#include "detail/passes/composite/transforms.hpp"

namespace poisson_gravity::detail {

template <class Real>
struct WallValues {
    BoxMap map;
    BoxField<Real> boxes;

    // On the face beside a cell of a block. An added cell interpolates along the face.
    PG_INLINE double beside(std::size_t block, const Cell& cell, int face) const {
        for (std::size_t number = map.first_of(block); number < map.first_of(block + 1); ++number) {
            const Overlap overlap = map[number];
            if (!overlap.holds(cell)) continue;
            const auto along = [&](int axis) -> Parabola {
                const int inside = cell[axis] - overlap.in_block[axis];
                if (axis != face / 2 && overlap.finer_by > 0)
                    return parabola_in_box(overlap, axis, inside);
                const std::int64_t ghost = face % 2 == 0 ? -1 : overlap.box_size[axis];
                const std::int64_t at = axis == face / 2 ? ghost : overlap.in_box[axis] + inside;
                return {{at, at, at}, {0, 1, 0}};
            };
            return interpolated(along(0), along(1), along(2), boxes(overlap.box));
        }
        return 0;  // only finer boxes hold the cell
    }
};

// An item is one of `items`, and a part is a cell of a face.
template <class Real>
struct LoadWallValues {
    static constexpr int parts = block_area;
    LevelView level;
    const std::int32_t* items;
    GravityFaces faces;
    WallValues<Real> walls;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& block = level.surroundings[items[item]];
        for (int face = 0; face < 6; ++face) {
            if (!block.on_domain_face(face) || faces[face] != GravityFace::dirichlet) continue;
            const int axis = face / 2;
            // Padding continues the wall, as the first guess reads it there.
            const Cell cell =
                oriented(axis, face % 2 * block.last_cell(axis),
                         std::min(part % block_side, block.last_cell(first_tangent(axis))),
                         std::min(part / block_side, block.last_cell(second_tangent(axis))));
            level.face_values[block.domain_face_start(face) + part] =
                walls.beside(level.shape.first + block.slot(), cell, face);
        }
    }
};

// Gives each of the root's cells at a wall the value of the leaf at its centre. The caller need not
// give any beside covered cells. Its items and parts are those of LoadWallValues.
struct CollectWallValues {
    static constexpr int parts = block_area;
    LevelView level;
    const std::int32_t* items;
    ImageAxes axes;           // of the root
    RootFaces<double> walls;  // null where a face is not dirichlet

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& block = level.surroundings[items[item]];
        if (!block.in_domain({})) return;
        const std::int64_t ratio = std::int64_t{1} << level.shape.number;
        for_each_face([&](auto axis, auto side) {
            const int face = face_number(axis, side);
            const Cell at =
                oriented(axis, side * block.last_cell(axis), part % block_side, part / block_side);
            if (walls[face] == nullptr || !block.on_domain_face(face) || !block.in_domain(at) ||
                block.covers(octant_of_cell(cell_index(at[0], at[1], at[2]))))
                return;
            const Corner cell = moved(corner_of(block.coord), at);
            const auto is_central = [&](int along) { return cell[along] % ratio == ratio / 2; };
            if (is_central(first_tangent(axis)) && is_central(second_tangent(axis)))
                walls[face][index_on_face(axes, axis,
                                          {cell[0] / ratio, cell[1] / ratio, cell[2] / ratio})] =
                    level.face_values[block.domain_face_start(face) + part];
        });
    }
};

}  // namespace poisson_gravity::detail
