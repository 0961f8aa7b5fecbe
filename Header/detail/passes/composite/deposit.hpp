#pragma once

#include "detail/passes/clouds.hpp"
#include "detail/passes/composite/state.hpp"

namespace poisson_gravity::detail {

// Adds the particles' masses to the leaves from level `coarsest` on.
struct DepositClouds {
    static constexpr int parts = 1;
    Clouds clouds;
    int coarsest;
    const double* largest_mass;
    double radix;
    MassSum* sums;  // of all levels, laid out as the density
    SolveState* state;

    PG_INLINE void operator()(std::size_t particle, int) const {
        const double mass = clouds.particles.mass[particle];
        const bool weighs = mass != 0 && std::isfinite(*largest_mass);
        // A cloud on the next coarser level may spill over.
        const int level = clouds.for_each_cell(particle, coarsest - 1, [&](const CloudCell& share) {
            if (weighs) add(share, mass / *largest_mass * share.weight);
        });
        if (level == Clouds::nowhere || !std::isfinite(mass))
            atomic_max_magnitude(state->progress.bad_particles,
                                 double(clouds.particles.count - particle));
    }

    PG_INLINE void add(const CloudCell& share, double mass) const {
        const Corner first{2 * share.cell[0], 2 * share.cell[1], 2 * share.cell[2]};
        const PatchTree::Node child{share.node.level + 1,
                                    clouds.tree.child(share.node, octant_of(place_of(first)))};
        if (child.slot == no_slot) {
            if (share.node.level >= coarsest) sum_at(share.node, share.cell)->add(mass, radix);
            return;
        }
        MassSum* finer = sum_at(child, first);
        for (int cell = 0; cell < 8; ++cell) {
            const Cell at = cell_of<2>(cell);
            finer[clouds.tree.tiling.offset(at[0], at[1], at[2])].add(mass / 8, radix);
        }
    }

    PG_INLINE MassSum* sum_at(PatchTree::Node node, const Corner& cell) const {
        return sums + clouds.tree.tiling.index(clouds.callers_cell(node, cell));
    }
};

}  // namespace poisson_gravity::detail
