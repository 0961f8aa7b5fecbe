#include "src/library/analysis/smooth_potential.hpp"

#include <cmath>
#include <limits>

#include "detail/numerics/faces.hpp"

namespace poisson_gravity::detail {
namespace {

constexpr double on_a_face = 1e-9;  // of the domain's length: the round-off of a position

template <class Real>
CellMeans means_on(const BlockLevels& blocks, const HostMesh& mesh,
                   const std::vector<BoxFields<Real>>& boxes) {
    // The solver may have refined a caller's leaf.
    const BlockLevels solved = mesh.solver_blocks();
    CellValues solved_excess(solved.blocks() * block_cells);
    for (int level = solved.levels() - 1; level > 0; --level)
        solved.for_each_oct(level, mesh.threads, [&](std::size_t parent, const auto& children) {
            // Children lie a quarter of a cell from the centre, where a parabola has risen by 1/32.
            solved_excess[parent] = mean_of(solved_excess, children) / 4 + 1.0 / 32;
        });

    const std::size_t count = blocks.blocks() * block_cells;
    CellMeans means{CellValues(count, std::numeric_limits<double>::quiet_NaN()), CellValues(count),
                    solved.levels() - 1};
    const BlockTree tree = blocks.tree(), solved_tree = solved.tree();
    for (std::size_t box = 0; box < boxes.size(); ++box) {
        const auto& [level, cells] = mesh.boxes[box];
        const auto potential = cell_view(boxes[box].potential, cells);
        for_each_cell(tree, level, cells, [&](std::size_t cell, auto i, auto j, auto k) {
            means.values[cell] = potential(i, j, k);
            require(std::isfinite(means.values[cell]), "the potential is not finite");
        });
    }
    for (int level = 0; level < std::min(blocks.levels(), means.finest); ++level)
        for (const BlockCoord& coord : solved.coords(level))
            if (const Slot slot = tree.find(level, coord); slot != no_slot)
                std::copy_n(
                    &solved_excess[cell_number(solved_tree, solved_tree.descend(level, coord), {})],
                    block_cells, &means.excess[cell_number(tree, {level, slot}, {})]);

    for (int level = blocks.levels() - 1; level > 0; --level)
        blocks.for_each_oct(level, mesh.threads, [&](std::size_t parent, const auto& children) {
            if (const double mean = mean_of(means.values, children); !std::isnan(mean))
                means.values[parent] = mean;
        });
    return means;
}

template <class Real>
Spline spline_through(const HostMesh& mesh, const std::vector<BoxFields<Real>>& boxes) {
    BlockLevels blocks = mesh.ringed_blocks(Spline::halo);
    const CellMeans means = means_on(blocks, mesh, boxes);
    return {std::move(blocks), mesh.faces, means, mesh.threads};
}

}  // namespace

Vector3 centre_of(const HostMesh& mesh) {
    Vector3 centre = mesh.domain.origin;
    for (int axis = 0; axis < 3; ++axis) {
        const GravityFace low = mesh.faces[face_number(axis, 0)];
        const double share = low == mesh.faces[face_number(axis, 1)] ? 0.5
                             : low == GravityFace::mirror            ? 0
                                                                     : 1;
        centre[axis] += share * mesh.domain.cells[axis] * mesh.domain.widths[axis];
    }
    return centre;
}

template <class Real>
SmoothPotential::SmoothPotential(const HostMesh& mesh, const std::vector<BoxFields<Real>>& boxes,
                                 const Vector3& centre)
    : domain_(mesh.domain),
      faces_(mesh.faces),
      centre_(centre),
      spline_(spline_through(mesh, boxes)) {}

template SmoothPotential::SmoothPotential(const HostMesh&, const std::vector<BoxFields<float>>&,
                                          const Vector3&);
template SmoothPotential::SmoothPotential(const HostMesh&, const std::vector<BoxFields<double>>&,
                                          const Vector3&);

GravityFace SmoothPotential::face(int axis, int side) const {
    return faces_[face_number(axis, side)];
}

Vector3 SmoothPotential::fold(Vector3& position) const {
    Vector3 signs{1, 1, 1};
    for (int axis = 0; axis < 3; ++axis) {
        double offset = position[axis] - domain_.origin[axis];
        if (0 <= offset && offset <= length(axis)) continue;
        const bool low = face(axis, 0) == GravityFace::mirror;
        const bool high = face(axis, 1) == GravityFace::mirror;
        if (domain_.wraps[axis] || (low && high)) {
            const double period = (low ? 2 : 1) * length(axis);
            offset = std::fmod(offset, period) + (offset < 0 ? period : 0);
        }
        if ((low && offset < 0) || (high && offset > length(axis))) {
            offset = (offset < 0 ? 0 : 2 * length(axis)) - offset;
            signs[axis] = -1;
        }
        position[axis] = domain_.origin[axis] + offset;
    }
    return signs;
}

bool SmoothPotential::is_beyond_a_wall(const Vector3& folded) const {
    for (int axis = 0; axis < 3; ++axis) {
        const double side = (folded[axis] - domain_.origin[axis]) / length(axis) - 0.5;
        if (std::fabs(side) > 0.5 + on_a_face &&
            face(axis, int(side > 0)) == GravityFace::dirichlet)
            return true;
    }
    return false;
}

SmoothPotential::Ray SmoothPotential::ray_to(const Vector3& position) const {
    Ray ray{.on_face = position};
    for (int axis = 0; axis < 3; ++axis) {
        if (!is_open(axis)) continue;
        ray.offset[axis] = position[axis] - centre_[axis];
        const int side = int(ray.offset[axis] > 0);
        if (face(axis, side) != GravityFace::open) continue;
        const double reach = std::fabs(domain_.origin[axis] + side * length(axis) - centre_[axis]);
        if (std::fabs(ray.offset[axis]) <= (ray.stretch + on_a_face) * reach) continue;
        ray.stretch = std::fabs(ray.offset[axis]) / reach;
        ray.axis = axis;
    }
    for (int axis = 0; axis < 3 && ray.stretch > 1; ++axis)
        ray.on_face[axis] = position[axis] - ray.offset[axis] + ray.offset[axis] / ray.stretch;
    return ray;
}

Vector3 SmoothPotential::in_root_cells(const Vector3& position) const {
    Vector3 cells{};
    for (int axis = 0; axis < 3; ++axis)
        cells[axis] = (position[axis] - domain_.origin[axis]) / domain_.widths[axis];
    return cells;
}

SmoothPotential::Point SmoothPotential::near(const Vector3& position) const {
    Point point = spline_.at(in_root_cells(position));
    for (int axis = 0; axis < 3; ++axis) {
        point.gradient[axis] /= domain_.widths[axis];
        point.cell[axis] *= domain_.widths[axis];
    }
    return point;
}

SmoothPotential::Point SmoothPotential::anywhere(const Vector3& position) const {
    const Ray ray = ray_to(position);
    Point point = near(ray.on_face);
    if (ray.stretch == 1) return point;
    double rise = 0;  // with the logarithm of the distance, on the face
    for (int axis = 0; axis < 3; ++axis) {
        rise += point.gradient[axis] * ray.offset[axis] / ray.stretch;
        point.gradient[axis] /= std::pow(ray.stretch, open_axes() - 1);
        point.cell[axis] *= ray.stretch;
    }
    if (open_axes() == 3)
        point.value /= ray.stretch;
    else
        point.value += rise * (open_axes() == 2 ? std::log(ray.stretch) : ray.stretch - 1);
    return point;
}

}  // namespace poisson_gravity::detail
