// The derivatives of the composite equation, one cell at a time, as docs/composite.md states them.
// This folder checks the solver, so it shares no code with it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <span>

#include "problems/leaves.hpp"
#include "program/equation/ghosted_field.hpp"

namespace poisson_gravity::app {

template <class Real>
class Derivatives {
public:
    // `faces` is the potential on all six faces of the domain, or empty for 0.
    Derivatives(const Leaves& leaves, const GhostedField<Real>& potential,
                std::span<const Real> faces, Discretisation discretisation)
        : leaves_(leaves),
          potential_(potential),
          faces_(faces),
          is_polished_(discretisation == Discretisation::polished) {}

    // The derivative through a face of a leaf, outwards and times the leaf's width. It is NaN if
    // the equation reads an added cell for it.
    double outward(const Site& leaf, int axis, int step) const {
        if (leaves_.is_refined(leaf)) return unknown;
        const std::optional<Site> next = leaves_.beside(leaf, axis, step);
        if (!next) return outward_from_level(leaf, axis, step);
        return leaves_.is_refined(*next) ? into_finer(*next, axis, step) : phi(*next) - phi(leaf);
    }

    // Whether a cell's face is one of the domain that is not periodic, and has no margin.
    bool is_wall(const Site& site, int axis, int step) const {
        return leaves_.face(axis, step) != GravityFace::periodic &&
               !leaves_.has_margin(axis, step) &&
               site.cell[axis] == (step < 0 ? 0 : leaves_.cells_along(site.depth, axis) - 1);
    }

    // The potential at the centre of such a face, if it is open or dirichlet.
    double wall_value(const Site& leaf, int axis, int step) const {
        if (faces_.empty()) return 0;
        const Real* values =
            &faces_[face_start(leaves_.hierarchy(), 2 * axis + (step > 0 ? 1 : 0))];
        const std::array<int, 2> along = tangents(axis);
        const std::int64_t width = leaves_.cells_along(0, along[0]);
        double value = 0;
        for (const Node& row : root_nodes(leaf, along[1]))
            for (const Node& column : root_nodes(leaf, along[0]))
                value +=
                    row.weight * column.weight * values[row.root_cell * width + column.root_cell];
        return value;
    }

private:
    static constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

    double phi(const Site& site) const {
        return site.is_added() ? unknown : potential_.at(*site.box, site.index_in_box());
    }

    static std::array<int, 2> tangents(int axis) { return {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2}; }

    // What leaves the finer level enters this one.
    double into_finer(const Site& covered, int axis, int step) const {
        double sum = 0;
        for (int octant = 0; octant < 8; ++octant)
            if ((octant >> axis & 1) == (step > 0 ? 0 : 1))
                sum += outward_from_level(leaves_.child(covered, octant), axis, -step);
        return -2 * sum / 4;
    }

    // Beyond lies a face of the domain or a coarser cell.
    double outward_from_level(const Site& leaf, int axis, int step) const {
        const bool at_wall = is_wall(leaf, axis, step);
        if (at_wall && leaves_.face(axis, step) == GravityFace::mirror) return 0;
        // A root with an odd count of cells may have no leaf behind the last.
        const std::optional<Site> inner = leaves_.beside(leaf, axis, -step);
        if (!inner || leaves_.is_refined(*inner)) return unknown;
        const double own = phi(leaf);
        const double behind = phi(*inner) - own;
        if (at_wall) return 8 * (wall_value(leaf, axis, step) - own) / 3 + behind / 3;
        Corner beyond = leaf.cell;
        beyond[axis] += step;
        if (leaves_.in_margin(leaf.depth, beyond)) return unknown;
        const Site coarse = leaves_.find_or_coarser(leaf.depth - 1, parent_cell(beyond));
        return 8 * (coarse_value(coarse, leaf.cell, axis) - own) / 15 - behind / 5;
    }

    // From a coarse leaf to another cell of its level. Empty if that is not usable.
    std::optional<double> rise_to(const Site& coarse, Corner cell) const {
        if (leaves_.in_margin(coarse.depth, cell)) return unknown;
        for (int axis = 0; axis < 3 && is_polished_; ++axis) {
            const std::int64_t cells = leaves_.cells_along(coarse.depth, axis);
            if (cell[axis] < 0 && leaves_.face(axis, -1) == GravityFace::mirror)
                cell[axis] = -1 - cell[axis];
            else if (cell[axis] >= cells && leaves_.face(axis, 1) == GravityFace::mirror)
                cell[axis] = 2 * cells - 1 - cell[axis];
        }
        const std::optional<Site> site = leaves_.find(coarse.depth, cell);
        if (!site || leaves_.is_refined(*site)) return std::nullopt;
        return phi(*site) - phi(coarse);
    }

