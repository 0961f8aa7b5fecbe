// To and from the grids of the two convolutions: the exact solve at the bottom of a cycle, and the
// root's, which gives a first guess and the potential on open faces.
#pragma once

#include <cstring>

#include "detail/atomics.hpp"
#include "detail/mesh/fft_grid.hpp"
#include "detail/mesh/image_grid.hpp"
#include "detail/mesh/level_view.hpp"

namespace poisson_gravity::detail {

// A level that fills its domain, and may reach a block beyond it.
struct FullLevel {
    BlockGrid grid;
    const Slot* block_at;  // null if its blocks are in array order
    Cell origin;           // the first cell of the block at which the caller's box starts

    PG_INLINE std::size_t index_of(int i, int j, int k) const {
        const Corner cell{i + origin[0], j + origin[1], k + origin[2]};
        const std::size_t coord = grid.number_of(block_of(cell));
        return Address{block_at != nullptr ? block_at[coord] : Slot(coord),
                       index_within_block(cell[0], cell[1], cell[2])}
            .index();
    }
};

// Fills a grid with a field and its images. An item is a row, whose cells its parts take in turn.
template <class From, class To, int Parts>
struct GatherImages {
    static constexpr int parts = Parts;
    FullLevel level;
    const From* field;
    From scale;
    ImageAxes axes;
    FftGrid grid;
    Cell first;  // of this rank's slab
    To* values;

    std::size_t items() const { return std::size_t(grid.cells[1]) * grid.cells[2]; }

    PG_INLINE void operator()(std::size_t item, int part) const {
        const auto j = int(item % grid.cells[1]);
        const auto k = int(item / grid.cells[1]);
        const Image<int> y = axes[1].image_at(first[1] + j);
        const Image<int> z = axes[2].image_at(first[2] + k);
        To* row = values + grid.index(0, j, k);
        const From of_row = From(y.sign * z.sign) * scale;
        const ImageAxis along_x = axes[0];
        const From* cells = nullptr;  // of the row, in the latest block
        for (int i = part, block = -1; i < grid.cells[0]; i += parts) {
            const Image<int> x = along_x.image_at(i);
            if (blocks_to(x.cell) != block) {
                block = blocks_to(x.cell);
                cells = field + level.index_of(block * block_side, y.cell, z.cell);
            }
            row[i] = To(From(x.sign) * of_row * cells[within_block(x.cell)]);
        }
    }
};

// An item is a block of the bottom level.
struct ScatterBottom {
    static constexpr int parts = block_cells;
    FullLevel level;
    FftGrid grid;
    const float* values;
    float* correction;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const BlockCoord coord = level.grid.coord_numbered(item);
        const Cell at = cell_of<block_side>(part);
        const auto wrapped = [&](int axis) {
            const int cell = int(coord[axis]) * block_side + at[axis] - level.origin[axis];
            return image_of(cell, grid.cells[axis], GravityFace::periodic, GravityFace::periodic)
                .cell;
        };
        correction[Address{Slot(item), part}.index()] =
            values[grid.index(wrapped(0), wrapped(1), wrapped(2))];
    }
};

// The potential at the centres of the root cells' faces, as HierarchyFields lays it out.
template <class Real>
using RootFaces = std::array<Real*, 6>;

PG_INLINE std::size_t index_on_face(const ImageAxes& axes, int axis, const Corner& cell) {
    return cell[first_tangent(axis)] + axes[first_tangent(axis)].cells * cell[second_tangent(axis)];
}

// From the convolution, at the open faces of a box of its cells. An item is a cell on the largest
// face, and a part is a face.
struct ReadOpenFaces {
    static constexpr int parts = 6;
    static constexpr int layers = 3;  // the ghost cell, the last one and the next
    ImageAxes axes;                   // of the box
    Cell first;                       // its first cell in this rank's slab of the grid
    FftGrid grid;
    const double* values;
    RootFaces<double> faces;  // [layer][cell], with 0 for other slabs; null where it is not open

