// Sorts particles by their leaves' blocks, so that a team can sum and sample a block's clouds on
// chip. The order within a block is left to chance, and no result depends on it.
//
// A cloud is *plain* if none of the 3^3 cells around the particle is covered or lies beyond the
// domain's faces. Some may be lacking. Each block has a bin for its plain clouds, and one for the
// others.
#pragma once

#include "detail/pack.hpp"
#include "detail/passes/clouds.hpp"
#include "detail/passes/polish/tile_reader.hpp"

namespace poisson_gravity::detail {

// A bit for each of the 4^3 octants that make up a block or touch it.
struct OctantsAround {
    Word bits = 0;

    // Of those that hold a cell within `reach` of this one, which counts from the block's first.
    PG_INLINE static OctantsAround near(const Cell& cell, int reach) {
        Word found = 1;
        PG_UNROLL
        for (int axis = 0, step = 1; axis < 3; ++axis, step *= 4) {
            const auto place = [&](int by) {
                return (cell[axis] + by + octant_side) / octant_side;
            };
            found = found << step * place(-reach) | found << step * place(reach);
        }
        return {found};
    }

    PG_INLINE bool has_all(OctantsAround some) const { return (bits & some.bits) == some.bits; }
    PG_INLINE bool has_any(OctantsAround some) const { return (bits & some.bits) != 0; }
};

struct ParticleBlock {
    const Surroundings* surroundings;
    int level;
    OctantsAround plain;       // plain clouds lie within these
    OctantsAround under_rims;  // their children are rim blocks: see RimIndex

    PG_INLINE BlockTree::Node node() const { return {level, surroundings->slot()}; }
};

// An item is a block of the level, and a part is an octant around it.
struct FindPlainOctants {
    struct Value {
        OctantsAround plain, under_rims;

        PG_INLINE void merge(const Value& other) {
            plain.bits |= other.plain.bits;
            under_rims.bits |= other.under_rims.bits;
        }
    };

    LevelView level;
    Domain domain;
    RimMasses rims;
    ParticleBlock* blocks;

    PG_INLINE int parts(std::size_t) const { return cubed(4); }

    PG_INLINE Value operator()(std::size_t item, int part) const {
        const Surroundings& block = level.surroundings[item];
        const int number = level.shape.number;
        Cell first = cell_of<4>(part);
        const auto is_inside = [&](int axis, int from, int end, int on_level) {
            const std::int64_t corner = block.coord[axis] * block_side;
            return (domain.given_first(axis, number) <= corner + from &&
                    corner + end <= domain.given_end(axis, number)) ||
                   (domain.wraps[axis] && !domain.is_padded(axis, on_level));
        };
        bool may_lack = number > 0;  // a lacking cell's mass is spread over coarse ones nearby
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            first[axis] = (first[axis] - 1) * octant_side;
            if (!is_inside(axis, first[axis], first[axis] + octant_side, number)) return {};
            may_lack =
                may_lack && is_inside(axis, -octant_side, block_side + octant_side, number - 1);
        }
        const auto [i, j, k] = first;
        const Slot slot = block.beside[direction_to(first)];
        const int octant = octant_of_cell(index_within_block(i, j, k));
        if (slot == no_slot) return {{Word{may_lack} << part}, {}};
        if (level.child(slot, octant) != no_slot) return {};
        const bool is_under_rim = rims.sums != nullptr && level.children != nullptr &&
                                  rims.index.over({number, slot}, octant) != no_slot;
        return {{Word{1} << part}, {Word{is_under_rim} << part}};
    }

    PG_INLINE void finish(std::size_t item, const Value& value) const {
        const Surroundings& block = level.surroundings[item];
        blocks[level.shape.first + block.slot()] = {&block, level.shape.number, value.plain,
                                                    value.under_rims};
    }
};

// Its position in root cells, and its mass. Its Sample takes the place of both.
using SortedParticle = Pack<double, 4>;

PG_INLINE Vector3 position_of(const SortedParticle& particle) {
    return {particle.values[0], particle.values[1], particle.values[2]};
}
PG_INLINE double mass_of(const SortedParticle& particle) { return particle.values[3]; }

// Some of the particles of one bin.
struct ParticleChunk {
    static constexpr int most = 2048;
    std::size_t first;
    std::int32_t count;
    std::uint32_t block;  // among those of all levels
};

enum class CloudKind { plain, other };

// The bins are those of the plain clouds, those of the others, and one for particles whose leaves
// lie outside the range or on other ranks.
struct SortedParticles {
    static constexpr int bits_within_bin = 36;
    static_assert(max_hierarchy_particles <= Word{1} << bits_within_bin);

    struct Totals {
        Word particles;
        std::array<std::int32_t, 2> chunks;  // by CloudKind
    };

    std::array<ParticleChunk*, 2> chunks;  // by CloudKind
    Totals* totals;
    const ParticleBlock* blocks;
    std::uint32_t block_count;
    Word* bins;    // the count of each, and then where it starts
    Word* places;  // of the caller's particles: the bin, and the number within it
    SortedParticle* particles;

    PG_INLINE std::size_t bin_count() const { return 2 * std::size_t{block_count} + 1; }

    PG_INLINE static Word place_in(Word bin, Word number) {
        return bin << bits_within_bin | number;
    }
    PG_INLINE Word bin_at(std::size_t particle) const {
        return places[particle] >> bits_within_bin;
    }

    PG_INLINE SortedParticle& of(std::size_t particle) const {
        const Word bin = bin_at(particle);
        return particles[bins[bin] + (places[particle] - place_in(bin, 0))];
    }

