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

// Calls visit(node, cell, weight) for each leaf that gets some of the mass. A part in a lacking
// cell goes to its parent; for TSC, a quarter of it along each axis goes to the nearest neighbour,
// unless that is covered.
template <class Visit>
PG_INLINE void for_each_deposit(const Clouds& clouds, const Cloud& cloud, const Visit& visit) {
    clouds.for_each_cell(cloud, [&](const CloudCell& share) {
        const bool spreads = share.node.level < cloud.level && clouds.deposit == Deposit::tsc;
        for (int corner = 0; corner < (spreads ? 8 : 1); ++corner) {
            Corner cell = share.cell;
            double weight = share.weight;
            for (int axis = 0; axis < 3 && spreads; ++axis) {
                const bool is_beside = (corner >> axis & 1) != 0;
                const int nearest = int(share.wanted[axis] & 1) * 2 - 1;
                if (is_beside)
                    cell[axis] =
                        clouds.image_along(axis, cell[axis] + nearest, share.node.level).cell;
                weight *= is_beside ? 0.25 : 0.75;
            }
            const BlockTree::Node node =
                same_coord(block_of(cell), block_of(share.cell))
                    ? share.node
                    : clouds.tree.descend(share.node.level, block_of(cell));
            const bool stays = corner > 0 && clouds.tree.covers(node, cell);
            visit(stays ? share.node : node, stays ? share.cell : cell, weight);
        }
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
