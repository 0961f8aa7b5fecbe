// A particle's potential and acceleration in the composite solve: from the tile of its home, or
// from the leaves if that has none. The sample takes the sorted particle's place.
#pragma once

#include "detail/passes/composite/placement.hpp"
#include "detail/passes/composite/sorting.hpp"
#include "detail/passes/polish/polish.hpp"

namespace poisson_gravity::detail {

template <class Real>
struct SampleSources : SampleClouds<Real> {
    static constexpr std::array reach{Reach{Halo::outputs, Region::own, 3, 0},
                                      Reach{Halo::outputs, Region::coarse, 2, 1}};
    SortedParticles sorted;
    KeptTiles tiles;
    const Real* gas;  // of all levels
    const SolveState* state;

    // `sample_at(position)` gives it.
    template <class Team, class SampleAt>
    PG_INLINE void replace(const Team& team, const ParticleChunk& chunk,
                           const SampleAt& sample_at) const {
        team.share(chunk.count, [&](int number) {
            SortedParticle& particle = sorted.particles[chunk.first + number];
            const auto [potential, x, y, z] = sample_at(position_of(particle));
            particle = {potential, x, y, z};
        });
    }

    PG_INLINE Slot tile_of(std::size_t block) const {
        return tiles.values != nullptr ? tiles.number_of[block] : no_slot;
    }

    PG_INLINE double width(int axis, int level) const {
        return this->clouds.tree.domain.widths[axis] / double(std::int64_t{1} << level);
    }

    // Returns at(i, j, k), the potential and the acceleration in a cell of a tile.
    PG_INLINE auto tile_cells(Slot number, int level) const {
        const Vector3 scale{0.5 / width(0, level), 0.5 / width(1, level), 0.5 / width(2, level)};
        return [tile = tiles[number], scale](int i, int j, int k) PG_INLINED {
            return Sample{tile(i, j, k), scale[0] * (tile(i - 1, j, k) - tile(i + 1, j, k)),
                          scale[1] * (tile(i, j - 1, k) - tile(i, j + 1, k)),
                          scale[2] * (tile(i, j, k - 1) - tile(i, j, k + 1))};
        };
    }
};

PG_INLINE void add_share(Sample& sample, double weight, const Sample& of_cell) {
    PG_UNROLL
    for (int value = 0; value < 4; ++value) sample[value] += weight * of_cell[value];
}

// An item is a chunk of sorted particles, as in the next pass.
template <class Real>
struct SamplePlainClouds : SampleSources<Real> {
    static constexpr int threads = 256;
    static constexpr int registers = 64;
    static constexpr int side = PlainCloud::side;
    using Shared = std::array<std::array<Pack<double, 2>, 2>, cubed(side)>;  // a Sample in halves
    using SampleClouds<Real>::clouds;

    template <class Team>
    PG_INLINE void run(const Team& team, Shared& cube, std::size_t item) const {
        const ParticleChunk chunk = this->sorted.chunk(CloudKind::plain, item);
        if (chunk.count == 0) return;
        const ParticleBlock block = this->sorted.blocks[chunk.block];
        const BlockTree::Node leaf = block.node();
        load(team, cube, chunk, block);
        team.sync();
        this->replace(team, chunk, [&](const Vector3& position) PG_INLINED {
            const int first = team.parity();
            const auto turned = [&](int index) PG_INLINED {
                const auto [a, b] = Pack<double, 2>(cube[index][first]).values;
                const auto [c, d] = Pack<double, 2>(cube[index][1 - first]).values;
                return Sample{a, b, c, d};
            };
            const auto [a, b, c, d] =
                PlainCloud(cloud_on(clouds, {leaf, position}, leaf.level))
                    .with_shares(clouds.deposit, [&](const auto& shares)
                                                     PG_INLINED { return shares.weigh(turned); });
            return first == 0 ? Sample{a, b, c, d} : Sample{c, d, a, b};
        });
    }

    template <class Team>
    PG_INLINE void load(const Team& team, Shared& cube, const ParticleChunk& chunk,
                        const ParticleBlock& block) const {
        const Slot tile = this->tile_of(chunk.block);
        team.around_block([&](int direction, const auto& each_cell) {
            if (tile != no_slot)
                return fill(cube, block, each_cell, this->tile_cells(tile, block.level));
            const Surroundings& around = *block.surroundings;
            if (around.has(direction))
                return fill(cube, block, each_cell,
                            this->values_in({block.level, around.beside[direction]}));
            fill(cube, block, each_cell, [&](int i, int j, int k) {
                const Address parent = around.coarse_address({i >> 1, j >> 1, k >> 1});
                const auto [x, y, z] = cell_of<block_side>(parent.cell);
                return this->values_in({block.level - 1, parent.slot})(x, y, z);
            });
        });
    }

