// Where the composite solve puts a particle's mass. Its cloud has the width of the finest level
// whose covered cells the next coarser cloud touches. Widths that switch there leave a uniform
// lattice of particles uniform.
#pragma once

#include "detail/passes/clouds.hpp"

namespace poisson_gravity::detail {

struct PlacedCloud {
    Cloud cloud;
    BlockTree::Node home;  // a block of the cloud's level, whose rank samples it
    Cell in_home;          // the holder, which lies up to two cells outside
};

// An NGP cloud stays in its holder even on the domain's upper face, as it does on the lower one.
PG_INLINE Cloud cloud_on(const Clouds& clouds, const Clouds::Location& at, int level) {
    if (clouds.deposit != Deposit::ngp) return clouds.cloud(at, level);
    return {level, clouds.holder(at, level), {{{0, 1, 0}, {0, 1, 0}, {0, 1, 0}}}};
}

// The particle has a leaf. Beside a finer level, its home covers the most of its coarser cloud.
PG_INLINE PlacedCloud place(const Clouds& clouds, const Clouds::Location& at) {
    const Cloud coarse = cloud_on(clouds, at, at.leaf.level);
    const auto [x, y, z] = coarse.holder;
    PlacedCloud placed{coarse, at.leaf, {within_block(x), within_block(y), within_block(z)}};
    const BlockTree& tree = clouds.tree;
    if (coarse.level == tree.finest) return placed;
    double most = 0;
    clouds.for_each_cell(coarse, [&](const CloudCell& share) {
        if (share.weight <= most || share.node.level < coarse.level) return;
        const Slot child = tree.child_over(share.node, share.cell);
        if (child == no_slot) return;
        // A cell beyond a face has a twin inside, with at least its weight.
        const Corner unfolded = moved(coarse.holder, share.step);
        const Corner inside = tree.domain.nearest_given(unfolded, coarse.level);
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            if (!tree.domain.wraps[axis] && inside[axis] != unfolded[axis]) return;
        most = share.weight;
        placed.home = {coarse.level + 1, child};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            placed.in_home[axis] = within_block(2 * share.cell[axis]) - 2 * share.step[axis];
    });
    if (most == 0) return placed;
    placed.cloud = cloud_on(clouds, at, coarse.level + 1);
    PG_UNROLL
    for (int axis = 0; axis < 3; ++axis) placed.in_home[axis] += int(placed.cloud.holder[axis] & 1);
    return placed;
}

// The 3^3 cells around the holder's parent, as a cloud that weighs them all alike.
PG_INLINE Cloud cells_under(const Cloud& cloud) {
    return {
        cloud.level - 1, Clouds::coarsened(cloud.holder, 1), {{{1, 1, 1}, {1, 1, 1}, {1, 1, 1}}}};
}

PG_INLINE int direction_of(const CloudCell& share) {
    return direction_of(share.step[0], share.step[1], share.step[2]);
}

// What those cells get of a TSC cloud's parts in lacking cells; `lacking` and `covered` have a bit
// for each direction. Along each axis, a quarter of a part goes to the parent's nearest neighbour,
// unless that is covered.
PG_INLINE std::array<double, directions> spread(const Cloud& cloud, unsigned lacking,
                                                unsigned covered) {
    std::array<double, directions> spread{};
    PG_NO_UNROLL
    for (int direction = 0; direction < directions; ++direction) {
        if ((lacking >> direction & 1) == 0) continue;
        const Cell step = cell_of<3>(direction);
        const double weight =
            cloud.weights[0][step[0]] * cloud.weights[1][step[1]] * cloud.weights[2][step[2]];
        Cell parent{}, to_nearest{};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const int cell = int(cloud.holder[axis] & 1) + step[axis] - 1;
            parent[axis] = cell >> 1;
            to_nearest[axis] = (cell & 1) * 2 - 1;
        }
        const int of_parent = direction_of(parent[0], parent[1], parent[2]);
        PG_UNROLL
        for (int corner = 0; corner < 8; ++corner) {
            const auto [x, y, z] = cell_of<2>(corner);
            const int target =
                of_parent + x * to_nearest[0] + 3 * y * to_nearest[1] + 9 * z * to_nearest[2];
            spread[(covered >> target & 1) != 0 ? of_parent : target] +=
                weight * ((3 - 2 * x) * (3 - 2 * y) * (3 - 2 * z) / 64.0);
        }
    }
    return spread;
}

// Calls visit(node, cell, weight) for each leaf that gets some of the mass. A part in a lacking
// cell goes to its parent, or for TSC is spread around that.
template <class Visit>
PG_INLINE void for_each_deposit(const Clouds& clouds, const Cloud& cloud, const Visit& visit) {
    unsigned lacking = 0, covered = 0;
    clouds.for_each_cell(cloud, [&](const CloudCell& share) {
        if (share.node.level < cloud.level && clouds.deposit == Deposit::tsc)
            lacking |= 1U << direction_of(share);
        else
            visit(share.node, share.cell, share.weight);
    });
    if (lacking == 0) return;
    const Cloud under = cells_under(cloud);
    clouds.for_each_cell(under, [&](const CloudCell& coarse) {
        covered |= unsigned(clouds.tree.covers(coarse.node, coarse.cell)) << direction_of(coarse);
    });
    const std::array weights = spread(cloud, lacking, covered);
    clouds.for_each_cell(under, [&](const CloudCell& coarse) {
        if (const double weight = weights[direction_of(coarse)]; weight != 0)
            visit(coarse.node, coarse.cell, weight);
    });
}

// Calls visit(CloudCell) for each part in a lacking cell, of the clouds on the particle's own level
// and the next. Tiles see the particle so.
template <class Visit>
PG_INLINE void for_each_lacking_cell(const Clouds& clouds, const Clouds::Location& at, int coarsest,
                                     const Visit& visit) {
    const int last = std::min(at.leaf.level + 1, clouds.tree.finest);
    for (int level = std::max(std::max(at.leaf.level, coarsest), 1); level <= last; ++level)
        clouds.for_each_cell(cloud_on(clouds, at, level), [&](const CloudCell& share) {
            if (share.node.level == level - 1) visit(share);
        });
}

}  // namespace poisson_gravity::detail
