// Adds the particles' masses to the rank's leaves from level `coarsest` on, and to its rims. An
// item is a chunk of sorted particles.
#pragma once

#include "detail/passes/composite/placement.hpp"
#include "detail/passes/composite/sorting.hpp"

namespace poisson_gravity::detail {

// The shares of one particle's mass. Those of a cell's sum are the sums of these, so a cloud adds
// the same whichever of the two passes takes it.
struct ExactShares {
    using Share = MassSum;
    double mass;
    double radix;

    PG_INLINE MassSum of(double weight) const { return MassSum::of(mass * weight, radix); }
    PG_INLINE MassSum piece_of(double weight) const { return of(weight).piece(radix); }
};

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

    // Null if the block is not the rank's to add to.
    PG_INLINE MassSum* sums_of(BlockTree::Node node) const {
        if (node.level < coarsest || !clouds.tree.owns(node)) return nullptr;
        return sums + Address{Slot(clouds.tree.number_of(node)), 0}.index();
    }

    PG_INLINE void add_to_rim(BlockTree::Node parent, int octant, int cell,
                              const MassSum& mass) const {
        if (const Slot rim = rims.index.over(parent, octant); rim != no_slot)
            rims.sums[Address{rim, cell}.index()].add_atomically(mass);
    }

    // From this level on.
    PG_INLINE void add_to_rims(const Clouds::Location& at, int level, double mass) const {
        for_each_lacking_cell(clouds, at, level, [&](const CloudCell& share) {
            const auto [x, y, z] = share.wanted;
            add_to_rim(share.node, octant_of(block_of(share.wanted)), index_within_block(x, y, z),
                       ExactShares{mass, radix}.of(share.weight));
        });
    }
};

struct DepositPlainClouds : MassTargets {
    static constexpr int threads = 256;
    static constexpr int registers = 80;
    static constexpr int side = PlainCloud::side;
    static constexpr int coarse_side = octant_side + 2;
    struct Shared {
        std::array<MassSum, cubed(side)> cube;
        std::array<MassSum, cubed(coarse_side)> coarse;  // what lacking cells pass on
    };

    template <class Team>
    PG_INLINE void run(const Team& team, Shared& on_chip, std::size_t item) const {
        deposit(team, on_chip, item, [&](const ParticleChunk& chunk, const ParticleBlock& block) {
            share(team, chunk, [&](const Vector3& position, double mass) {
                const PlainCloud cloud(cloud_on(clouds, {block.node(), position}, block.level));
                cloud.with_shares(clouds.deposit, [&](const auto& shares) PG_INLINED {
                    shares.for_each([&](int index, double weight) PG_INLINED {
                        add_on_chip(team, on_chip.cube[index], ExactShares{mass, radix}.of(weight));
                    });
                });
                add_to_finer_rims(block, cloud, position, mass);
            });
        });
    }

    PG_INLINE void add_to_finer_rims(const ParticleBlock& block, const PlainCloud& cloud,
                                     const Vector3& position, double mass) const {
        if (block.under_rims.has_any(OctantsAround::near(cloud.holder, 1)))
            add_to_rims({block.node(), position}, block.level + 1, mass);
    }

