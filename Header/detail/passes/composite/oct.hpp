// An oct is the 2 x 2 x 2 cells over one coarse cell, and a part of most composite passes. Its
// cells are all leaves or all covered, and each of its faces borders one kind of thing.
#pragma once

#include <array>
#include <cmath>

#include "detail/mesh/level_view.hpp"
#include "detail/pack.hpp"
#include "detail/strided_field.hpp"

namespace poisson_gravity::detail {

inline constexpr int octs_per_block = cubed(octant_side);

// In array order.
template <class Real>
using OctValues = std::array<Real, 8>;

// The cell of an oct that lies on this side along an axis, at one of the four spots of a Quad.
PG_INLINE constexpr int oct_cell(int axis, int side, int spot) {
    const Cell cell = oriented(axis, side, spot % 2, spot / 2);
    return cell[0] + 2 * cell[1] + 4 * cell[2];
}

template <class Real>
PG_INLINE Real sum_of(const OctValues<Real>& v) {
    return ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]));
}

// The sum of the four cells on one side, minus that of the others.
PG_INLINE double excess_on(const OctValues<double>& values, int axis, int side) {
    double excess = 0;
    PG_UNROLL
    for (int spot = 0; spot < 4; ++spot)
        excess += values[oct_cell(axis, 1, spot)] - values[oct_cell(axis, 0, spot)];
    return side == 1 ? excess : -excess;
}

// Unlike std::fmax, this is one instruction on any CPU.
template <class Real>
PG_INLINE Real larger(Real a, Real b) {
    return a < b ? b : a;
}

template <class Real>
PG_INLINE Real largest_of(const OctValues<Real>& values) {
    Real largest = 0;
    PG_UNROLL
    for (int cell = 0; cell < 8; ++cell) largest = larger(largest, std::fabs(values[cell]));
    return largest;
}

class Oct {
public:
    PG_INLINE Oct(const Surroundings& block, const Cell& at) : block(block), at(at) {}
    PG_INLINE Oct(const Surroundings& block, int part) : Oct(block, cell_of<octant_side>(part)) {}

    PG_INLINE static Oct on_face(const Surroundings& block, int axis, int side, int a, int b) {
        return {block, oriented(axis, side * (octant_side - 1), a, b)};
    }

    PG_INLINE static int octant_at(const Cell& at) {
        constexpr int half = octant_side / 2;
        return (at[0] >= half ? 1 : 0) + (at[1] >= half ? 2 : 0) + (at[2] >= half ? 4 : 0);
    }

    // The step from an oct's place along an axis towards the middle of its block.
    PG_INLINE static int to_middle(int at) { return at < octant_side / 2 ? 1 : -1; }

    PG_INLINE bool covered() const { return block.covers(octant_at(at)); }
    PG_INLINE bool ends_block(int axis, int side) const {
        return at[axis] == side * (octant_side - 1);
    }

    // At a face that is not periodic.
    PG_INLINE bool ends_domain(int axis, int side) const {
        return block.on_domain_face(face_number(axis, side)) &&
               (side == 0 ? at[axis] == 0 : 2 * at[axis] + 1 >= block.last_cell(axis));
    }

    struct Neighbour {
        Slot slot;  // no_slot where the level ends
        Cell at;

        PG_INLINE std::size_t index() const {
            return Address{slot, cell_index(2 * at[0], 2 * at[1], 2 * at[2])}.index();
        }
    };

    PG_INLINE Neighbour beside(int axis, int side) const {
        const int direction =
            ends_block(axis, side) ? direction_through(axis, side) : direction_of(0, 0, 0);
        Cell next = at;
        next[axis] = (next[axis] + 2 * side - 1) & (octant_side - 1);
        return {block.beside[direction], next};
    }

    PG_INLINE Cell first_cell() const { return {2 * at[0], 2 * at[1], 2 * at[2]}; }
    // With 0 in its padding.
    template <class Real>
    PG_INLINE OctValues<Real> in_domain(OctValues<Real> values) const {
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell)
            if (!block.in_domain(
                    {2 * at[0] + cell % 2, 2 * at[1] + cell / 2 % 2, 2 * at[2] + cell / 4}))
                values[cell] = 0;
        return values;
    }

    PG_INLINE std::size_t index() const { return Neighbour{block.slot(), at}.index(); }
    PG_INLINE std::size_t parent_index() const { return block.coarse_index(at); }

    // The four given values on a face that borders a coarse leaf.
    template <bool Padded, class Real>
    PG_INLINE Quad<Real> coarse_values(const LevelStack& stack, const Real* coarse, int axis,
                                       int side) const {
        const bool polished = stack.discretisation == Discretisation::polished;
        const CoarseLine first = coarse_line<Padded>(stack, first_tangent(axis));
        const CoarseLine second = coarse_line<Padded>(stack, second_tangent(axis));
        const auto cell = [&](int a, int b) PG_INLINED {
            return oriented(axis, side == 0 ? -1 : octant_side, first.cell(a), second.cell(b));
        };
        return coarse_face_values<Real>(
            coarse, [&](int a, int b) PG_INLINED { return block.coarse_index(cell(a, b)); },
            [&](int a, int b) PG_INLINED {
                return block.lacks_block_over(cell(a, b)) &&
                       (!Padded || (first.cell(a) < first.end && second.cell(b) < second.end));
            },
            polished, {first.inward(), second.inward()});
    }

    // The same on a dirichlet or open face of the domain.
    PG_INLINE Quad<double> wall_values(const LevelView& level, int axis, int side) const {
        const double* first = level.face_values + block.domain_face_start(face_number(axis, side)) +
                              2 * (at[first_tangent(axis)] + block_side * at[second_tangent(axis)]);
        return {first[0], first[1], first[block_side], first[block_side + 1]};
    }

    // What a coarse leaf beyond that face loses to it.
    PG_INLINE double& flux(const LevelView& level, int axis, int side) const {
        return level.flux(block.slot(), face_number(axis, side), at[first_tangent(axis)],
                          at[second_tangent(axis)]);
    }

    const Surroundings& block;
    Cell at;  // in octs

