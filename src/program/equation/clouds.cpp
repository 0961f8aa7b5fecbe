#include "program/equation/clouds.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace poisson_gravity::app {
namespace {

Corner cell_at(const Leaves& leaves, const Position& position, std::size_t depth) {
    Corner cell;
    for (int axis = 0; axis < 3; ++axis)
        cell[axis] =
            std::min(static_cast<std::int64_t>(std::ldexp(position[axis], static_cast<int>(depth))),
                     leaves.cells_along(depth, axis) - 1);
    return cell;
}

// Of the cell below, the particle's own and the one above. `offset` is from its cell's centre.
std::array<double, 3> shares(Deposit deposit, double offset) {
    if (deposit == Deposit::ngp) return {0, 1, 0};
    if (deposit == Deposit::cic)
        return {std::max(-offset, 0.0), 1 - std::abs(offset), std::max(offset, 0.0)};
    return {std::pow(0.5 - offset, 2) / 2, 0.75 - offset * offset, std::pow(0.5 + offset, 2) / 2};
}

struct Cloud {
    std::size_t depth;
    Corner centre;
    std::array<std::array<double, 3>, 3> share{};

    Cloud(const Leaves& leaves, Deposit deposit, const Position& position, std::size_t depth)
        : depth(depth), centre(cell_at(leaves, position, depth)) {
        for (int axis = 0; axis < 3; ++axis)
            share[axis] = shares(deposit, std::ldexp(position[axis], static_cast<int>(depth)) -
                                              (centre[axis] + 0.5));
    }

    // Calls visit(cell, weight), also beyond the domain.
    template <class Visit>
    void for_cells(const Visit& visit) const {
        for (int neighbour = 0; neighbour < 27; ++neighbour) {
            const int x = neighbour % 3, y = neighbour / 3 % 3, z = neighbour / 9;
            const double weight = share[0][x] * share[1][y] * share[2][z];
            if (weight != 0)
                visit(Corner{centre[0] + x - 1, centre[1] + y - 1, centre[2] + z - 1}, weight);
        }
    }

    // The value beyond a dirichlet face continues the line through the last two cells.
    void extrapolate(const Leaves& leaves) {
        for (int axis = 0; axis < 3; ++axis)
            for (const int step : {-1, 1}) {
                const std::int64_t last = leaves.cells_along(depth, axis) - 1;
                if (leaves.face(axis, step) != GravityFace::dirichlet || last == 0 ||
                    centre[axis] != (step < 0 ? 0 : last))
                    continue;
                const double beyond = std::exchange(share[axis][1 + step], 0);
                share[axis][1] += 2 * beyond;
                share[axis][1 - step] -= beyond;
            }
    }
};

// One cell beyond a face, the nearest is also the image.
Site site_for(const Leaves& leaves, std::size_t depth, const Corner& cell) {
    return leaves.find_or_coarser(depth, leaves.nearest_inside(depth, cell));
}

// The same, and far faster for a cell of the same block and box as a known one.
Site site_for(const Leaves& leaves, std::size_t depth, const Corner& cell, const Site& known) {
    if (known.depth != depth || !known.lies_with(cell)) return site_for(leaves, depth, cell);
    return {depth, cell, known.block, known.box};
}

struct PlacedCloud {
    Cloud cloud;
    std::uint32_t home;
    bool is_narrowed = false;
};

PlacedCloud place_cloud(const Leaves& leaves, Deposit deposit, const Position& position) {
    const std::size_t finest = leaves.finest_depth();
    const Site holder = leaves.find_or_coarser(finest, cell_at(leaves, position, finest));
    PlacedCloud placed{Cloud(leaves, deposit, position, holder.depth), holder.block};
    double most = 0;
    placed.cloud.for_cells([&](const Corner& cell, double weight) {
        const Site site = site_for(leaves, holder.depth, cell, holder);
        if (weight <= most || site.depth < holder.depth || !leaves.is_refined(site)) return;
        most = weight;
        placed.home = leaves.child(site, 0).block;
        placed.is_narrowed = true;
    });
    if (placed.is_narrowed) placed.cloud = Cloud(leaves, deposit, position, holder.depth + 1);
    return placed;
}

// TSC gives a cell that its level lacks to the parent and, unless they are refined, to the parent's
// neighbours on that side.
void spread_part(const Leaves& leaves, Corner fine, double weight, const Site& parent,
                 const std::function<void(const CloudPart&)>& visit) {
    const Corner inside = leaves.nearest_inside(parent.depth + 1, fine);
    for (int axis = 0; axis < 3; ++axis)
        if (leaves.face(axis, fine[axis] < 0 ? -1 : 1) != GravityFace::open)
            fine[axis] = inside[axis];
    const bool spills = leaves.in_margin(parent.depth + 1, fine);
    for (int corner = 0; corner < 8; ++corner) {
        Corner cell = parent_cell(fine);
        double part = weight;
        for (int axis = 0; axis < 3; ++axis) {
            const bool is_beside = (corner >> axis & 1) != 0;
            if (is_beside) cell[axis] += fine[axis] % 2 == 0 ? -1 : 1;
            part *= is_beside ? 0.25 : 0.75;
        }
        const Site site = site_for(leaves, parent.depth, cell);
        if (leaves.is_refined(site))
            visit({leaves.leaf_of(parent), parent.depth, part, spills});
        else
            visit({leaves.leaf_of(site), site.depth, part, leaves.in_margin(parent.depth, cell)});
    }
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
        // The solver counts from the margin's start, and that rounding decides a tie between cells.
        if (leaves.has_margin(axis, -1))
            position[axis] = (position[axis] + Leaves::block_side) - Leaves::block_side;
    }
    return position;
}

