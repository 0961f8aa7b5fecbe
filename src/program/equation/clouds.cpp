#include "program/equation/clouds.hpp"

#include <algorithm>
#include <cmath>

namespace poisson_gravity::app {
namespace {

Site finest_cell_at(const Leaves& leaves, const Position& position) {
    const std::size_t finest = leaves.finest_depth();
    Corner cell;
    for (int axis = 0; axis < 3; ++axis)
        cell[axis] = std::min(
            static_cast<std::int64_t>(std::ldexp(position[axis], static_cast<int>(finest))),
            leaves.cells_along(finest, axis) - 1);
    return leaves.find_or_coarser(finest, cell);
}

// Of the cell below, the particle's own and the one above. `offset` is from its cell's centre.
std::array<double, 3> shares(Deposit deposit, double offset) {
    // A cell ends before its upper face, so a particle on the domain's lies in the cell beyond.
    if (deposit == Deposit::ngp) return {0, offset < 0.5 ? 1.0 : 0.0, offset < 0.5 ? 0.0 : 1.0};
    if (deposit == Deposit::cic)
        return {std::max(-offset, 0.0), 1 - std::abs(offset), std::max(offset, 0.0)};
    return {std::pow(0.5 - offset, 2) / 2, 0.75 - offset * offset, std::pow(0.5 + offset, 2) / 2};
}

}  // namespace

Position position_in_domain(const HierarchyProblem& problem, const Leaves& leaves,
                            std::size_t particle) {
    const Hierarchy& hierarchy = problem.hierarchy;
    Position position;
    for (int axis = 0; axis < 3; ++axis) {
        const auto cells = static_cast<double>(leaves.cells_along(0, axis));
        double at = (problem.particle_position[axis][particle] - hierarchy.origin[axis]) /
                    leaves.widths(0)[axis];
        if (leaves.face(axis, 1) == GravityFace::periodic) at -= cells * std::floor(at / cells);
        position[axis] = std::clamp(at, 0.0, cells);
    }
    return position;
}

void for_each_cloud_part(const Leaves& leaves, Deposit deposit, const Position& position,
                         const std::function<void(const CloudPart&)>& visit) {
    const Site home = finest_cell_at(leaves, position);
    std::array<std::array<double, 3>, 3> share{};
    for (int axis = 0; axis < 3; ++axis)
        share[axis] = shares(deposit, std::ldexp(position[axis], static_cast<int>(home.depth)) -
                                          (home.cell[axis] + 0.5));

    for (int neighbour = 0; neighbour < 27; ++neighbour) {
        const std::array steps{neighbour % 3 - 1, neighbour / 3 % 3 - 1, neighbour / 9 - 1};
        double weight = 1;
        std::array sign{1, 1, 1};
        Corner cell = home.cell;
        for (int axis = 0; axis < 3; ++axis) {
            weight *= share[axis][steps[axis] + 1];
            const std::int64_t cells = leaves.cells_along(home.depth, axis);
            const std::int64_t next = cell[axis] + steps[axis];
            const GravityFace kind = leaves.face(axis, steps[axis]);
            if ((next >= 0 && next < cells) || kind == GravityFace::periodic)
                cell[axis] = (next + cells) % cells;
            else if (kind == GravityFace::mirror)
                sign[axis] = -1;
        }
        if (weight == 0) continue;
        const auto visit_in = [&](const Site& site, double part) {
            visit({leaves.leaf_of(site), site.depth, part, sign});
        };
        const Site site = leaves.find_or_coarser(home.depth, cell);
        if (!leaves.is_refined(site))
            visit_in(site, weight);
        else
            for (int octant = 0; octant < 8; ++octant)
                visit_in(leaves.child(site, octant), weight / 8);
    }
}

}  // namespace poisson_gravity::app