private:
    // The coarse cells along one axis, from the oct's parent.
    struct CoarseLine {
        int own;
        int end;  // of the domain; far if the block does not lie there
        bool mirror_below;
        bool mirror_above;

        PG_INLINE int cell(int step) const {
            const int next = own + step;
            if (step < 0) return mirror_below && next < 0 ? -1 - next : next;
            return step > 0 && mirror_above && next >= end ? 2 * end - 1 - next : next;
        }
        PG_INLINE int inward() const { return own + 1 < end ? to_middle(own) : -1; }
    };

    // AMReX takes no images.
    template <bool Padded>
    PG_INLINE CoarseLine coarse_line(const LevelStack& stack, int axis) const {
        const auto reflects = [&](int face) {
            return stack.discretisation == Discretisation::polished && block.on_domain_face(face) &&
                   stack.faces[face] == GravityFace::mirror;
        };
        const int end = !block.on_domain_face(face_number(axis, 1)) ? block_side
                        : Padded                                    ? block.to_end[axis] / 2
                                                                    : octant_side;
        return {at[axis], end, reflects(face_number(axis, 0)), reflects(face_number(axis, 1))};
    }
};

// From an oct's first cell to one of its four pairs along x.
PG_INLINE constexpr int pair_offset(int pair) { return cell_index(0, pair % 2, pair / 2); }

// load_oct() and store_oct() are for a plan's own fields, whose pairs are aligned.
template <class Real>
PG_INLINE OctValues<Real> load_oct(const Real* first) {
    OctValues<Real> values;
    PG_UNROLL
    for (int pair = 0; pair < 4; ++pair) {
        const Pack<Real, 2> loaded = load_pack<2>(first + pair_offset(pair));
        values[2 * pair] = loaded.values[0];
        values[2 * pair + 1] = loaded.values[1];
    }
    return values;
}

template <class Real>
PG_INLINE void store_oct(Real* first, const OctValues<Real>& values) {
    PG_UNROLL
    for (int pair = 0; pair < 4; ++pair)
        store_pack<2>(first + pair_offset(pair), {values[2 * pair], values[2 * pair + 1]});
}

// From a packed block whose pairs need not be aligned.
template <class Value = double, class Real>
PG_INLINE OctValues<Value> read_oct(const Real* first) {
    OctValues<Value> values;
    PG_UNROLL
    for (int cell = 0; cell < 8; ++cell) values[cell] = first[pair_offset(cell / 2) + cell % 2];
    return values;
}

// An oct of a block that may lie in a caller's box.
template <class Real>
class OctView {
public:
    PG_INLINE OctView(const CellView<Real>& block, const Cell& first)
        : cells_{&block(first[0], first[1], first[2]), 1, block.y, block.z} {}

    PG_INLINE OctValues<double> read() const {
        OctValues<double> values;
        PG_UNROLL
        for (int cell = 0; cell < 8; ++cell)
            values[cell] = cells_(cell % 2, cell / 2 % 2, cell / 4);
        return values;
    }

    PG_INLINE void write(const OctValues<double>& values) const {
        const std::uintptr_t addresses =
            reinterpret_cast<std::uintptr_t>(cells_.origin) | (cells_.y | cells_.z) * sizeof(Real);
        PG_UNROLL
        for (int pair = 0; pair < 4; ++pair) {
            Real* first = &cells_(0, pair % 2, pair / 2);
            const Pack<Real, 2> rounded{Real(values[2 * pair]), Real(values[2 * pair + 1])};
            if (addresses % sizeof rounded == 0)
                store_pack<2>(first, rounded);
            else
                first[0] = rounded.values[0], first[1] = rounded.values[1];
        }
    }

private:
    CellView<Real> cells_;
};

}  // namespace poisson_gravity::detail
