// Fills the padding of a level that is not whole blocks long: see mesh/domain.hpp.
#pragma once

#include <type_traits>

#include "detail/mesh/level_view.hpp"

namespace poisson_gravity::detail {

// A correction or a residual is its own image, turned over at a face whose potential is given. The
// potential, in double, has the equation's ghost cell there, and a line through that further out.
// An item is one of `items`, and a part is one of its rows along x.
template <class Value>
struct FillPadding {
    static constexpr int parts = block_area;
    static constexpr std::array reach{Reach{Halo::images, Region::images, image_layers, 0}};
    BlockTree tree;
    LevelView level;
    const std::int32_t* items;
    GravityFaces faces;
    Value* field;
    bool has_face_values;  // or else the potential is constant beyond such a face

    // Along one axis: the cell of the domain that another takes its value from.
    struct Source {
        std::int64_t cell;
        int sign = 1;         // 0 beyond the layers that are filled
        int beyond_wall = 0;  // in layers
    };

    // Walks the tree only when the block changes.
    struct Reader {
        const FillPadding& pass;
        BlockCoord coord{-1, -1, -1};
        Slot slot = no_slot;

        // No result depends on the image of a cell that the level lacks.
        PG_INLINE Value operator()(const Corner& cell) {
            if (!same_coord(block_of(cell), coord))
                slot = pass.tree.find(pass.level.shape.number, coord = block_of(cell));
            if (slot == no_slot) return 0;
            return pass.field[Address{slot, index_within_block(cell[0], cell[1], cell[2])}.index()];
        }
    };

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& block = level.surroundings[items[item]];
        const int j = part % block_side, k = part / block_side;
        const Source y = source_of(block, 1, j), z = source_of(block, 2, k);
        if (y.sign == 0 || z.sign == 0) return;
        Reader read{*this, block.coord, block.slot()};
        for (int i = block.in_domain({0, j, k}) ? block.to_end[0] : 0; i < block_side; ++i) {
            const Source x = source_of(block, 0, i);
            if (x.sign == 0) continue;
            const Corner source{x.cell, y.cell, z.cell};
            const Value image = Value(x.sign * y.sign * z.sign) * read(source);
            const Cell beyond_wall{x.beyond_wall, y.beyond_wall, z.beyond_wall};
            Value value = image;
            PG_UNROLL
            for (int axis = 0; axis < 3; ++axis)
                if (has_face_values && beyond_wall[axis] > 0)
                    value += Value(beyond_wall[axis] *
                                   rise_to_ghost(block, {i, j, k}, axis, source, image, read));
            field[Address{block.slot(), cell_index(i, j, k)}.index()] = value;
        }
    }

    PG_INLINE Source source_of(const Surroundings& block, int axis, int in_block) const {
        std::int64_t cell = block.coord[axis] * block_side + in_block;
        if (in_block < block.to_end[axis]) return {cell};
        const std::int64_t cells = tree.cells_along(axis, level.shape.number);
        const std::int64_t before_first = cell - level.shape.grid.extent[axis] * block_side;
        if (level.shape.grid.wraps[axis] && -before_first <= cell - cells) cell = before_first;
        if (cell < -image_layers || cell >= cells + image_layers) return {0, 0};
        const GravityFace lower = faces[face_number(axis, 0)], upper = faces[face_number(axis, 1)];
        if (std::is_same_v<Value, double> && !has_images(upper))
            return {cells - 1, 1, int(cell - cells) + 1};
        return {image_of(cell, cells, lower, upper).cell, has_images(upper) ? 1 : -1};
    }

    PG_INLINE double rise_to_ghost(const Surroundings& block, const Cell& cell, int axis,
                                   Corner last, double own, Reader& read) const {
        const auto on_face = [&](int side) {
            return level
                .face_values[block.domain_face_start(face_number(axis, side)) +
                             cell[first_tangent(axis)] + block_side * cell[second_tangent(axis)]];
        };
        double inner = own;
        if (--last[axis] >= 0)
            inner = read(last);
        else if (faces[face_number(axis, 0)] != GravityFace::mirror)  // the other ghost cell
            inner += 3 * (on_face(0) - own) + (on_face(1) - own);
        return beside_wall<double>(GravityFace::dirichlet).outward(on_face(1), own, inner);
    }
};

}  // namespace poisson_gravity::detail
