#pragma once

#include "detail/passes/composite/placement.hpp"
#include "detail/passes/polish/tile_reader.hpp"

namespace poisson_gravity::detail {

// Adds the particles' masses to the rank's leaves from level `coarsest` on, and to its rims.
struct DepositClouds {
    static constexpr int parts = 1;
    Clouds clouds;
    int coarsest;
    const double* largest_mass;
    double radix;
    MassSum* sums;  // of all levels, laid out as the density
    RimMasses rims;

    PG_INLINE void operator()(std::size_t particle, int) const {
        if (clouds.particles.mass[particle] == 0 || !std::isfinite(*largest_mass)) return;
        const double mass = clouds.particles.mass[particle] / *largest_mass;
        const Clouds::Location at = clouds.locate(particle);
        if (at.leaf.level < coarsest - 1) return;
        const auto add = [&](MassSum* blocks, Slot block, const Corner& cell, double weight) {
            blocks[Address{block, index_within_block(cell[0], cell[1], cell[2])}.index()].add(
                mass * weight, radix);
        };
        for_each_deposit(clouds, place(clouds, at).cloud,
                         [&](BlockTree::Node node, const Corner& cell, double weight) {
                             if (node.level >= coarsest && clouds.tree.owns(node))
                                 add(sums, Slot(clouds.tree.number_of(node)), cell, weight);
                         });
        if (rims.sums == nullptr) return;
        for_each_lacking_cell(clouds, at, coarsest, [&](const CloudCell& share) {
            const Slot rim = rims.index.over(share.node, octant_of(block_of(share.wanted)));
            if (rim != no_slot) add(rims.sums, rim, share.wanted, share.weight);
        });
    }
};

}  // namespace poisson_gravity::detail
