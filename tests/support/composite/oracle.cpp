#include "support/composite/oracle.hpp"

#include <algorithm>
#include <cmath>

namespace poisson_gravity::test {
namespace {

std::array<int, 2> axes_in_plane(int normal) { return {normal == 0 ? 1 : 0, normal == 2 ? 1 : 2}; }

// The three root cells that a leaf's face value comes from along one axis, with Lagrange's weights.
std::array<std::pair<std::int64_t, double>, 3> parabola(const Leaves& leaves, const MeshCell& leaf,
                                                        int axis) {
    const auto has_image = [&](int step) {
        return leaves.face(axis, step) == GravityFace::periodic ||
               leaves.face(axis, step) == GravityFace::mirror;
    };
    const double x = std::ldexp(leaf.at[axis] + 0.5, -leaf.level) - 0.5;
    std::int64_t first = (leaf.at[axis] >> leaf.level) - 1;
    if (!has_image(-1)) first = std::max<std::int64_t>(first, 0);
    if (!has_image(1)) first = std::min(first, leaves.cells_along(axis, 0) - 3);
    std::array<std::pair<std::int64_t, double>, 3> points;
    for (int point = 0; point < 3; ++point) {
        double weight = 1;
        for (int other = 0; other < 3; ++other)
            if (other != point) weight *= (x - double(first + other)) / (point - other);
        points[point] = {leaves.folded(MeshCell{}.moved(axis, int(first + point))).at[axis],
                         weight};
    }
    return points;
}

}  // namespace

double Derivatives::phi(const MeshCell& leaf) const {
    return solution_.potential[leaves_.find(leaf).value()];
}

double Derivatives::outward(const MeshCell& leaf, int axis, int step) const {
    const MeshCell beyond = leaf.moved(axis, step);
    const double h = leaves_.width(leaf.level);
    const double own = phi(leaf);
    if (leaves_.beyond_box(beyond, axis)) {
        if (leaves_.face(axis, step) == GravityFace::mirror) return 0;
        const double ghost =
            8 * face_value(leaf, axis, step) / 3 - 2 * own + phi(leaf.moved(axis, -step)) / 3;
        return (ghost - own) / h;
    }
    const std::optional<std::size_t> neighbour = leaves_.find(beyond);
    if (!neighbour) {
        const double ghost =
            8 * coarse_value(beyond, axis) / 15 + 2 * own / 3 - phi(leaf.moved(axis, -step)) / 5;
        return (ghost - own) / h;
    }
    if (!leaves_.covered(*neighbour)) return (solution_.potential[*neighbour] - own) / h;

    double sum = 0;
    for (int octant = 0; octant < 8; ++octant)
        if ((octant >> axis & 1) == (step > 0 ? 0 : 1))
            sum += outward(leaves_.cell(*neighbour).child(octant), axis, -step);
    return -sum / 4;
}

double Derivatives::coarse_value(const MeshCell& ghost, int axis) const {
    const bool polished = scene_.config.discretisation == Discretisation::polished;
    const std::array plane = axes_in_plane(axis);
    const MeshCell coarse = ghost.parent();
    // Empty unless that neighbour is usable.
    const auto value = [&](int i, int j) -> std::optional<double> {
        const MeshCell cell = coarse.moved(plane[0], i).moved(plane[1], j);
        for (const int along : plane)
            if (leaves_.beyond_box(cell, along) &&
                !(polished &&
                  leaves_.face(along, cell.at[along] < 0 ? -1 : 1) == GravityFace::mirror))
                return {};
        const std::optional<std::size_t> index = leaves_.find(leaves_.folded(cell));
        if (!index || leaves_.covered(*index)) return {};
        return solution_.potential[*index];
    };
    const auto offset = [&](int along) { return ghost.at[along] % 2 == 0 ? -0.25 : 0.25; };
    const double c = phi(coarse);
    double b = c;
    for (const int along : plane) {
        const auto next = [&](int by) { return along == plane[0] ? value(by, 0) : value(0, by); };
        const std::optional<double> lower = next(-1), upper = next(1);
        const double u = offset(along);
        if (lower && upper) {
            b += u * (*upper - *lower) / 2 + (*lower - 2 * c + *upper) / 32;
        } else if (lower || upper) {
            const int s = upper ? 1 : -1;
            const double first = next(s).value();
            b += s * u * (first - c);
            if (polished) b += (1.0 / 32 - s * u / 2) * (c - 2 * first + next(2 * s).value());
        }
    }
    const double uv = offset(plane[0]) * offset(plane[1]);
    if (value(1, 1) && value(1, -1) && value(-1, 1) && value(-1, -1))
        return b + uv * (*value(1, 1) - *value(1, -1) - *value(-1, 1) + *value(-1, -1)) / 4;
    if (!polished) return b;
    const auto inward = [&](int along) { return (coarse.at[along] & 3) < 2 ? 1 : -1; };
    const int i = inward(plane[0]), j = inward(plane[1]);
    return b + uv * i * j * (value(i, j).value() - value(i, 0).value() - value(0, j).value() + c);
}

double Derivatives::face_value(const MeshCell& leaf, int axis, int step) const {
    const bool open = leaves_.face(axis, step) == GravityFace::open;
    const std::vector<double>& values =
        (open ? solution_.open_face_potential : scene_.face_potential)[2 * axis + (step > 0)];
    if (values.empty() && !open) return 0;
    const std::array plane = axes_in_plane(axis);
    double value = 0;
    for (const auto& [i, along_first] : parabola(leaves_, leaf, plane[0]))
        for (const auto& [j, along_second] : parabola(leaves_, leaf, plane[1]))
            value +=
                along_first * along_second * values.at(i + j * leaves_.cells_along(plane[0], 0));
    return value;
}

Derivatives::OfLeaf Derivatives::of_leaf(std::size_t index) const {
    const MeshCell leaf = leaves_.cell(index);
    OfLeaf result;
    for (int axis = 0; axis < 3; ++axis)
        for (const int step : {-1, 1}) {
            const double derivative = outward(leaf, axis, step);
            result.laplacian += derivative / leaves_.width(leaf.level);
            result.acceleration[axis] -= step * derivative / 2;
        }
    return result;
}

}  // namespace poisson_gravity::test
