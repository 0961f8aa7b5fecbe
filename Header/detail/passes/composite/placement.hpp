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
    clouds.for_each_cell(coarse, [&](const CloudCell& share) PG_INLINED {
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

// Calls visit(step, pieces) for the coarse cells that share a lacking cell's mass, by their steps
// from its parent. With TSC, a quarter along each axis goes to the parent's nearest neighbour,
// unless that is covered.
template <class IsCovered, class Visit>
PG_INLINE void spread(Deposit deposit, const Cell& lacking, const IsCovered& is_covered,
                      const Visit& visit) {
    int kept = MassSum::pieces;
    PG_UNROLL_ANYWHERE
    for (int corner = 1; corner < 8; ++corner) {
        const auto [x, y, z] = cell_of<2>(corner);
        const auto to_nearest = [&](int axis) { return (lacking[axis] & 1) * 2 - 1; };
        const Cell step{x * to_nearest(0), y * to_nearest(1), z * to_nearest(2)};
        if (deposit != Deposit::tsc || is_covered(step)) continue;
        const int pieces = (3 - 2 * x) * (3 - 2 * y) * (3 - 2 * z);
        visit(step, pieces);
        kept -= pieces;
    }
    visit(Cell{}, kept);
}

// A mass in floating point. The deposit has another such kind, which is exact.
struct PlainShares {
    using Share = double;
    PG_INLINE static double of(double weight) { return weight; }
    PG_INLINE static double piece_of(double weight) { return weight / MassSum::pieces; }
};

// Calls visit(node, cell, share) for each leaf that gets some of the mass.
template <class Visit, class Shares = PlainShares>
PG_INLINE void for_each_deposit(const Clouds& clouds, const Cloud& cloud, const Visit& visit,
                                const Shares& shares = {}) {
    unsigned lacking = 0, covered = 0, reached = 0;
    clouds.for_each_cell(cloud, [&](const CloudCell& cell) PG_INLINED {
        if (cell.node.level < cloud.level && clouds.deposit == Deposit::tsc)
            lacking |= 1U << direction_of(cell);
        else
            visit(cell.node, cell.cell, shares.of(cell.weight));
    });
    if (lacking == 0) return;
    const Cloud under = cells_under(cloud);
    clouds.for_each_cell(under, [&](const CloudCell& coarse) PG_INLINED {
        covered |= unsigned(clouds.tree.covers(coarse.node, coarse.cell)) << direction_of(coarse);
    });
    std::array<typename Shares::Share, directions> sums{};
    PG_NO_UNROLL
    for (int direction = 0; direction < directions; ++direction) {
        if ((lacking >> direction & 1) == 0) continue;
        const auto [i, j, k] = cell_of<3>(direction);
        const auto piece =
            shares.piece_of(cloud.weights[0][i] * cloud.weights[1][j] * cloud.weights[2][k]);
        const auto along = [&](int axis, int step) {
            return int(cloud.holder[axis] & 1) + step - 1;
        };
        const Cell cell{along(0, i), along(1, j), along(2, k)};
        const auto target = [&](const Cell& step) {
            return direction_of((cell[0] >> 1) + step[0], (cell[1] >> 1) + step[1],
                                (cell[2] >> 1) + step[2]);
        };
        spread(
            clouds.deposit, cell,
            [&](const Cell& step) { return (covered >> target(step) & 1) != 0; },
            [&](const Cell& step, int pieces) PG_INLINED {
                sums[target(step)] += piece * pieces;
                reached |= 1U << target(step);
            });
    }
    clouds.for_each_cell(under, [&](const CloudCell& coarse) PG_INLINED {
        if ((reached >> direction_of(coarse) & 1) != 0)
            visit(coarse.node, coarse.cell, sums[direction_of(coarse)]);
    });
}

// Calls visit(CloudCell) for each part in a lacking cell, of the clouds on the particle's own level
// and the next. Tiles see the particle so.
template <class Visit>
PG_INLINE void for_each_lacking_cell(const Clouds& clouds, const Clouds::Location& at, int coarsest,
                                     const Visit& visit) {
    const int last = std::min(at.leaf.level + 1, clouds.tree.finest);
    for (int level = std::max(std::max(at.leaf.level, coarsest), 1); level <= last; ++level)
        clouds.for_each_cell(cloud_on(clouds, at, level), [&](const CloudCell& share) PG_INLINED {
            if (share.node.level == level - 1) visit(share);
        });
}

}  // namespace poisson_gravity::detail
