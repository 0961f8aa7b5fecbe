// Finds the few particles that dominate their surroundings, such as sinks and black holes. Clouds
// of two widths do not conserve momentum, so the next regrid keeps the edges of levels away from
// them.
#pragma once

#include "detail/passes/clouds.hpp"
#include "detail/passes/composite/oct.hpp"

namespace poisson_gravity::detail {

// Of one level and one class of mass.
struct HeavyBodies {
    static constexpr int most = 64;    // of all lists together; more than these are not few
    static constexpr int classes = 6;  // each a quarter as heavy as the one before
    std::int32_t count;
    std::array<Vector3, most> positions;  // in the caller's root cells
};

// The mass that a block would have at the mean density of its leaves. An item is a block.
struct WeighBlocks {
    struct Value {
        double density = 0;
        double cells = 0;

        PG_INLINE void merge(const Value& other) {
            density += other.density;
            cells += other.cells;
        }
    };

    LevelView level;
    const double* density;  // of the level, as is the next
    double* masses;

    PG_INLINE int parts(std::size_t) const { return octs_per_block; }

    PG_INLINE Value operator()(std::size_t item, int part) const {
        const Oct oct(level.surroundings[item], part);
        if (oct.covered() || !oct.block.in_domain(oct.first_cell())) return {};
        return {sum_of(oct.in_domain(load_oct(density + oct.index()))), 8};
    }

    PG_INLINE void finish(std::size_t item, const Value& value) const {
        masses[level.surroundings[item].slot()] = std::fabs(value.density) /
                                                  std::fmax(value.cells, 1) * block_cells *
                                                  level.shape.cell_volume();
    }
};

// An item is a particle.
struct FindHeavyBodies {
    static constexpr int parts = 1;
    // Of its block's mass. Two bodies of a block qualify even if one has five times the other's.
    static constexpr double least_share = 1.0 / 8;
    Clouds clouds;
    int coarsest;
    BlockTree whole;  // with the levels beyond a range, which list their own bodies
    const double* block_masses;
    const double* largest_mass;
    HeavyBodies* lists;

    PG_INLINE void operator()(std::size_t particle, int) const {
        const Clouds::Location at = clouds.locate(particle);
        if (at.leaf.level < coarsest || !clouds.tree.owns(at.leaf)) return;
        const double mass = std::fabs(clouds.particles.mass[particle]);
        if (!(mass > least_share * block_masses[clouds.tree.number_of(at.leaf)])) return;
        if (at.leaf.level < whole.finest && whole.covers(at.leaf, clouds.holder(at, at.leaf.level)))
            return;
        HeavyBodies* bodies = lists + at.leaf.level * HeavyBodies::classes;
        double lightest = *largest_mass / 4;
        for (int next = 1; next < HeavyBodies::classes && mass < lightest; ++next, lightest /= 4)
            ++bodies;
        const std::int32_t number = atomic_take(bodies->count);
        if (number < 0 || number >= HeavyBodies::most) return;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            bodies->positions[number][axis] =
                at.position[axis] - double(clouds.tree.domain.given_first(axis, 0));
    }
};

}  // namespace poisson_gravity::detail