    // Of a layer, along the axis of its face.
    PG_INLINE static int cell_of_layer(const ImageAxes& axes, int face, int layer) {
        return face % 2 == 0 ? layer - 1 : axes[face / 2].cells - layer;
    }

    PG_INLINE void operator()(std::size_t item, int face) const {
        if (faces[face] == nullptr || item >= face_cells(axes, face)) return;
        const int axis = face / 2, width = axes[first_tangent(axis)].cells;
        PG_UNROLL
        for (int layer = 0; layer < layers; ++layer) {
            const Cell cell = oriented(axis, cell_of_layer(axes, face, layer), int(item % width),
                                       int(item / width));
            const int row = first[1] + cell[1], plane = first[2] + cell[2];
            faces[face][layer * face_cells(axes, face) + item] =
                CellRange{0, grid.cells[1]}.holds(row) && CellRange{0, grid.cells[2]}.holds(plane)
                    ? values[grid.index(first[0] + cell[0], row, plane)]
                    : 0;
        }
    }
};

// Its items and parts are the same.
template <class Real>
struct WriteOpenFaces {
    static constexpr int parts = 6;
    ImageAxes axes;
    RootFaces<double> layers;
    RootFaces<Real> wanted;  // null where it is not wanted

    PG_INLINE void operator()(std::size_t item, int face) const {
        if (layers[face] == nullptr || wanted[face] == nullptr || item >= face_cells(axes, face))
            return;
        const auto in = [&](int layer) {
            return layers[face][layer * face_cells(axes, face) + item];
        };
        wanted[face][item] = Real(face_value_for(in(0), in(1), in(2)));
    }
};

// Adds up a hash of each value and its position. An item is a run of cells, and a part is a face.
template <class Real>
struct HashFaces {
    static constexpr int parts = 6;
    static constexpr std::size_t run = block_area;
    ImageAxes axes;
    RootFaces<const Real> given;
    Word* sum;

    PG_INLINE void operator()(std::size_t item, int face) const {
        if (given[face] == nullptr || item * run >= face_cells(axes, face)) return;
        Word hash = item * parts + face;
        for (std::size_t cell = item * run;
             cell < std::min((item + 1) * run, face_cells(axes, face)); ++cell) {
            const double value = given[face][cell] + 0.0;  // makes -0 into 0
            Word bits = 0;
            std::memcpy(&bits, &value, sizeof bits);
            hash = (hash ^ bits) * 0x9e3779b97f4a7c15;
            hash ^= hash >> 32;
        }
        atomic_take(*sum, hash);
    }
};

// Gives a level its values on the domain. An item is one of `surroundings`' numbers, and a part is
// a cell of a face.
template <class Real>
struct InterpolateFaces {
    static constexpr int parts = block_area;
    LevelView level;
    const std::int32_t* surroundings;
    ImageAxes axes;               // of the root
    RootFaces<const Real> given;  // null means 0

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& block = level.surroundings[surroundings[item]];
        PG_UNROLL
        for (int face = 0; face < 6; ++face)
            if (block.on_domain_face(face))
                level.face_values[block.domain_face_start(face) + part] =
                    given[face] != nullptr ? interpolate(block, face, part) : 0;
    }

    PG_INLINE double interpolate(const Surroundings& block, int face, int part) const {
        const auto along = [&](int axis, int cell) {
            return parabola_at(block.coord[axis] * block_side + cell, level.shape.number,
                               axes[axis].cells, axes[axis].lower, axes[axis].upper);
        };
        const Parabola u = along(first_tangent(face / 2), part % block_side);
        const Parabola v = along(second_tangent(face / 2), part / block_side);
        const auto given_at = [&](int a, int b) -> double {
            const Corner cell = oriented<std::int64_t>(face / 2, 0, u.cells[a], v.cells[b]);
            return given[face][index_on_face(axes, face / 2, cell)];
        };
        const double middle = given_at(1, 1);
        double rise = 0;
        PG_UNROLL
        for (int point = 0; point < 9; ++point)
            rise += u.weights[point % 3] * v.weights[point / 3] *
                    (given_at(point % 3, point / 3) - middle);
        return middle + rise;
    }
};

}  // namespace poisson_gravity::detail
