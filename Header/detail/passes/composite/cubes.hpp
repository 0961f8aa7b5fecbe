// The coarse grids of a solve that starts above the root. Its correction is zero outside the
// coarsest level's blocks, so each of those blocks is coarsened in place, to 4, 2 and 1 cells a
// side. An item is a row along x of all those cubes.
#pragma once

#include "detail/passes/composite/residual.hpp"
#include "detail/passes/composite/tile.hpp"

namespace poisson_gravity::detail {

// Finds the block across a periodic face that padding lies behind.
struct LevelEnds {
    BlockTree tree;
    int level;

    PG_INLINE bool wraps_over_padding(int axis) const {
        return tree.domain.wraps[axis] && tree.domain.is_padded(axis, level);
    }
    PG_INLINE std::int64_t cells(int axis) const { return tree.cells_along(axis, level); }
    PG_INLINE Slot across(BlockCoord coord, int axis, int end) const {
        coord[axis] = end == 0 ? blocks_to(cells(axis) - 1) : 0;
        return tree.find(level, coord);
    }
};

struct CubeGrid {
    const Surroundings* surroundings;
    GravityFaces faces;
    int side;
    bool is_padded;  // the level

    struct Spot {
        const Surroundings& block;
        Cell at;
    };

    PG_INLINE Spot spot(std::size_t row, int i) const {
        const int bits = side / 2;
        return {surroundings[row >> 2 * bits],
                {i, int(row) & (side - 1), int(row >> bits) & (side - 1)}};
    }

    PG_INLINE std::size_t index(Slot slot, const Cell& at) const {
        return ((std::size_t(slot) * side + at[2]) * side + at[1]) * side + at[0];
    }

    PG_INLINE std::size_t index(const Spot& spot) const {
        return index(spot.block.slot(), spot.at);
    }
    PG_INLINE CubeGrid coarser() const { return {surroundings, faces, side / 2, is_padded}; }
    PG_INLINE CubeGrid finer() const { return {surroundings, faces, side * 2, is_padded}; }

    // The cells from a cube's first to the domain's end.
    PG_INLINE float in_cube(std::int64_t fine_cells) const {
        return float(fine_cells * side) / block_side;
    }

    // The share of a cell's width that lies in the domain.
    template <bool Padded = true>
    PG_INLINE float width(const Spot& spot, int axis, int step = 0) const {
        if constexpr (!Padded) return 1;
        return std::clamp(in_cube(spot.block.to_end[axis]) - float(spot.at[axis] + step), 0.0F,
                          1.0F);
    }

    // The value one whole cell beyond this one is `next`, plus `own` times its own.
    struct Beyond {
        float next;
        float own;
    };

    // A straight line reaches zero on a wall, and one fine cell beyond any other face. Coarser
    // grids miss the corners of a ragged level, so theirs is nearer: that saves up to 3 cycles.
    PG_INLINE float own_at_end(float own_width, bool on_wall) const {
        const float fine_cells = side == 4 ? 1 : side == 2 ? 0.7F : 0.5F;
        return 1 - 1 / (own_width / 2 + (on_wall ? 0 : fine_cells * float(side) / block_side));
    }

    // It has no branch, so that the loads for all faces are in flight at once.
    PG_INLINE Beyond beyond_whole_cell(const float* field, const Spot& spot, int axis,
                                       int end) const {
        const int face = face_number(axis, end);
        const bool leaves_block = spot.at[axis] == end * (side - 1);
        const Slot slot =
            spot.block.beside[leaves_block ? direction_through(axis, end) : direction_of(0, 0, 0)];
        Cell next = spot.at;
        next[axis] = (next[axis] + 2 * end - 1) & (side - 1);
        const float value = field[slot != no_slot ? index(slot, next) : index(spot)];
        const GravityFace wall = face_at(faces, axis, end);
        const float at_wall = wall == GravityFace::mirror ? 1 : own_at_end(1, true);
        const float at_end = spot.block.on_domain_face(face) ? at_wall : own_at_end(1, false);
        return {slot != no_slot ? value : 0, slot != no_slot ? 0 : at_end};
    }

