// Adds the particles' masses to the rank's leaves from level `coarsest` on, and to its rims. An
// item is a chunk of sorted particles.
#pragma once

#include "detail/passes/composite/placement.hpp"
#include "detail/passes/composite/sorting.hpp"

namespace poisson_gravity::detail {

struct MassTargets {
    Clouds clouds;
    SortedParticles sorted;
    int coarsest;
    const double* largest_mass;
    double radix;
    MassSum* sums;  // of all levels, laid out as the density
    RimMasses rims;

    // Calls visit(position, mass) for those that have any, in units of the largest.
    template <class Team, class Visit>
    PG_INLINE void share(const Team& team, const ParticleChunk& chunk, const Visit& visit) const {
        const double unit = *largest_mass;
        team.share(std::isfinite(unit) ? chunk.count : 0, [&](int number) {
            const SortedParticle particle = sorted.particles[chunk.first + number];
            if (mass_of(particle) != 0) visit(position_of(particle), mass_of(particle) / unit);
        });
    }

    PG_INLINE void add_to_leaf(BlockTree::Node node, int cell, const MassSum& mass) const {
        if (node.level >= coarsest && clouds.tree.owns(node))
            sums[Address{Slot(clouds.tree.number_of(node)), cell}.index()].add(mass);
    }

    // From this level on.
    PG_INLINE void add_to_rims(const Clouds::Location& at, int level, double mass) const {
        for_each_lacking_cell(clouds, at, level, [&](const CloudCell& share) {
            const Slot rim = rims.index.over(share.node, octant_of(block_of(share.wanted)));
            const auto [x, y, z] = share.wanted;
            if (rim != no_slot)
                rims.sums[Address{rim, index_within_block(x, y, z)}.index()].add(
                    MassSum::of(mass * share.weight, radix));
        });
    }
};

struct DepositPlainClouds : MassTargets {
    static constexpr int threads = 256;
    static constexpr int registers = 80;
    static constexpr int side = PlainCloud::side;
    using Shared = std::array<MassSum, cubed(side)>;

    template <class Team>
    PG_INLINE void run(const Team& team, Shared& cube, std::size_t item) const {
        const ParticleChunk chunk = sorted.chunk(CloudKind::plain, item);
        if (chunk.count == 0) return;
        const ParticleBlock block = sorted.blocks[chunk.block];
        const BlockTree::Node leaf{block.level, block.surroundings->slot()};
        team.share(cubed(side), [&](int index) { cube[index] = {}; });
        team.sync();
        share(team, chunk, [&](const Vector3& position, double mass) {
            const PlainCloud cloud(cloud_on(clouds, {leaf, position}, leaf.level));
            cloud.for_each_cell(clouds.deposit, [&](int index, double weight) {
                const MassSum part = MassSum::of(mass * weight, radix);
                team.add(cube[index].high, part.high);
                team.add(cube[index].low, part.low);
            });
            if (block.under_rims.has_any(OctantsAround::near(cloud.holder, 1)))
                add_to_rims({leaf, position}, leaf.level + 1, mass);
        });
        team.sync();
        team.share(cubed(side), [&](int index) {
            if ((cube[index].high | cube[index].low) == 0) return;
            const auto [i, j, k] = moved({-1, -1, -1}, cell_of<side>(index));
            const int direction =
                direction_of(int(blocks_to(i)), int(blocks_to(j)), int(blocks_to(k)));
            add_to_leaf({leaf.level, block.surroundings->beside[direction]},
                        index_within_block(i, j, k), cube[index]);
        });
    }
};

struct DepositOtherClouds : MassTargets {
    static constexpr int threads = 64;
    static constexpr int registers = 128;
    struct Shared {};

    template <class Team>
    PG_INLINE void run(const Team& team, Shared&, std::size_t item) const {
        share(team, sorted.chunk(CloudKind::other, item),
              [&](const Vector3& position, double mass) {
                  const Clouds::Location at = clouds.locate(position);
                  if (at.leaf.level < coarsest - 1) return;
                  for_each_deposit(clouds, place(clouds, at).cloud,
                                   [&](BlockTree::Node node, const Corner& cell, double weight) {
                                       add_to_leaf(node,
                                                   index_within_block(cell[0], cell[1], cell[2]),
                                                   MassSum::of(mass * weight, radix));
                                   });
                  if (rims.sums != nullptr) add_to_rims(at, coarsest, mass);
              });
    }
};

}  // namespace poisson_gravity::detail
