// What a cell of the composite equation sees where its level ends. It follows AMReX.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "detail/portability.hpp"
#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::detail {

// The cells of a 2 x 2 square in the plane of a face; the first of its two axes varies faster.
template <class Real>
using Quad = std::array<Real, 4>;

PG_INLINE constexpr int face_number(int axis, int side) { return 2 * axis + side; }

// With the axis a constant, a GPU keeps the faces in registers.
PG_INLINE constexpr GravityFace face_at(const GravityFaces& faces, int axis, int side) {
    return side == 0 ? faces[face_number(axis, 0)] : faces[face_number(axis, 1)];
}

// The two axes in the plane of a face across `axis`.
PG_INLINE constexpr int first_tangent(int axis) { return axis == 0 ? 1 : 0; }
PG_INLINE constexpr int second_tangent(int axis) { return axis == 2 ? 1 : 2; }

// The ghost cell continues the parabola through a given value, the cell, and the next one inside.
template <class Real>
struct GhostRule {
    Real given_weight;
    Real inner_weight;

    // The ghost cell minus the cell. Differences keep the digits of a potential with a large
    // offset.
    PG_INLINE Real outward(Real given, Real own, Real inner) const {
        return given_weight * (given - own) + inner_weight * (inner - own);
    }
};

// The given value lies one cell beyond the face.
template <class Real>
PG_INLINE constexpr GhostRule<Real> beside_coarse_leaf() {
    return {Real(8) / 15, Real(-1) / 5};
}

// The given value lies on the face. Open faces have one too, once it has been computed.
template <class Real>
PG_INLINE constexpr GhostRule<Real> beside_wall(GravityFace face) {
    if (face == GravityFace::mirror) return {0, 0};
    return {Real(8) / 3, Real(1) / 3};
}

// Minus the second difference of a lone cell, over its value, if both faces have the value 0.
PG_INLINE constexpr float between_two_walls(GravityFace lower, GravityFace upper) {
    const float of_each =
        beside_wall<float>(lower).given_weight + beside_wall<float>(upper).given_weight;
    return lower == GravityFace::mirror || upper == GravityFace::mirror ? of_each : 8;
}

// The value on a face for which that rule gives this ghost cell.
PG_INLINE constexpr double face_value_for(double ghost, double own, double inner) {
    constexpr GhostRule<double> rule = beside_wall<double>(GravityFace::open);
    return own + ((ghost - own) - rule.inner_weight * (inner - own)) / rule.given_weight;
}

// The given values of the four fine cells beside a coarse leaf. index(a, b) finds the cell that
// many from the leaf in the plane of the face, which is read only where it is usable(a, b). Where a
// neighbour is not, AMReX drops the terms that need it. With `one_sided`, they come from the other
// side instead, and the cross term from the quadrant `inward`.
template <class Real, class Index, class Usable>
PG_INLINE Quad<Real> coarse_face_values(const Real* coarse, const Index& index,
                                        const Usable& usable, bool one_sided,
                                        const std::array<int, 2>& inward) {
    const std::size_t of_leaf = index(0, 0);
    const Real centre = coarse[of_leaf];
    // It has no branch, so that the loads of all neighbours are in flight at once.
    const auto rise = [&](int a, int b) PG_INLINED {
        const std::size_t there = index(a, b);
        return coarse[usable(a, b) ? there : of_leaf] - centre;
    };
    const Quad<Real> sides{rise(-1, 0), rise(1, 0), rise(0, -1), rise(0, 1)};
    const Real twist = rise(1, 1) + rise(-1, -1) - rise(1, -1) - rise(-1, 1);
    Real curvature = 0;
    const auto slope_along = [&](int a, int b, Real lower, Real upper) PG_INLINED {
        if (usable(-a, -b) && usable(a, b)) {
            curvature += lower + upper;
            return (upper - lower) / 2;
        }
        const int side = usable(a, b) ? 1 : -1;
        if (!one_sided || !usable(side * a, side * b) || !usable(2 * side * a, 2 * side * b))
            return upper - lower;
        const Real second_difference = rise(2 * side * a, 2 * side * b) - 2 * (lower + upper);
        curvature += second_difference;
        return upper - lower - Real(side) * second_difference / 2;
    };
    const Real u = slope_along(1, 0, sides[0], sides[1]) / 4;
    const Real v = slope_along(0, 1, sides[2], sides[3]) / 4;
    const auto [i, j] = inward;
    Real uv = 0;
    if (usable(1, 1) && usable(-1, -1) && usable(1, -1) && usable(-1, 1))
        uv = twist / 64;
    else if (one_sided && usable(i, j) && usable(i, 0) && usable(0, j))
        uv = Real(i * j) *
             (rise(i, j) - (i < 0 ? sides[0] : sides[1]) - (j < 0 ? sides[2] : sides[3])) / 16;
    const Real bend = curvature / 32;
    return {centre + (bend - u - v + uv), centre + (bend + u - v - uv),
            centre + (bend - u + v - uv), centre + (bend + u + v + uv)};
}

