#pragma once

#include "detail/passes/clouds.hpp"

namespace poisson_gravity::detail {

// Adds the particles' masses to the rank's leaves from level `coarsest` on.
struct DepositClouds {
    static constexpr int parts = 1;
    Clouds clouds;
    int coarsest;
    const double* largest_mass;
    double radix;
    MassSum* sums;  // of all levels, laid out as the density

    PG_INLINE void operator()(std::size_t particle, int) const {
        const double mass = clouds.particles.mass[particle];
        if (mass == 0 || !std::isfinite(*largest_mass)) return;
        // A cloud on the next coarser level may spill over.
        clouds.for_each_cell(clouds.locate(particle), coarsest - 1, [&](const CloudCell& share) {
            add(share, mass / *largest_mass * share.weight);
        });
    }

    PG_INLINE void add(const CloudCell& share, double mass) const {
        const BlockTree::Node node = clouds.leaves_of(share);
        if (node.level < coarsest || !clouds.tree.owns(node)) return;
        if (node.level == share.node.level) return sum_at(node, share.cell)->add(mass, radix);
        MassSum* finer = sum_at(node, {2 * share.cell[0], 2 * share.cell[1], 2 * share.cell[2]});
        for (int cell = 0; cell < 8; ++cell) {
            const Cell at = cell_of<2>(cell);
            finer[cell_index(at[0], at[1], at[2])].add(mass / 8, radix);
        }
    }

    PG_INLINE MassSum* sum_at(BlockTree::Node node, const Corner& cell) const {
        return sums + Address{Slot(clouds.tree.number_of(node)),
                              index_within_block(cell[0], cell[1], cell[2])}
                          .index();
    }
};

}  // namespace poisson_gravity::detail