    // With 0 in the cells that no plain cloud weighs.
    template <class EachCell, class ValuesAt>
    PG_INLINE void fill(Shared& cube, const ParticleBlock& block, const EachCell& each_cell,
                        const ValuesAt& values_at) const {
        const bool is_all_plain = ~block.plain.bits == 0;
        each_cell([&](const Cell& cell) PG_INLINED {
            const auto [i, j, k] = cell;
            const bool is_weighed =
                (is_all_plain || block.plain.has_all(OctantsAround::near(cell, 0))) &&
                (clouds.deposit != Deposit::ngp || blocks_to(i | j | k) == 0);
            const auto [a, b, c, d] = is_weighed ? values_at(i, j, k) : Sample{};
            cube[PlainCloud::index_of(i, j, k)] = {{{a, b}, {c, d}}};
        });
    }
};

template <class Real>
struct SampleOtherClouds : SampleSources<Real> {
    static constexpr int threads = 64;
    static constexpr int registers = 128;
    struct Shared {};
    using SampleClouds<Real>::clouds;

    template <class Team>
    PG_INLINE void run(const Team& team, Shared&, std::size_t item) const {
        this->replace(team, this->sorted.chunk(CloudKind::other, item),
                      [&](const Vector3& position) { return sample_at(clouds.locate(position)); });
    }

    PG_INLINE Sample sample_at(const Clouds::Location& at) const {
        if (at.leaf.level < this->coarsest) return this->none();
        PlacedCloud placed = place(clouds, at);
        if (!clouds.tree.owns(placed.home)) return this->none();
        extrapolate_at_walls(placed.cloud);
        const Slot tile = this->tile_of(clouds.tree.number_of(placed.home));
        Sample sample = tile != no_slot ? from_tile(tile, placed) : from_leaves(placed.cloud);
        undo_kinks(placed, sample);
        return sample;
    }

    // The value beyond continues the line through the last two cells.
    PG_INLINE void extrapolate_at_walls(Cloud& cloud) const {
        for_each_face([&](auto axis, auto side) {
            const std::int64_t last = clouds.tree.cells_along(axis, cloud.level) - 1;
            if (clouds.faces[face_number(axis, side)] != GravityFace::dirichlet || last == 0 ||
                cloud.holder[axis] != side * last)
                return;
            std::array<double, 3>& weights = cloud.weights[axis];
            weights[1] += 2 * weights[2 * side];
            weights[2 - 2 * side] -= weights[2 * side];
            weights[2 * side] = 0;
        });
    }

    PG_INLINE Sample from_leaves(const Cloud& cloud) const {
        typename SampleClouds<Real>::Sum sum{*this};
        clouds.for_each_cell(cloud, [&](CloudCell share) PG_INLINED {
            // The caller gives the level under a range no acceleration in its margins.
            if (share.node.level < this->coarsest &&
                clouds.tree.domain.in_margin(share.cell, share.node.level)) {
                share.cell = clouds.tree.domain.nearest_given(share.cell, share.node.level);
                share.node = clouds.tree.descend(share.node.level, block_of(share.cell));
            }
            sum.add(share);
        });
        return sum.sample;
    }

    // A tile has its own cells beyond a mirror, so nothing is folded.
    PG_INLINE Sample from_tile(Slot tile, const PlacedCloud& placed) const {
        const CloudWeights& weights = placed.cloud.weights;
        const auto values_at = this->tile_cells(tile, placed.cloud.level);
        const auto [x, y, z] = placed.in_home;
        Sample sample{};
        PG_UNROLL
        for (int direction = 0; direction < directions; ++direction) {
            const auto [i, j, k] = cell_of<3>(direction);
            const double weight = weights[0][i] * weights[1][j] * weights[2][k];
            if (weight != 0) add_share(sample, weight, values_at(x + i - 1, y + j - 1, z + k - 1));
        }
        return sample;
    }

    // The gas ends at an open face, where its pull has a kink that a cloud would round off.
    PG_INLINE void undo_kinks(const PlacedCloud& placed, Sample& sample) const {
        const Domain& domain = clouds.tree.domain;
        const Cloud& cloud = placed.cloud;
        for_each_face([&](auto axis, auto side) {
            const std::int64_t last = side == 0 ? domain.given_first(axis, cloud.level)
                                                : domain.given_end(axis, cloud.level) - 1;
            if (clouds.faces[face_number(axis, side)] != GravityFace::open ||
                cloud.holder[axis] != last)
                return;
            sample[1 + axis] += (1 - 2 * side) * cloud.weights[axis][2 * side] *
                                gas_source(placed) * this->width(axis, cloud.level) / 2;
        });
    }

    // In the cell of its home that is nearest to the particle.
    PG_INLINE double gas_source(const PlacedCloud& placed) const {
        const auto along = [&](int axis) {
            return std::clamp(placed.in_home[axis], 0, block_side - 1);
        };
        const Address cell{Slot(clouds.tree.number_of(placed.home)),
                           cell_index(along(0), along(1), along(2))};
        return this->state->source_rule(placed.home.level)(this->gas[cell.index()]);
    }
};

// An item is a particle of a batch that starts with the caller's `first`.
template <class Real>
struct ReturnSamples {
    static constexpr int parts = 1;
    SampleOutputs<Real> outputs;
    SortedParticles sorted;
    std::size_t first;

    PG_INLINE void operator()(std::size_t particle, int) const {
        const SortedParticle sample = sorted.of(particle);
        outputs.write(first + particle,
                      {sample.values[0], sample.values[1], sample.values[2], sample.values[3]});
    }
};

}  // namespace poisson_gravity::detail