void for_each_cloud_part(const Leaves& leaves, Deposit deposit, CloudUse use,
                         const Position& position,
                         const std::function<void(const CloudPart&)>& visit) {
    PlacedCloud placed = place_cloud(leaves, deposit, position);
    Cloud& cloud = placed.cloud;
    if (use == CloudUse::sample) cloud.extrapolate(leaves);
    const Site centre = site_for(leaves, cloud.depth, cloud.centre);
    cloud.for_cells([&](const Corner& cell, double weight) {
        const Site site = site_for(leaves, cloud.depth, cell, centre);
        const bool is_coarser = site.depth < cloud.depth;
        if (is_coarser && use == CloudUse::deposit && deposit == Deposit::tsc)
            return spread_part(leaves, cell, weight, site, visit);
        CloudPart part{
            .leaf = leaves.leaf_of(site),
            .depth = site.depth,
            .weight = weight,
            .in_margin = leaves.in_margin(cloud.depth, cell),
            .home = placed.home,
            .is_at_home = !placed.is_narrowed && site.block == placed.home && site.cell == cell,
            .is_coarser = is_coarser};
        for (int axis = 0; axis < 3; ++axis) {
            const bool is_beyond =
                cell[axis] < 0 || cell[axis] >= leaves.cells_along(cloud.depth, axis);
            if (is_beyond && leaves.face(axis, cell[axis] < 0 ? -1 : 1) == GravityFace::mirror)
                part.sign[axis] = -1;
        }
        visit(part);
    });
}

bool is_reshaped_by_edge(const Leaves& leaves, Deposit deposit, const Position& position) {
    const PlacedCloud placed = place_cloud(leaves, deposit, position);
    const std::size_t depth = placed.cloud.depth;
    const Site centre = site_for(leaves, depth, placed.cloud.centre);
    bool spreads = false;
    if (deposit == Deposit::tsc)
        placed.cloud.for_cells([&](const Corner& cell, double) {
            spreads = spreads || site_for(leaves, depth, cell, centre).depth < depth;
        });
    return placed.is_narrowed || spreads;
}

}  // namespace poisson_gravity::app