    template <bool Padded>
    PG_INLINE Beyond beyond(const float* field, const LevelEnds& ends, const Spot& spot, int axis,
                            int end) const {
        if constexpr (!Padded) return beyond_whole_cell(field, spot, axis, end);
        const float own_width = width(spot, axis);
        float next_width = end == 1 ? width(spot, axis, 1) : 1;
        const bool leaves_block = spot.at[axis] == end * (side - 1);
        const bool ends_domain =
            end == 1 ? next_width == 0 : leaves_block && spot.block.coord[axis] == 0;
        Slot slot =
            leaves_block ? spot.block.beside[direction_through(axis, end)] : spot.block.slot();
        Cell next = spot.at;
        next[axis] = (next[axis] + 2 * end - 1) & (side - 1);

        const GravityFace face = face_at(faces, axis, end);
        const bool on_wall = ends_domain && face != GravityFace::periodic;
        if (on_wall && face == GravityFace::mirror) return {0, 1};
        if (ends_domain && !on_wall) next_width = 1;
        if (ends_domain && ends.wraps_over_padding(axis)) {
            const float to_end =
                in_cube(end == 0 ? within_block(ends.cells(axis)) : ends.cells(axis));
            slot = ends.across(spot.block.coord, axis, end);
            next[axis] = end == 0 ? int(std::ceil(to_end)) - 1 : 0;
            next_width = std::fmin(to_end - float(next[axis]), 1.0F);
        }
        if (slot != no_slot && !on_wall) {
            // A sliver that wraps round to itself would otherwise swamp its own diagonal.
            if (slot == spot.block.slot() && next[axis] == spot.at[axis]) return {0, 1};
            const float nearness = 2 / (own_width + next_width);
            return {nearness * field[index(slot, next)], 1 - nearness};
        }
        return {0, own_at_end(own_width, on_wall)};
    }
};

// Gives each cell of a row its value_at(). With the side a constant, the cells share most of their
// work, and as the stores come last, all loads are in flight at once.
template <int Side, class Pass>
PG_INLINE void fill_whole_row(Pass pass, std::size_t row) {
    pass.grid.side = Side;
    float values[Side];
    PG_UNROLL
    for (int i = 0; i < Side; ++i)
        values[i] = pass.template value_at<false>(pass.grid.spot(row, i));
    float* to = pass.to + pass.grid.index(pass.grid.spot(row, 0));
    PG_UNROLL
    for (int i = 0; i < Side; ++i) to[i] = values[i];
}

template <class Pass>
PG_INLINE void fill_row(const Pass& pass, std::size_t row) {
    const CubeGrid& grid = pass.grid;
    if (!grid.is_padded) {
        if (grid.side == 1) return fill_whole_row<1>(pass, row);
        return grid.side == 2 ? fill_whole_row<2>(pass, row) : fill_whole_row<4>(pass, row);
    }
    PG_NO_UNROLL
    for (int i = 0; i < grid.side; ++i)
        pass.to[grid.index(grid.spot(row, i))] = pass.template value_at<true>(grid.spot(row, i));
}

// Between the cubes of 4 cells and the level that they lie on.
struct CopyCubes {
    static constexpr int parts = 1;
    CubeGrid grid;
    float* cubes;
    float* level;
    bool to_level;

    PG_INLINE void operator()(std::size_t item, int) const {
        const CubeGrid::Spot spot = grid.spot(item, 0);
        float* in_cube = cubes + grid.index(spot);
        float* in_level = level + spot.block.coarse_index(spot.at);
        store_pack<octant_side>(to_level ? in_level : in_cube,
                                load_pack<octant_side>(to_level ? in_cube : in_level));
    }
};

struct RestrictCubes {
    static constexpr int parts = 1;
    CubeGrid grid;
    const float* finer;
    float* to;

    PG_INLINE void operator()(std::size_t item, int) const { fill_row(*this, item); }

