// The coarse grids of a solve that starts above the root. Its correction is zero outside the
// coarsest level's blocks, so each of those blocks is coarsened in place, to 4, 2 and 1 cells a
// side. An item is a cell of all those cubes.
#pragma once

#include "detail/passes/composite/residual.hpp"
#include "detail/passes/composite/tile.hpp"

namespace poisson_gravity::detail {

struct CubeGrid {
    const Surroundings* surroundings;
    GravityFaces faces;
    int side;

    struct Spot {
        const Surroundings& block;
        Cell at;
    };

    PG_INLINE Spot spot(std::size_t item) const {
        const int bits = side / 2;
        const auto along = [&](int axis) { return int(item >> axis * bits) & (side - 1); };
        return {surroundings[item >> 3 * bits], {along(0), along(1), along(2)}};
    }

    PG_INLINE std::size_t index(Slot slot, const Cell& at) const {
        return ((std::size_t(slot) * side + at[2]) * side + at[1]) * side + at[0];
    }

    PG_INLINE std::size_t index(const Spot& spot) const {
        return index(spot.block.slot(), spot.at);
    }
    PG_INLINE CubeGrid coarser() const { return {surroundings, faces, side / 2}; }
    PG_INLINE CubeGrid finer() const { return {surroundings, faces, side * 2}; }

    // The value beyond a face of a cell is `next`, plus `own` times that of the cell.
    struct Beyond {
        float next;
        float own;
    };

    PG_INLINE Beyond beyond(const float* field, const Spot& spot, int axis, int end) const {
        const bool leaves_block = spot.at[axis] == end * (side - 1);
        const Slot slot =
            leaves_block ? spot.block.beside[direction_through(axis, end)] : spot.block.slot();
        Cell next = spot.at;
        next[axis] = (next[axis] + 2 * end - 1) & (side - 1);
        if (slot != no_slot) return {field[index(slot, next)], 0};
        const bool on_box = spot.block.on_box_face(face_number(axis, end));
        if (on_box && faces[face_number(axis, end)] == GravityFace::mirror) return {0, 1};
        // A straight line reaches zero on a face of the box, and one fine cell beyond any other.
        const float distance = on_box ? 0.5F : 0.5F + float(side) / block_side;
        return {0, 1 - 1 / distance};
    }
};

// Between the cubes of 4 cells and the level that they lie on.
struct CopyCubes {
    static constexpr int parts = 1;
    CubeGrid grid;
    float* cubes;
    float* level;
    bool to_level;

    PG_INLINE void operator()(std::size_t item, int) const {
        const CubeGrid::Spot spot = grid.spot(item);
        float& in_cube = cubes[grid.index(spot)];
        float& in_level = level[spot.block.coarse_index(spot.at)];
        (to_level ? in_level : in_cube) = to_level ? in_cube : in_level;
    }
};

struct RestrictCubes {
    static constexpr int parts = 1;
    CubeGrid grid;
    const float* finer;
    float* residual;

    PG_INLINE void operator()(std::size_t item, int) const {
        const auto [block, at] = grid.spot(item);
        OctValues<float> children;
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell) {
            const Cell child = cell_of<2>(cell);
            children[cell] = finer[grid.finer().index(
                block.slot(), {2 * at[0] + child[0], 2 * at[1] + child[1], 2 * at[2] + child[2]})];
        }
        residual[grid.index(block.slot(), at)] = restricted(children);
    }
};

struct InterpolateCubes {
    static constexpr int parts = 1;
    CubeGrid grid;
    const float* coarser;
    float* correction;

    PG_INLINE void operator()(std::size_t item, int) const {
        const CubeGrid::Spot spot = grid.spot(item);
        const CubeGrid::Spot parent{spot.block, {spot.at[0] / 2, spot.at[1] / 2, spot.at[2] / 2}};
        const float centre = coarser[grid.coarser().index(parent)];
        float value = centre;
        for_each_face([&](auto axis, auto end) {
            if (spot.at[axis] % 2 != end) return;
            const auto [next, own] = grid.coarser().beyond(coarser, parent, axis, end);
            value += (next + (own - 1) * centre) / 4;
        });
        correction[grid.index(spot)] = value;
    }
};

// A weighted Jacobi step. With a momentum it is one of Chebyshev's, and `to` holds the values
// before those in `from`.
struct RelaxCubes {
    static constexpr std::array reach{Reach{Halo::cubes, Region::face_neighbours, 0, 1}};
    static constexpr int parts = 1;
    CubeGrid grid;
    Vector3 stencil;
    const float* residual;
    const float* from;
    float* to;
    float weight;
    float momentum;

    PG_INLINE void operator()(std::size_t item, int) const {
        const CubeGrid::Spot spot = grid.spot(item);
        const std::size_t index = grid.index(spot);
        float around = -residual[index];
        float diagonal = float(2 * (stencil[0] + stencil[1] + stencil[2]));
        for_each_face([&](auto axis, auto end) {
            const auto [next, own] = grid.beyond(from, spot, axis, end);
            around += float(stencil[axis]) * next;
            diagonal -= float(stencil[axis]) * own;
        });
        const float stepped = relaxed(from[index], around / diagonal, weight);
        to[index] = momentum == 0 ? stepped : stepped + momentum * (stepped - to[index]);
    }
};

}  // namespace poisson_gravity::detail
