// Sends each particle to the ranks whose cells it adds mass to. Its home is the one that
// finds its potential and acceleration.
#pragma once

#include <climits>

#include "detail/mesh/signposts.hpp"
#include "detail/mesh/tile_shape.hpp"
#include "detail/passes/composite/placement.hpp"

namespace poisson_gravity::detail {

// An entry of a table of owners. A rank knows enough around most patches that it knows of to route
// a particle that lies there, but not around the outermost.
struct ParticleOwner {
    PG_INLINE static int entry(int rank, bool is_outermost) { return is_outermost ? ~rank : rank; }
    PG_INLINE static int rank_in(int entry) { return entry < 0 ? ~entry : entry; }
    PG_INLINE static bool is_outermost(int entry) { return entry < 0; }
};

struct Destinations {
    Clouds clouds;
    int coarsest;      // of the levels that are solved
    bool every_level;  // takes every particle, as in the patch method
    bool has_tiles;
    int self;     // the home of a particle that has no leaf
    int unknown;  // stands for the home of a far particle
    const int* owners;
    std::array<std::uint32_t, max_levels> first_owner;  // of each level
    bool forwards = false;  // then far particles follow the signposts, and the others stay
    Signposts signposts{};

    // Calls visit(rank, is_home) once for each. There are few, so they are found one at a time.
    template <class Visit>
    PG_INLINE void for_each(std::size_t particle, const Visit& visit) const {
        const Clouds::Location at = clouds.locate(particle);
        if (at.leaf.level == Clouds::nowhere) return visit(self, true);
        if (at.leaf.slot == no_slot || ParticleOwner::is_outermost(entry_of(at.leaf)))
            return visit(forwards ? signposts.rank_at(clouds.holder(at, signposts.level)) : unknown,
                         true);
        if (forwards) return visit(self, true);
        const PlacedCloud placed = every_level ? PlacedCloud{{}, at.leaf, {}} : place(clouds, at);
        const int home = owner_of(placed.home);
        visit(home, true);
        for (int done = -1, last = INT_MAX; done < last;) {
            int next = INT_MAX;
            last = -1;
            for_each_patch(particle, at, placed.cloud, [&](BlockTree::Node node) {
                const int rank = owner_of(node);
                if (rank == home || rank <= done) return;
                next = rank < next ? rank : next;
                last = rank > last ? rank : last;
            });
            if (last >= 0) visit(done = next, false);
        }
    }

    PG_INLINE int owner_of(BlockTree::Node node) const {
        return ParticleOwner::rank_in(entry_of(node));
    }
    PG_INLINE int entry_of(BlockTree::Node node) const {
        return owners[first_owner[node.level] + clouds.tree.tiling.patches(node.slot)];
    }

    template <class Visit>
    PG_INLINE void for_each_patch(std::size_t particle, const Clouds::Location& at,
                                  const Cloud& cloud, const Visit& visit) const {
        if (every_level) return for_each_patch_in_reach(particle, visit);
        if (at.leaf.level < coarsest - 1) return;
        visit(at.leaf);
        for_each_deposit(clouds, cloud,
                         [&](BlockTree::Node node, const Corner&, double) { visit(node); });
        if (!has_tiles) return;
        unsigned levels = 0;
        for_each_lacking_cell(clouds, at, coarsest, [&](const CloudCell& share) {
            levels |= 1U << (share.node.level + 1 - at.leaf.level);
        });
        for (int finer_by = 0; finer_by < 2; ++finer_by)
            if ((levels >> finer_by & 1) != 0) for_each_tile(at, at.leaf.level + finer_by, visit);
    }

    // The blocks whose tiles a cloud of their level may reach.
    template <class Visit>
    PG_INLINE void for_each_tile(const Clouds::Location& at, int level, const Visit& visit) const {
        constexpr int reach = TileShape(particle_tile).reach();
        const Corner holder = clouds.holder(at, level);
        std::array<std::array<std::int64_t, 2 * reach + 1>, 3> blocks{};
        Cell count{};
        for (int axis = 0; axis < 3; ++axis)
            for (int step = -reach; step <= reach; ++step) {
                const std::int64_t block =
                    blocks_to(clouds.image_along(axis, holder[axis] + step, level).cell);
                if (step == -reach || block != blocks[axis][count[axis] - 1])
                    blocks[axis][count[axis]++] = block;
            }
        for (int k = 0; k < count[2]; ++k)
            for (int j = 0; j < count[1]; ++j)
                for (int i = 0; i < count[0]; ++i)
                    if (const Slot slot =
                            clouds.tree.find(level, {blocks[0][i], blocks[1][j], blocks[2][k]});
                        slot != no_slot)
                        visit(BlockTree::Node{level, slot});
    }

    // A cloud reaches one cell, and round-off may move a particle to the next.
    template <class Visit>
    PG_INLINE void for_each_patch_in_reach(std::size_t particle, const Visit& visit) const {
        const BlockTree& tree = clouds.tree;
        bool found = true;
        for (int level = coarsest; level <= tree.finest && found; ++level) {
            const int reach = 2 + (level > 0 ? density_ghost : 0);
            BlockCoord first{}, last{};
            PG_UNROLL
            for (int axis = 0; axis < 3; ++axis) {
                double position = 0;
                clouds.position_in_domain(particle, axis, position);
                const auto cell = std::int64_t(std::ldexp(position, level));
                first[axis] = blocks_to(cell - reach);
                last[axis] = blocks_to(cell + reach);
            }
            found = false;
            for (BlockCoord at = first; at[2] <= last[2]; ++at[2])
                for (at[1] = first[1]; at[1] <= last[1]; ++at[1])
                    for (at[0] = first[0]; at[0] <= last[0]; ++at[0]) {
                        const Slot slot = tree.find(level, at);
                        if (slot != no_slot) visit(BlockTree::Node{level, slot});
                        found |= slot != no_slot;
                    }
        }
    }
};

// As it travels: its mass, its position, and its entry of ParticleNumbers.
using ParticleRecord = std::array<double, 5>;

// An item is a particle that the rank has before a hop.
struct RouteParticles {
    static constexpr int parts = 1;
    Destinations destinations;
    ParticleNumbers numbers;
    std::int32_t* next;       // for each rank, and for those whose home is unknown
    ParticleRecord* records;  // null while it only counts
    std::int32_t* home_record;

    PG_INLINE void operator()(std::size_t particle, int) const {
        const Particles& own = destinations.clouds.particles;
        destinations.for_each(particle, [&](int rank, bool is_home) {
            const std::int32_t record = atomic_take(next[rank]);
            if (records == nullptr) return;
            records[record] = {own.mass[particle], own.position[0][particle],
                               own.position[1][particle], own.position[2][particle],
                               numbers[particle]};
            if (is_home) home_record[particle] = record;
        });
    }
};

// From records to an array for each of their values.
struct SpreadRecords {
    static constexpr int parts = std::tuple_size_v<ParticleRecord>;
    const ParticleRecord* records;
    std::size_t count;
    double* columns;

    PG_INLINE void operator()(std::size_t record, int column) const {
        columns[column * count + record] = records[record][column];
    }
};

// An item is a particle that the rank has before a hop.
template <class Real>
struct TakeSamples {
    static constexpr int parts = 1;
    const Real* of_records;
    const std::int32_t* home_record;
    int components;
    Real* of_particles;

    PG_INLINE void operator()(std::size_t particle, int) const {
        for (int component = 0; component < components; ++component)
            of_particles[particle * components + component] =
                of_records[std::size_t(home_record[particle]) * components + component];
    }
};

}  // namespace poisson_gravity::detail
