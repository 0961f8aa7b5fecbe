#include "support/composite/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace poisson_gravity::test {
namespace {

std::array<int, 2> axes_in_plane(int normal) { return {normal == 0 ? 1 : 0, normal == 2 ? 1 : 2}; }

// A cell at most one outside the box: wrapped on a periodic axis, and otherwise folded back.
std::int64_t brought_inside(const Leaves& leaves, int axis, int level, std::int64_t cell) {
    const std::int64_t cells = leaves.cells_along(axis, level);
    if (leaves.face(axis, 1) == GravityFace::periodic) return (cell + cells) % cells;
    return std::clamp<std::int64_t>(cell, 0, cells - 1);
}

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
        points[point] = {brought_inside(leaves, axis, 0, first + point), weight};
    }
    return points;
}

// Of a cell whose centre lies `offset` widths below the particle. A cell owns its lower face.
double cloud_weight(Deposit deposit, double offset) {
    const double distance = std::abs(offset);
    if (deposit == Deposit::ngp) return -0.5 <= offset && offset < 0.5 ? 1 : 0;
    if (deposit == Deposit::cic) return std::max(0.0, 1 - distance);
    return distance < 0.5 ? 0.75 - distance * distance : std::pow(1.5 - distance, 2) / 2;
}

void spread(const Leaves& leaves, const MeshCell& cell, double weight, const Point& sign,
            std::vector<Share>& shares) {
    const std::optional<std::size_t> index = leaves.find(cell);
    if (!index)
        spread(leaves, cell.parent(), weight, sign, shares);
    else if (!leaves.covered(*index))
        shares.push_back({*index, weight, sign});
    else
        for (int octant = 0; octant < 8; ++octant)
            spread(leaves, cell.child(octant), weight / 8, sign, shares);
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
    const MeshCell coarse = ghost.parent();
    const auto usable = [&](const MeshCell& cell) {
        const std::optional<std::size_t> index = leaves_.find(cell);
        return index && !leaves_.covered(*index);
    };
    const auto offset = [&](int along) { return ghost.at[along] % 2 == 0 ? -0.25 : 0.25; };
    const std::array plane = axes_in_plane(axis);
    const double c = phi(coarse);
    double b = c;
    for (const int along : plane) {
        const MeshCell lower = coarse.moved(along, -1);
        const MeshCell upper = coarse.moved(along, 1);
        const double u = offset(along);
        if (usable(lower) && usable(upper))
            b += u * (phi(upper) - phi(lower)) / 2 + (phi(lower) - 2 * c + phi(upper)) / 32;
        else if (usable(upper))
            b += u * (phi(upper) - c);
        else if (usable(lower))
            b += u * (c - phi(lower));
    }
    double twist = 0;
    for (const int i : {-1, 1})
        for (const int j : {-1, 1}) {
            const MeshCell diagonal = coarse.moved(plane[0], i).moved(plane[1], j);
            if (!usable(diagonal)) return b;
            twist += i * j * phi(diagonal);
        }
    return b + offset(plane[0]) * offset(plane[1]) * twist / 4;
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

std::vector<Share> cloud_of(const Leaves& leaves, const Scene& scene, std::size_t particle) {
    Point position{};  // in cells of the level that is tried
    for (int axis = 0; axis < 3; ++axis) {
        const auto cells = double(leaves.cells_along(axis, 0));
        position[axis] = scene.particle_position[axis][particle] / leaves.width(0);
        if (leaves.face(axis, 1) == GravityFace::periodic)
            position[axis] -= cells * std::floor(position[axis] / cells);
    }
    MeshCell home{};
    for (;; ++home.level) {
        for (int axis = 0; axis < 3; ++axis)
            home.at[axis] =
                std::min(std::int64_t(position[axis]), leaves.cells_along(axis, home.level) - 1);
        if (!leaves.covered(leaves.find(home).value())) break;
        for (double& coordinate : position) coordinate *= 2;
    }

    std::vector<Share> shares;
    for (int direction = 0; direction < 27; ++direction) {
        const std::array steps{direction % 3 - 1, direction / 3 % 3 - 1, direction / 9 - 1};
        MeshCell cell = home;
        double weight = 1;
        Point sign{1, 1, 1};
        for (int axis = 0; axis < 3; ++axis) {
            const int step = steps[axis];
            cell = cell.moved(axis, step);
            weight *= cloud_weight(scene.config.deposit, position[axis] - (cell.at[axis] + 0.5));
            if (leaves.beyond_box(cell, axis) && leaves.face(axis, step) == GravityFace::mirror)
                sign[axis] = -1;
            cell.at[axis] = brought_inside(leaves, axis, cell.level, cell.at[axis]);
        }
        spread(leaves, cell, weight, sign, shares);
    }
    return shares;
}

std::vector<double> source_of(const Leaves& leaves, const Scene& scene) {
    std::vector<double> density = scene.density;
    for (std::size_t particle = 0; particle < scene.particle_mass.size(); ++particle)
        for (const Share& share : cloud_of(leaves, scene, particle))
            density[share.index] += scene.particle_mass[particle] * share.weight /
                                    std::pow(leaves.width(leaves.cell(share.index).level), 3);
    const bool floats = std::ranges::none_of(*scene.hierarchy.gravity_faces, [](GravityFace face) {
        return face == GravityFace::open || face == GravityFace::dirichlet;
    });
    const double background = floats ? leaves.mean(density) : scene.background_density;
    std::vector<double> source(density.size());
    for (const std::size_t index : leaves.indices()) {
        const double a =
            scene.scale_factors.empty() ? 1 : scene.scale_factors[leaves.cell(index).level];
        source[index] =
            4 * std::numbers::pi * scene.gravitational_constant * a * (density[index] - background);
    }
    return source;
}

}  // namespace poisson_gravity::test
