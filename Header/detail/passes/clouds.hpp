// Particles on the mesh. A cloud deposits a particle's mass, and samples its potential and
// acceleration. For the patch method it has the cell width of the particle's leaf.
#pragma once

#include "detail/mesh/block_field.hpp"
#include "detail/numerics/faces.hpp"
#include "detail/passes/particles.hpp"

namespace poisson_gravity::detail {

// One of the cells that a cloud overlaps, or else the coarser leaf that holds it.
struct CloudCell {
    BlockTree::Node node;
    Corner cell;
    Corner wanted{};  // on the cloud's own level
    Cell step{};      // from the cell that holds the particle
    double weight = 0;
    std::array<bool, 3> mirrored{};  // the cloud has been folded back at a mirror
};

struct Cloud {
    int level;
    Corner holder;
    CloudWeights weights;
};

struct Clouds {
    Particles particles;
    Deposit deposit;
    GravityFaces faces;
    BlockTree tree;

    static constexpr int nowhere = -1;

    struct Location {
        BlockTree::Node leaf;            // its level is `nowhere` for a bad position
        std::array<double, 3> position;  // in root cells
    };

    PG_INLINE Location locate(std::size_t particle) const {
        Location at{{nowhere, no_slot}, {}};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            if (!position_in_domain(particle, axis, at.position[axis])) return at;
        at.leaf = tree.descend(tree.finest, block_of(holder(at, tree.finest)));
        return at;
    }

    PG_INLINE Corner holder(const Location& at, int level) const {
        const auto along = [&](int axis) {
            return std::min(std::int64_t(at.position[axis] * double(std::int64_t{1} << level)),
                            tree.domain.given_end(axis, level) - 1);
        };
        return {along(0), along(1), along(2)};
    }

    PG_INLINE Cloud cloud(const Location& at, int level) const {
        Cloud cloud{level, holder(at, level), {}};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            cloud.weights[axis] = cloud_weights(
                deposit, at.position[axis] * double(std::int64_t{1} << level), cloud.holder[axis]);
        return cloud;
    }

    // Calls visit(CloudCell) for each share. It wraps or folds at the solver's faces.
    template <class Visit>
    PG_INLINE void for_each_cell(const Cloud& cloud, const Visit& visit) const {
        BlockCoord coord{-1, -1, -1};
        BlockTree::Node node{};
        for (int direction = 0; direction < directions; ++direction) {
            const Cell step = cell_of<3>(direction);
            CloudCell share{};
            share.weight =
                cloud.weights[0][step[0]] * cloud.weights[1][step[1]] * cloud.weights[2][step[2]];
            if (share.weight == 0) continue;
            PG_UNROLL
            for (int axis = 0; axis < 3; ++axis) {
                const std::int64_t cell = cloud.holder[axis] + (share.step[axis] = step[axis] - 1);
                const Image<std::int64_t> image = image_along(axis, cell, cloud.level);
                share.mirrored[axis] =
                    image.cell != cell && image.sign == 1 && !tree.root_grid.wraps[axis];
                share.wanted[axis] = image.cell;
            }
            if (!same_coord(block_of(share.wanted), coord))
                node = tree.descend(cloud.level, coord = block_of(share.wanted));
            share.node = node;
            share.cell = coarsened(share.wanted, cloud.level - node.level);
            visit(share);
        }
    }

    PG_INLINE Image<std::int64_t> image_along(int axis, std::int64_t cell, int level) const {
        return image_of(cell, tree.cells_along(axis, level), faces[face_number(axis, 0)],
                        faces[face_number(axis, 1)]);
    }

    // In root cells, and the nearest one if it returns false. A position in single precision may
    // miss a face by its round-off.
    PG_INLINE bool position_in_domain(std::size_t particle, int axis, double& position) const {
        const auto cells = double(tree.domain.given_cells(axis));
        position = (particles.position[axis][particle] - tree.domain.origin[axis]) /
                   tree.domain.widths[axis];
        if (tree.root_grid.wraps[axis]) position -= cells * std::floor(position / cells);
        const bool inside = std::fabs(position - cells / 2) <= cells * (0.5 + 1e-6);
        position =
            std::fmin(std::fmax(position, 0.0), cells) + double(tree.domain.given_first(axis, 0));
        return inside;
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

// The potential, and the three components of the acceleration.
using Sample = std::array<double, 4>;

template <class Real>
struct SampleClouds {
    static constexpr std::array reach{Reach{Halo::outputs, Region::own, 1, 0},
                                      Reach{Halo::outputs, Region::coarse, 1, 1}};
    static constexpr int parts = 1;
    Clouds clouds;
    int coarsest;  // particles on coarser leaves get NaN, and so do those at home on another rank
    BlockField<Real> potential;
    BlockField<Real> acceleration;
    Real* particle_potential;  // it or the next may be null
    Real* particle_acceleration;

    PG_INLINE void operator()(std::size_t particle, int) const {
        const Clouds::Location at = clouds.locate(particle);
        if (at.leaf.level < coarsest || !clouds.tree.owns(at.leaf)) return skip(particle);
        Sample sample{};
        clouds.for_each_cell(clouds.cloud(at, at.leaf.level),
                             [&](const CloudCell& share) { add(sample, share); });
        write(particle, sample);
    }

    PG_INLINE void add(Sample& sample, const CloudCell& share) const {
        const auto value_of = [&](const BlockField<Real>& field, int component) {
            return field(Slot(clouds.tree.number_of(share.node)), component)(
                within_block(share.cell[0]), within_block(share.cell[1]),
                within_block(share.cell[2]));
        };
        sample[0] += share.weight * value_of(potential, 0);
        if (particle_acceleration == nullptr) return;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            sample[1 + axis] += (share.mirrored[axis] ? -share.weight : share.weight) *
                                value_of(acceleration, axis);
    }

    PG_INLINE void write(std::size_t particle, const Sample& sample) const {
        if (particle_potential != nullptr) particle_potential[particle] = Real(sample[0]);
        if (particle_acceleration == nullptr) return;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            particle_acceleration[3 * particle + axis] = Real(sample[1 + axis]);
    }

    PG_INLINE void skip(std::size_t particle) const {
        constexpr double none = std::numeric_limits<double>::quiet_NaN();
        write(particle, {none, none, none, none});
    }
};

}  // namespace poisson_gravity::detail
