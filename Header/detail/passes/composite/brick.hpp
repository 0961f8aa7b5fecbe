// A brick is the 2 x 2 x 2 cells over one coarse cell, and a part of most composite passes. Its
// cells are all leaves or all covered, and each of its faces borders one kind of thing.
#pragma once

#include <array>
#include <cmath>

#include "detail/mesh/level_view.hpp"
#include "detail/pack.hpp"

namespace poisson_gravity::detail {

inline constexpr int bricks_per_patch = cubed(octant_side);

// In array order.
template <class Real>
using BrickValues = std::array<Real, 8>;

// The cell of a brick that lies on this side along an axis, at one of the four spots of a Quad.
PG_INLINE constexpr int brick_cell(int axis, int side, int spot) {
    const Cell cell = oriented(axis, side, spot % 2, spot / 2);
    return cell[0] + 2 * cell[1] + 4 * cell[2];
}

template <class Real>
PG_INLINE Real sum_of(const BrickValues<Real>& v) {
    return ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]));
}

// Unlike std::fmax, this is one instruction on any CPU.
template <class Real>
PG_INLINE Real larger(Real a, Real b) {
    return a < b ? b : a;
}

template <class Real>
PG_INLINE Real largest_of(const BrickValues<Real>& values) {
    Real largest = 0;
    PG_UNROLL
    for (int cell = 0; cell < 8; ++cell) largest = larger(largest, std::fabs(values[cell]));
    return largest;
}

class Brick {
public:
    PG_INLINE Brick(const Surroundings& row, const Cell& at) : row(row), at(at) {}
    PG_INLINE Brick(const Surroundings& row, int part) : Brick(row, cell_of<octant_side>(part)) {}

    PG_INLINE static int octant_at(const Cell& at) {
        constexpr int half = octant_side / 2;
        return (at[0] >= half ? 1 : 0) + (at[1] >= half ? 2 : 0) + (at[2] >= half ? 4 : 0);
    }

    PG_INLINE bool covered() const { return row.covers(octant_at(at)); }
    PG_INLINE bool ends_patch(int axis, int side) const {
        return at[axis] == side * (octant_side - 1);
    }

    PG_INLINE Cell first_cell() const { return {2 * at[0], 2 * at[1], 2 * at[2]}; }
    PG_INLINE std::size_t index() const {
        return Address{row.slot(), cell_index(2 * at[0], 2 * at[1], 2 * at[2])}.index();
    }
    PG_INLINE std::size_t parent_index() const { return row.coarse_index(at); }

    // The four given values on a face that borders a coarse leaf.
    template <class Real>
    PG_INLINE Quad<Real> coarse_values(const Real* coarse, int axis, int side) const {
        const auto cell = [&](int a, int b) {
            return oriented(axis, side == 0 ? -1 : octant_side, at[first_tangent(axis)] + a,
                            at[second_tangent(axis)] + b);
        };
        return coarse_face_values<Real>(
            [&](int a, int b) { return coarse[row.coarse_index(cell(a, b))]; },
            [&](int a, int b) { return row.is_coarse_leaf(cell(a, b)); });
    }

    // The same on a dirichlet or open face of the box.
    PG_INLINE Quad<double> box_values(const LevelView& level, int axis, int side) const {
        const double* first = level.face_values + row.box_face_start(face_number(axis, side)) +
                              2 * (at[first_tangent(axis)] + patch_side * at[second_tangent(axis)]);
        return {first[0], first[1], first[patch_side], first[patch_side + 1]};
    }

    const Surroundings& row;
    Cell at;  // in bricks
};

// From a brick's first cell to one of its four pairs along x.
PG_INLINE constexpr int pair_offset(int pair, Tiling tiling = {}) {
    return tiling.offset(0, pair % 2, pair / 2);
}

// These two are for a plan's own fields, whose pairs are aligned.
template <class Real>
PG_INLINE BrickValues<Real> load_brick(const Real* first) {
    BrickValues<Real> values;
    PG_UNROLL
    for (int pair = 0; pair < 4; ++pair) {
        const Pack<Real, 2> loaded = load_pack<2>(first + pair_offset(pair));
        values[2 * pair] = loaded.values[0];
        values[2 * pair + 1] = loaded.values[1];
    }
    return values;
}

template <class Real>
PG_INLINE void store_brick(Real* first, const BrickValues<Real>& values, Tiling tiling = {}) {
    PG_UNROLL
    for (int pair = 0; pair < 4; ++pair)
        store_pack<2>(first + pair_offset(pair, tiling), {values[2 * pair], values[2 * pair + 1]});
}

// These two are for a caller's arrays.
template <class Real>
PG_INLINE BrickValues<double> read_brick(const Real* first, Tiling tiling = {}) {
    BrickValues<double> values;
    PG_UNROLL
    for (int cell = 0; cell < 8; ++cell)
        values[cell] = first[pair_offset(cell / 2, tiling) + cell % 2];
    return values;
}

template <class Real>
PG_INLINE void write_brick(Real* first, const BrickValues<double>& values, Tiling tiling) {
    BrickValues<Real> rounded;
    PG_UNROLL
    for (int cell = 0; cell < 8; ++cell) rounded[cell] = Real(values[cell]);
    if (reinterpret_cast<std::uintptr_t>(first) % sizeof(Pack<Real, 2>) == 0)
        return store_brick(first, rounded, tiling);
    PG_UNROLL
    for (int cell = 0; cell < 8; ++cell)
        first[pair_offset(cell / 2, tiling) + cell % 2] = rounded[cell];
}

}  // namespace poisson_gravity::detail
