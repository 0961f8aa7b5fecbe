// Fills the halos of a refined level.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "detail/mesh/ghost_lists.hpp"
#include "detail/mesh/tiling.hpp"

namespace poisson_gravity::detail {

// How far a cell's upper child lies above it. Signs are compared, since a product of slopes may
// underflow.
template <class Real>
PG_INLINE Real limited_step(Real lower, Real centre, Real upper, Real limiter) {
    const auto least = [](Real a, Real b) { return b < a ? b : a; };  // by value, so it vectorises
    const Real p = std::fabs(centre - lower) / 4;
    const Real q = std::fabs(upper - centre) / 4;
    const Real size =
        least(least(std::fabs(upper - lower) / 8, limiter * least(p, q)), p < q ? q : p);
    const Real if_rising = centre < upper ? size : Real(0);
    const Real if_falling = centre > upper ? -size : Real(0);
    return (lower < centre ? if_rising : Real(0)) + (lower > centre ? if_falling : Real(0));
}

template <class Real>
PG_INLINE std::array<Real, 2> limited_children(Real lower, Real centre, Real upper, Real limiter) {
    const Real step = limited_step(lower, centre, upper, limiter);
    return {centre - step, centre + step};
}

// One part is the eight children of a coarse cell.
template <class Real>
struct InterpolateHalos {
    static constexpr int parts = cubed(octant_side);
    const InnerHalo* halos;
    const Real* coarse;
    const Real* coarse_ghosts;  // null if there are none
    Slot coarse_count;
    Real* filled;
    Slot own_count;
    Tiling tiling;
    Real limiter;

    // Counted from the first coarse cell under the halo.
    template <bool Borrows = true>
    PG_INLINE const Real& coarse_value(const InnerHalo& halo, int i, int j, int k) const {
        const auto inside = [&](int axis, int cell) {
            return std::clamp(coarse_ghost + cell, halo.first[axis], halo.last[axis]);
        };
        const Address at = halo.density.find(inside(0, i), inside(1, j), inside(2, k));
        return !Borrows ? coarse[tiling.index(at)]
                        : *PatchStore<Real>{coarse, coarse_ghosts, coarse_count, tiling}[at];
    }

    PG_INLINE Real* cells_of(const InnerHalo& halo) const {
        return filled + tiling.index(Address{halo.share.slot - own_count, 0});
    }

    // Its 27 lookups take a third fewer instructions where the strides are constants.
    PG_INLINE void operator()(std::size_t item, int part) const {
        if (coarse_ghosts != nullptr) return fill<true>(halos[item], part);
        if (tiling.bits > 0) return fill<false>(halos[item], part);
        Tiling{}.imposed_on(*this).template fill<false>(halos[item], part);
    }

    template <bool Borrows>
    PG_INLINE void fill(const InnerHalo& halo, int part) const {
        const Cell parent = cell_of<octant_side>(part);
        if (!halo.share.holds(2 * parent[0], 2 * parent[1], 2 * parent[2])) return;
        const auto value = [&](int i, int j, int k) {
            return coarse_value<Borrows>(halo, parent[0] + i, parent[1] + j, parent[2] + k);
        };
        const auto row = [&](int j, int k) {
            return limited_children(value(-1, j, k), value(0, j, k), value(1, j, k), limiter);
        };
        const auto plane = [&](int k) {
            const std::array rows{row(-1, k), row(0, k), row(1, k)};
            return std::array{limited_children(rows[0][0], rows[1][0], rows[2][0], limiter),
                              limited_children(rows[0][1], rows[1][1], rows[2][1], limiter)};
        };
        const std::array planes{plane(-1), plane(0), plane(1)};
        Real* children =
            cells_of(halo) + tiling.offset(2 * parent[0], 2 * parent[1], 2 * parent[2]);
        PG_UNROLL
        for (int column = 0; column < 4; ++column) {
            const int i = column % 2;
            const int j = column / 2;
            const auto pair =
                limited_children(planes[0][i][j], planes[1][i][j], planes[2][i][j], limiter);
            children[tiling.offset(i, j, 0)] = pair[0];
            children[tiling.offset(i, j, 1)] = pair[1];
        }
    }
};

// Beyond a face, the density mirrors the cells inside, repeats the last one, or is 0.
struct CopyRule {
    template <class Line>
    PG_INLINE static double along(const OuterHalo& halo, int axis, int cell, const Line& inside) {
        if (halo.in_vacuum) return 0;
        if (halo.side[axis] == 0) return inside(cell);
        if (halo.mirrors[axis]) return inside(block_side - 1 - cell);
        return inside(halo.side[axis] < 0 ? 0 : block_side - 1);
    }
};

// Continues the parabola through the last three cells of a patch to `cell`, which lies outside it.
// It works in double because each axis magnifies the round-off of the one before, up to 49 times.
template <class Line>
PG_INLINE double extrapolate(int cell, const Line& inside) {
    const int edge = cell < 0 ? 0 : block_side - 1;
    const int inward = cell < 0 ? 1 : -1;
    const int t = (edge - cell) * inward;
    const double nearest = inside(edge);
    const double second = inside(edge + inward);
    const double slope = nearest - second;
    const double curvature = slope - (second - inside(edge + 2 * inward));
    return nearest + t * (slope + 0.5 * (t + 1) * curvature);
}

// Beyond a face of any kind, the potential is extrapolated.
struct ParabolaRule {
    template <class Line>
    PG_INLINE static double along(const OuterHalo& halo, int axis, int cell, const Line& inside) {
        if (halo.side[axis] == 0) return inside(cell);
        return extrapolate(cell + halo.side[axis] * block_side, inside);
    }
};

// Applies the rule along x, then y, then z.
template <class Real, class Rule>
struct FillOuterHalos {
    static constexpr int parts = block_cells;
    const OuterHalo* halos;
    PatchStore<Real> field;
    Real* filled;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const OuterHalo& halo = halos[item];
        const Real* inside = field[{halo.inside, 0}];
        const Cell cell = cell_of<block_side>(part);
        if (!halo.share.holds(cell[0], cell[1], cell[2])) return;
        filled[field.tiling.index(Address{halo.share.slot - field.own_count, part})] =
            Real(Rule::along(halo, 2, cell[2], [&](int k) {
                return Rule::along(halo, 1, cell[1], [&](int j) {
                    return Rule::along(halo, 0, cell[0],
                                       [&](int i) { return inside[field.tiling.offset(i, j, k)]; });
                });
            }));
    }
};

}  // namespace poisson_gravity::detail