    // At this offset from the middle of a line of cells, where rise(n) is that to the nth.
    template <class Rise>
    double parabola(const Rise& rise, double offset) const {
        const std::optional<double> lower = rise(-1);
        const std::optional<double> upper = rise(1);
        if (lower && upper) return offset * (*upper - *lower) / 2 + (*lower + *upper) / 32;
        if (!lower && !upper) return 0;
        const int side = upper ? 1 : -1;
        const double near = upper.value_or(lower.value_or(0));
        const std::optional<double> far = is_polished_ ? rise(2 * side) : std::nullopt;
        const double t = side * offset;
        return t * near + (far ? t * (t - 1) / 2 * (*far - 2 * near) : 0);
    }

    // The step towards the middle of a cell's octant, unless the domain ends there.
    int inward(const Site& site, int axis) const {
        const bool is_lower = site.cell[axis] % (Leaves::block_side / 2) < Leaves::block_side / 4;
        return is_lower && !is_wall(site, axis, 1) ? 1 : -1;
    }

    double coarse_value(const Site& coarse, const Corner& fine, int axis) const {
        const std::array<int, 2> along = tangents(axis);
        const auto rise = [&](int first, int second) {
            Corner cell = coarse.cell;
            cell[along[0]] += first;
            cell[along[1]] += second;
            return rise_to(coarse, cell);
        };
        const auto twist = [&]() -> double {
            const auto a = rise(1, 1), b = rise(-1, -1), c = rise(1, -1), d = rise(-1, 1);
            if (a && b && c && d) return (*a + *b - *c - *d) / 4;
            const int i = inward(coarse, along[0]), j = inward(coarse, along[1]);
            const auto both = rise(i, j), first = rise(i, 0), second = rise(0, j);
            return is_polished_ && both && first && second ? i * j * (*both - *first - *second) : 0;
        };
        const double u = fine[along[0]] % 2 == 0 ? -0.25 : 0.25;
        const double v = fine[along[1]] % 2 == 0 ? -0.25 : 0.25;
        return phi(coarse) +
               (parabola([&](int step) { return rise(step, 0); }, u) +
                parabola([&](int step) { return rise(0, step); }, v) + u * v * twist());
    }

    struct Node {
        std::int64_t root_cell;
        double weight;
    };

    // Lagrange's weights of three root cells at a leaf's centre. They reach across a periodic face
    // or a mirror, and stay clear of any other. Fewer cells give a line or a constant.
    std::array<Node, 3> root_nodes(const Site& leaf, int axis) const {
        const std::int64_t cells = leaves_.cells_along(0, axis);
        const auto ends = [&](int step) {
            const GravityFace kind = leaves_.face(axis, step);
            return kind == GravityFace::open || kind == GravityFace::dirichlet ? 1 : 0;
        };
        const double centre =
            std::ldexp(leaf.cell[axis] + 0.5, -static_cast<int>(leaf.depth)) - 0.5;
        if (ends(-1) + ends(1) >= cells)
            return {Node{0, 1 - centre}, Node{cells - 1, centre}, Node{0, 0}};
        const std::int64_t middle =
            std::clamp<std::int64_t>(leaf.cell[axis] >> leaf.depth, ends(-1), cells - 1 - ends(1));
        const double t = centre - static_cast<double>(middle);
        const auto image = [&](std::int64_t cell) {
            return leaves_.face(axis, 1) == GravityFace::periodic
                       ? (cell + cells) % cells
                       : std::clamp<std::int64_t>(cell, 0, cells - 1);
        };
        return {Node{image(middle - 1), t * (t - 1) / 2}, Node{middle, (1 - t) * (1 + t)},
                Node{image(middle + 1), t * (t + 1) / 2}};
    }

    const Leaves& leaves_;
    const GhostedField<Real>& potential_;
    std::span<const Real> faces_;
    bool is_polished_;
};

}  // namespace poisson_gravity::app