    // It is empty beyond the last.
    PG_INLINE ParticleChunk chunk(CloudKind kind, std::size_t item) const {
        return item < std::size_t(totals->chunks[int(kind)]) ? chunks[int(kind)][item]
                                                             : ParticleChunk{};
    }
};

// A plain cloud, whose holder counts from its block's first cell.
struct PlainCloud {
    Cell holder;
    CloudWeights weights;

    // The side of the cube that holds all of a block's.
    static constexpr int side = block_side + 2;
    PG_INLINE static constexpr int index_of(int i, int j, int k) {
        return i + 1 + side * (j + 1 + side * (k + 1));
    }

    PG_INLINE explicit PlainCloud(const Cloud& cloud)
        : holder{within_block(cloud.holder[0]), within_block(cloud.holder[1]),
                 within_block(cloud.holder[2])},
          weights(cloud.weights) {}

    // The shares that a cloud so many cells wide may have.
    template <int Width>
    struct Shares {
        std::array<std::array<double, Width>, 3> along;
        int start;

        Shares() = default;
        PG_INLINE explicit Shares(const PlainCloud& cloud) {
            Cell first = cloud.holder;
            PG_UNROLL_ANYWHERE
            for (int axis = 0; axis < 3; ++axis) {
                const std::array<double, 3>& weights = cloud.weights[axis];
                const bool starts_below = Width == 3 || weights[0] != 0;
                first[axis] -= int(starts_below);
                PG_UNROLL_ANYWHERE
                for (int step = 0; step < Width; ++step)
                    along[axis][step] = starts_below ? weights[step] : weights[(step + 1) % 3];
            }
            start = index_of(first[0], first[1], first[2]);
        }

        // Calls visit(index, weight).
        template <class Visit>
        PG_INLINE void for_each(const Visit& visit) const {
            PG_UNROLL_ANYWHERE
            for (int row = 0; row < Width * Width; ++row) {
                const int j = row % Width, k = row / Width;
                PG_UNROLL_ANYWHERE
                for (int i = 0; i < Width; ++i)
                    visit(start + i + side * (j + side * k),
                          along[0][i] * along[1][j] * along[2][k]);
            }
        }

        // The weighted sum of sample_at(index), an axis at a time.
        template <int Axis = 2, class SampleAt>
        PG_INLINE Sample weigh(const SampleAt& sample_at, int offset = 0) const {
            Sample sum{};
            PG_UNROLL_ANYWHERE
            for (int step = 0; step < Width; ++step) {
                Sample part;
                if constexpr (Axis == 0) part = sample_at(start + offset + step);
                if constexpr (Axis > 0)
                    part = weigh<Axis - 1>(sample_at,
                                           offset + step * (Axis == 1 ? side : side * side));
                PG_UNROLL_ANYWHERE
                for (int value = 0; value < 4; ++value)
                    sum[value] = step == 0 ? along[Axis][0] * part[value]
                                           : sum[value] + along[Axis][step] * part[value];
            }
            return sum;
        }
    };

    // Returns use(shares).
    template <class Use>
    PG_INLINE auto with_shares(Deposit deposit, const Use& use) const {
        return deposit == Deposit::tsc ? use(Shares<3>(*this)) : use(Shares<2>(*this));
    }
};

// An item is a particle.
struct CountParticles {
    static constexpr int parts = 1;
    Clouds clouds;
    int coarsest;
    SortedParticles sorted;

    PG_INLINE void operator()(std::size_t particle, int) const {
        const Clouds::Location at = clouds.locate(particle);
        const Word bin =
            bin_of(at.leaf, [&] { return reached_from(clouds.holder(at, at.leaf.level)); });
        sorted.places[particle] = sorted.place_in(bin, atomic_take(sorted.bins[bin]));
    }

    PG_INLINE static OctantsAround reached_from(const Corner& holder) {
        const auto [x, y, z] = holder;
        return OctantsAround::near({within_block(x), within_block(y), within_block(z)}, 1);
    }

    // A bad particle has no holder, so reached() is called only for the others.
    template <class Reached>
    PG_INLINE Word bin_of(BlockTree::Node leaf, const Reached& reached) const {
        if (leaf.level < coarsest || !clouds.tree.owns(leaf)) return sorted.bin_count() - 1;
        const Word block = clouds.tree.number_of(leaf);
        return sorted.blocks[block].plain.has_all(reached()) ? block : block + sorted.block_count;
    }
};

// An item is a bin.
struct AllotBins {
    static constexpr int parts = 1;
    SortedParticles sorted;

    PG_INLINE void operator()(std::size_t bin, int) const {
        const Word count = sorted.bins[bin];
        if (count == 0) return;
        const Word first = sorted.bins[bin] = atomic_take(sorted.totals->particles, count);
        const int kind = int(bin < sorted.block_count ? CloudKind::plain : CloudKind::other);
        constexpr Word most = ParticleChunk::most;
        ParticleChunk* chunk = sorted.chunks[kind] + atomic_take(sorted.totals->chunks[kind],
                                                                 int((count + most - 1) / most));
        for (Word taken = 0; taken < count; taken += most)
            *chunk++ = {first + taken, int(std::min(count - taken, Word{most})),
                        std::uint32_t(bin)};
    }
};

// An item is a particle.
struct PlaceParticles {
    static constexpr int parts = 1;
    Clouds clouds;
    SortedParticles sorted;

    PG_INLINE void operator()(std::size_t particle, int) const {
        const auto [x, y, z] = clouds.position_of(particle);
        sorted.of(particle) = {x, y, z, clouds.particles.mass[particle]};
    }
};

}  // namespace poisson_gravity::detail