    template <bool Padded>
    PG_INLINE float value_at(const CubeGrid::Spot& spot) const {
        const auto& [block, at] = spot;
        OctValues<float> children;
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell) {
            const Cell child = cell_of<2>(cell);
            children[cell] = finer[grid.finer().index(
                block.slot(), {2 * at[0] + child[0], 2 * at[1] + child[1], 2 * at[2] + child[2]})];
        }
        return restricted(children);
    }
};

// By the smoother's rule along each axis. With straight lines, a range takes 11 cycles for 8.
struct InterpolateCubes {
    static constexpr int parts = 1;
    CubeGrid grid;
    LevelEnds ends;
    const float* coarser;
    float* to;

    PG_INLINE void operator()(std::size_t item, int) const { fill_row(*this, item); }

    template <bool Padded>
    PG_INLINE float value_at(const CubeGrid::Spot& spot) const {
        const CubeGrid::Spot parent{spot.block, {spot.at[0] / 2, spot.at[1] / 2, spot.at[2] / 2}};
        const float centre = coarser[grid.coarser().index(parent)];
        const bool in_domain = grid.width<Padded>(spot, 0) * grid.width<Padded>(spot, 1) *
                                   grid.width<Padded>(spot, 2) >
                               0;
        float value = centre;
        for_each_axis([&](auto axis) {
            if (!in_domain) return;
            const int end = spot.at[axis] % 2;
            const auto rise = [&](int towards) {
                const auto [next, own] =
                    grid.coarser().template beyond<Padded>(coarser, ends, parent, axis, towards);
                return next + (own - 1) * centre;
            };
            // A cell that the domain's end cuts lies nearer to its parent's centre.
            const float sibling = grid.template width<Padded>(spot, axis, 1 - 2 * end);
            value += sibling * correction_rule()(rise(end), 0.0F, rise(1 - end));
        });
        return value;
    }
};

template <class Value>
PG_INLINE Value in_all_lanes(float value) {
    return value - Value{};
}

// A weighted Jacobi step. With a momentum it is one of Chebyshev's, and `to` holds the values
// before those in `from`.
struct RelaxCubes {
    static constexpr std::array reach{Reach{Halo::cubes, Region::face_neighbours, 0, 1}};
    static constexpr int parts = 1;
    CubeGrid grid;
    LevelEnds ends;
    Vector3 stencil;
    const float* residual;
    const float* from;
    float* to;
    float weight;
    float momentum;

    PG_INLINE void operator()(std::size_t item, int) const { fill_row(*this, item); }

    template <bool Padded>
    PG_INLINE float value_at(const CubeGrid::Spot& spot) const {
        const std::size_t index = grid.index(spot);
        const std::array widths{grid.width<Padded>(spot, 0), grid.width<Padded>(spot, 1),
                                grid.width<Padded>(spot, 2)};
        if (widths[0] * widths[1] * widths[2] == 0) return 0;
        const float stepped =
            step(from[index], residual[index], widths, [&](auto axis, auto end) PG_INLINED {
                return grid.template beyond<Padded>(from, ends, spot, axis, end);
            });
        return momentum == 0 ? stepped : stepped + momentum * (stepped - to[index]);
    }

    // Of a cell, or of a vector of them. beyond(axis, end) gives the members of CubeGrid::Beyond.
    template <class Value, class Beyond>
    PG_INLINE Value step(Value value, Value its_residual, const std::array<float, 3>& widths,
                         const Beyond& beyond) const {
        const auto of_axis = [&](int axis) {
            return float(stencil[axis]) * widths[first_tangent(axis)] *
                   widths[second_tangent(axis)];
        };
        Value around = -its_residual;
        Value diagonal = in_all_lanes<Value>(2 * (of_axis(0) + of_axis(1) + of_axis(2)));
        for_each_face([&](auto axis, auto end) {
            const auto [next, own] = beyond(axis, end);
            around += of_axis(axis) * next;
            diagonal -= of_axis(axis) * own;
        });
        return relaxed(value, around * inverse_or_zero(diagonal), weight);
    }
};

}  // namespace poisson_gravity::detail
