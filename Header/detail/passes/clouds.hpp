// Particles on the leaves. A particle's cloud has the cell width of the leaf that holds it, and
// the same cloud deposits its mass and samples its potential and acceleration.
#pragma once

#include "detail/mesh/block_field.hpp"
#include "detail/numerics/faces.hpp"
#include "detail/passes/particles.hpp"

namespace poisson_gravity::detail {

// One of the cells that a cloud overlaps. It is a leaf, or its eight children are.
struct CloudCell {
    BlockTree::Node node;
    Corner cell;
    double weight;
    std::array<bool, 3> mirrored;  // the cloud has been folded back at a mirror
};

struct Clouds {
    Particles particles;
    Deposit deposit;
    GravityFaces faces;
    BlockTree tree;

    static constexpr int nowhere = -1;

    struct Location {
        BlockTree::Node leaf;            // its level is `nowhere` for a bad position
        Corner cell;                     // on that level
        std::array<double, 3> position;  // in root cells
    };

    PG_INLINE Location locate(std::size_t particle) const {
        std::array<double, 3> position{};
        Corner finest_cell{};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            if (!position_in_domain(particle, axis, position[axis]))
                return {{nowhere, no_slot}, {}, {}};
            finest_cell[axis] = std::min(std::int64_t(std::ldexp(position[axis], tree.finest)),
                                         tree.cells_along(axis, tree.finest) - 1);
        }
        const CloudCell leaf = find(finest_cell, tree.finest);
        return {leaf.node, leaf.cell, position};
    }

    // Calls visit(CloudCell) for each share of a particle whose leaf is on level `coarsest` or a
    // finer one.
    template <class Visit>
    PG_INLINE void for_each_cell(const Location& at, int coarsest, const Visit& visit) const {
        const int level = at.leaf.level;
        if (level == nowhere || level < coarsest) return;
        CloudWeights weights{};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            weights[axis] =
                cloud_weights(deposit, std::ldexp(at.position[axis], level), at.cell[axis]);

        for (int direction = 0; direction < directions; ++direction) {
            const Cell step = cell_of<3>(direction);
            const double weight = weights[0][step[0]] * weights[1][step[1]] * weights[2][step[2]];
            if (weight != 0) visit(share_at(neighbour_of(at.cell, direction), level, weight));
        }
    }

    // The block that holds a share's leaf, or its eight.
    PG_INLINE BlockTree::Node leaves_of(const CloudCell& share) const {
        const Slot child = tree.child_over(share.node, share.cell);
        return child == no_slot ? share.node : BlockTree::Node{share.node.level + 1, child};
    }

    // In root cells, and the nearest one if it returns false. A position in single precision may
    // miss a face by its round-off.
    PG_INLINE bool position_in_domain(std::size_t particle, int axis, double& position) const {
        const auto cells = double(tree.cells_along(axis, 0));
        position = (particles.position[axis][particle] - tree.domain.origin[axis]) /
                   tree.domain.widths[axis];
        if (tree.root_grid.wraps[axis]) position -= cells * std::floor(position / cells);
        const bool inside = std::fabs(position - cells / 2) <= cells * (0.5 + 1e-6);
        position = std::fmin(std::fmax(position, 0.0), cells);
        return inside;
    }

    PG_INLINE CloudCell share_at(Corner cell, int level, double weight) const {
        std::array<bool, 3> mirrored{};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const Image<std::int64_t> image =
                image_of(cell[axis], tree.cells_along(axis, level), faces[face_number(axis, 0)],
                         faces[face_number(axis, 1)]);
            mirrored[axis] =
                image.cell != cell[axis] && image.sign == 1 && !tree.root_grid.wraps[axis];
            cell[axis] = image.cell;
        }
        CloudCell share = find(cell, level);
        share.weight = weight;
        share.mirrored = mirrored;
        return share;
    }

    // A cell of this level, or else the leaf that holds it.
    PG_INLINE CloudCell find(const Corner& cell, int level) const {
        const BlockTree::Node node = tree.descend(level, block_of(cell));
        return {node, coarsened(cell, level - node.level), 0, {}};
    }

    PG_INLINE static Corner coarsened(const Corner& cell, int times) {
        return {cell[0] >> times, cell[1] >> times, cell[2] >> times};
    }
};

// A particle is bad if it is not finite, or lies beyond a face that is not periodic.
struct SurveyParticles {
    static constexpr int parts = 1;
    Clouds clouds;
    const double* from_end;  // see ParticleLoad
    ParticleSurvey* survey;

    PG_INLINE void operator()(std::size_t particle, int) const {
        const double mass = clouds.particles.mass[particle];
        bool good = std::isfinite(mass);
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            double position = 0;
            good &= clouds.position_in_domain(particle, axis, position);
        }
        atomic_max_magnitude(survey->largest_mass,
                             good ? mass : std::numeric_limits<double>::quiet_NaN());
        if (good) return;
        atomic_max_magnitude(
            survey->from_first_bad,
            from_end != nullptr ? from_end[particle] : double(clouds.particles.count - particle));
    }
};

template <class Real>
struct SampleClouds {
    static constexpr std::array reach{Reach{Halo::outputs, Region::own, 1, 0},
                                      Reach{Halo::outputs, Region::coarse, 1, 1}};
    static constexpr int parts = 1;
    Clouds clouds;
    int coarsest;  // particles on coarser leaves get NaN, and so do those on another rank's
    BlockField<Real> potential;
    BlockField<Real> acceleration;
    Real* particle_potential;  // it or the next may be null
    Real* particle_acceleration;

    PG_INLINE void operator()(std::size_t particle, int) const {
        double phi = 0;
        std::array<double, 3> pull{};
        const Clouds::Location home = clouds.locate(particle);
        const bool found = home.leaf.level >= coarsest && clouds.tree.owns(home.leaf);
        const auto add = [&](const CloudCell& share) {
            const auto value_of = [&](const BlockField<Real>& field, int component) {
                return field(Slot(clouds.tree.number_of(share.node)), component)(
                    within_block(share.cell[0]), within_block(share.cell[1]),
                    within_block(share.cell[2]));
            };
            phi += share.weight * value_of(potential, 0);
            if (particle_acceleration == nullptr) return;
            PG_UNROLL
            for (int axis = 0; axis < 3; ++axis)
                pull[axis] += (share.mirrored[axis] ? -share.weight : share.weight) *
                              value_of(acceleration, axis);
        };
        if (found) clouds.for_each_cell(home, coarsest, add);
        const auto result = [&](double value) {
            return found ? Real(value) : std::numeric_limits<Real>::quiet_NaN();
        };
        if (particle_potential != nullptr) particle_potential[particle] = result(phi);
        if (particle_acceleration == nullptr) return;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            particle_acceleration[3 * particle + axis] = result(pull[axis]);
    }
};

}  // namespace poisson_gravity::detail
