// Fills the padding of a level that is not whole blocks long: see mesh/domain.hpp.
#pragma once

#include <type_traits>

#include "detail/mesh/level_view.hpp"

namespace poisson_gravity::detail {

// A correction or a residual is its own image, turned over at a face whose potential is given. The
// potential, in double, has the equation's ghost cell there, and a line through that further out.
// An item is one of `items`, and a part is a cell.
template <class Value>
struct FillPadding {
    static constexpr int parts = block_cells;
    static constexpr std::array reach{Reach{Halo::images, Region::images, image_layers, 0}};
    BlockTree tree;
    LevelView level;
    const std::int32_t* items;
    GravityFaces faces;
    Value* field;
    bool has_face_values;  // or else the potential is constant beyond such a face

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& block = level.surroundings[items[item]];
        const Cell cell = cell_of<block_side>(part);
        if (block.in_domain(cell)) return;
        Corner source = corner_of(block.coord);
        Cell beyond_wall{};  // in layers
        Value sign = 1;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t cells = tree.cells_along(axis, level.shape.number);
            std::int64_t& at = source[axis] += cell[axis];
            if (at < cells) continue;
            const std::int64_t before_first = at - level.shape.grid.extent[axis] * block_side;
            if (level.shape.grid.wraps[axis] && -before_first <= at - cells) at = before_first;
            if (at < -image_layers || at >= cells + image_layers) return;
            const GravityFace lower = faces[face_number(axis, 0)],
                              upper = faces[face_number(axis, 1)];
            if (std::is_same_v<Value, double> && !has_images(upper)) {
                beyond_wall[axis] = int(at - cells) + 1;
                at = cells - 1;
                continue;
            }
            if (!has_images(upper)) sign = -sign;
            at = image_of(at, cells, lower, upper).cell;
        }
        const Value image = sign * value_at(source);
        Value value = image;
        for (int axis = 0; axis < 3 && has_face_values; ++axis)
            if (beyond_wall[axis] > 0)
                value += Value(beyond_wall[axis] * rise_to_ghost(block, cell, axis, source, image));
        field[Address{block.slot(), part}.index()] = value;
    }

    // No result depends on the image of a cell that the level lacks.
    PG_INLINE Value value_at(const Corner& cell) const {
        const Slot slot = tree.find(level.shape.number, block_of(cell));
        if (slot == no_slot) return 0;
        return field[Address{slot, index_within_block(cell[0], cell[1], cell[2])}.index()];
    }

    PG_INLINE double rise_to_ghost(const Surroundings& block, const Cell& cell, int axis,
                                   Corner last, double own) const {
        const auto on_face = [&](int side) {
            return level
                .face_values[block.domain_face_start(face_number(axis, side)) +
                             cell[first_tangent(axis)] + block_side * cell[second_tangent(axis)]];
        };
        double inner = own;
        if (--last[axis] >= 0)
            inner = value_at(last);
        else if (faces[face_number(axis, 0)] != GravityFace::mirror)  // the other ghost cell
            inner += 3 * (on_face(0) - own) + (on_face(1) - own);
        return beside_wall<double>(GravityFace::dirichlet).outward(on_face(1), own, inner);
    }
};

}  // namespace poisson_gravity::detail
