// The potential on dirichlet faces, from the ghost cells of the caller's boxes.
#pragma once

#include "detail/mesh/level_view.hpp"
#include "detail/passes/box_copies.hpp"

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
            const Cell cell = oriented(face / 2, face % 2 * block.last_cell(face / 2),
                                       part % block_side, part / block_side);
            level.face_values[block.domain_face_start(face) + part] =
                walls.beside(level.shape.first + block.slot(), cell, face);
        }
    }
};

}  // namespace poisson_gravity::detail