    // add_clouds(chunk, block) adds to the cube, and to the finer level's rims.
    template <class Team, class AddClouds>
    PG_INLINE void deposit(const Team& team, Shared& on_chip, std::size_t item,
                           const AddClouds& add_clouds) const {
        const ParticleChunk chunk = sorted.chunk(CloudKind::plain, item);
        if (chunk.count == 0) return;
        const ParticleBlock block = sorted.blocks[chunk.block];
        const Surroundings& around = *block.surroundings;
        const int coarse_cells = around.lacking != 0 ? cubed(coarse_side) : 0;
        team.share(cubed(side), [&](int index) { on_chip.cube[index] = {}; });
        team.share(coarse_cells, [&](int index) { on_chip.coarse[index] = {}; });
        team.sync();
        add_clouds(chunk, block);
        team.sync();
        team.around_block([&](int direction, const auto& each_cell) {
            const auto each_sum = [&](const auto& use) PG_INLINED {
                each_cell([&](const Cell& cell) PG_INLINED {
                    const MassSum sum =
                        on_chip.cube[PlainCloud::index_of(cell[0], cell[1], cell[2])];
                    if (!sum.is_zero()) use(cell, sum);
                });
            };
            if (!around.has(direction))
                return each_sum([&](const Cell& cell, const MassSum& sum) {
                    pass_on(team, on_chip, block, cell, sum);
                });
            MassSum* to = sums_of({block.level, around.beside[direction]});
            if (to == nullptr) return;
            const typename Team::Exclusive exclusive(to);
            each_sum([&](const Cell& cell, const MassSum& sum) PG_INLINED {
                add(exclusive, to[index_within_block(cell[0], cell[1], cell[2])], sum);
            });
        });
        team.sync();
        team.share(coarse_cells, [&](int index) {
            if (on_chip.coarse[index].is_zero()) return;
            const auto [x, y, z] = cell_of<coarse_side>(index);
            const Address cell = around.coarse_address({x - 1, y - 1, z - 1});
            if (MassSum* to = sums_of({block.level - 1, cell.slot}))
                add(typename Team::Exclusive(to), to[cell.cell],
                    on_chip.coarse[index].carried(radix));
        });
    }

    template <class Team>
    PG_INLINE static void add_on_chip(const Team& team, MassSum& sum, const MassSum& more) {
        const bool low_first = team.parity() == 1;
        team.add(low_first ? sum.low : sum.high, low_first ? more.low : more.high);
        team.add(low_first ? sum.high : sum.low, low_first ? more.high : more.low);
    }

    template <class Adder>
    PG_INLINE static void add(const Adder& adder, MassSum& sum, const MassSum& more) {
        adder.add(sum.high, more.high);
        adder.add(sum.low, more.low);
    }

    // The mass in a lacking cell.
    template <class Team>
    PG_INLINE void pass_on(const Team& team, Shared& on_chip, const ParticleBlock& block,
                           const Cell& cell, const MassSum& mass) const {
        const auto coarse_cell = [&](const Cell& step) {
            return Cell{(cell[0] >> 1) + step[0], (cell[1] >> 1) + step[1],
                        (cell[2] >> 1) + step[2]};
        };
        const MassSum piece = mass.piece(radix);
        spread(
            clouds.deposit, cell,
            [&](const Cell& step) {
                return !block.surroundings->lacks_block_over(coarse_cell(step));
            },
            [&](const Cell& step, int pieces) {
                const auto [x, y, z] = coarse_cell(step);
                add_on_chip(team,
                            on_chip.coarse[x + 1 + coarse_side * (y + 1 + coarse_side * (z + 1))],
                            piece * pieces);
            });
        if (rims.sums == nullptr) return;
        const Address parent = block.surroundings->coarse_address(coarse_cell({}));
        add_to_rim({block.level - 1, parent.slot}, octant_of_cell(parent.cell),
                   index_within_block(cell[0], cell[1], cell[2]), mass);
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
                  deposit(at, ExactShares{mass, radix});
                  if (rims.sums != nullptr) add_to_rims(at, coarsest, mass);
              });
    }

    // A cloud of the finer level is plain on no rank, so it can spread its mass the faster way.
    PG_INLINE void deposit(const Clouds::Location& at, const ExactShares& shares) const {
        const Cloud cloud = place(clouds, at).cloud;
        const auto add = [&](BlockTree::Node node, const Corner& cell,
                             const MassSum& part) PG_INLINED {
            if (MassSum* to = sums_of(node))
                to[index_within_block(cell[0], cell[1], cell[2])].add_atomically(
                    part.carried(radix));
        };
        if (cloud.level == at.leaf.level) return for_each_deposit(clouds, cloud, add, shares);
        for_each_deposit(clouds, cloud,
                         [&](BlockTree::Node node, const Corner& cell, double weight)
                             PG_INLINED { add(node, cell, shares.of(weight)); });
    }
};

}  // namespace poisson_gravity::detail