// The cell in the domain that a cell outside it is an image of.
template <class Integer>
struct Image {
    Integer cell;
    int sign;  // of its source: a dirichlet face turns it over, and beyond an open one it is 0
};

PG_INLINE constexpr int reflection_sign(GravityFace face) {
    return face == GravityFace::mirror ? 1 : face == GravityFace::dirichlet ? -1 : 0;
}

template <class Integer>
PG_INLINE constexpr Image<Integer> image_of(Integer cell, Integer cells, GravityFace lower,
                                            GravityFace upper) {
    int sign = 1;
    while (cell < 0 || cell >= cells) {
        if (lower == GravityFace::periodic) {
            cell += cell < 0 ? cells : -cells;
        } else {
            sign *= reflection_sign(cell < 0 ? lower : upper);
            cell = (cell < 0 ? 0 : 2 * cells) - 1 - cell;
        }
    }
    return {cell, sign};
}

PG_INLINE constexpr bool has_images(GravityFace face) {
    return face == GravityFace::periodic || face == GravityFace::mirror;
}

// Along one axis: the parabola through three cells in the domain.
struct Parabola {
    std::array<std::int64_t, 3> cells;
    std::array<double, 3> weights;
};

// At `t` cells from the middle one.
PG_INLINE constexpr std::array<double, 3> parabola_weights(double t) {
    return {t * (t - 1) / 2, 1 - t * t, t * (t + 1) / 2};
}

// Of value(0), value(1) and value(2). Differences keep the digits of a large offset.
template <class Value>
PG_INLINE double on_parabola(const std::array<double, 3>& weights, const Value& value) {
    const double middle = value(1);
    return middle + (weights[0] * (value(0) - middle) + weights[2] * (value(2) - middle));
}

// At the centre of a cell that is `times` levels finer. It may lie beyond a face without images.
// Between two such faces, two cells give a line and one a constant.
PG_INLINE Parabola parabola_at(std::int64_t cell, int times, std::int64_t cells, GravityFace lower,
                               GravityFace upper) {
    const auto offset_from = [&](std::int64_t centre) {
        return (double(cell - (centre << times)) + 0.5) / double(std::int64_t{1} << times) - 0.5;
    };
    const std::int64_t least = has_images(lower) ? 0 : 1;
    const std::int64_t most = has_images(upper) ? cells - 1 : cells - 2;
    if (least > most) {
        const double t = cells > 1 ? offset_from(0) : 0;
        return {{0, 0, cells - 1}, {0, 1 - t, t}};
    }
    const std::int64_t middle = std::clamp(cell >> times, least, most);
    const auto inside = [&](std::int64_t at) { return image_of(at, cells, lower, upper).cell; };
    return {{inside(middle - 1), middle, inside(middle + 1)},
            parabola_weights(offset_from(middle))};
}

// Their tensor product, of value(x, y, z). Differences keep the digits of a large offset.
template <class Value>
PG_INLINE double interpolated(const Parabola& x, const Parabola& y, const Parabola& z,
                              const Value& value) {
    const double middle = value(x.cells[1], y.cells[1], z.cells[1]);
    double rise = 0;
    for (int point = 0; point < 27; ++point) {
        const int i = point % 3, j = point / 3 % 3, k = point / 9;
        const double weight = x.weights[i] * y.weights[j] * z.weights[k];
        if (weight != 0) rise += weight * (value(x.cells[i], y.cells[j], z.cells[k]) - middle);
    }
    return middle + rise;
}

}  // namespace poisson_gravity::detail
