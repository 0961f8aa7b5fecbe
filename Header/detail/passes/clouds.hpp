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

    // In root cells; x is NaN for a bad one.
    PG_INLINE Vector3 position_of(std::size_t particle) const {
        Vector3 position{};
        bool good = true;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            good &= position_in_domain(particle, axis, position[axis]);
        if (!good) position[0] = std::numeric_limits<double>::quiet_NaN();
        return position;
    }

    PG_INLINE Location locate(std::size_t particle) const { return locate(position_of(particle)); }

    PG_INLINE Location locate(const Vector3& position) const {
        Location at{{nowhere, no_slot}, position};
        if (!std::isnan(position[0]))
            at.leaf = tree.descend(tree.finest, block_of(holder(at, tree.finest)));
        return at;
    }

    PG_INLINE std::int64_t holder_along(int axis, double position, int level) const {
        return std::min(std::int64_t(position * double(std::int64_t{1} << level)),
                        tree.domain.given_end(axis, level) - 1);
    }
    PG_INLINE Corner holder(const Location& at, int level) const {
        const auto along = [&](int axis) { return holder_along(axis, at.position[axis], level); };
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
        std::array<Corner, 3> cells;  // along each axis
        std::array<std::array<bool, 3>, 3> mirrored;
        PG_UNROLL
        for (int share = 0; share < 9; ++share) {
            const int axis = share / 3, step = share % 3;
            const std::int64_t cell = cloud.holder[axis] + step - 1;
            const Image<std::int64_t> image = image_along(axis, cell, cloud.level);
            cells[axis][step] = image.cell;
            mirrored[axis][step] =
                image.cell != cell && image.sign == 1 && !tree.root_grid.wraps[axis];
        }
        // It walks the tree once for each block. The loops are then the same for all clouds, which
        // keeps a GPU's threads in step.
        std::array<Cell, 3> block_number;  // along each axis, of those that the cloud overlaps
        std::array<BlockCoord, 3> blocks;
        Cell counts{};
        PG_UNROLL
        for (int share = 0; share < 9; ++share) {
            const int axis = share / 3, step = share % 3;
            const std::int64_t block = blocks_to(cells[axis][step]);
            int& count = counts[axis];
            if (cloud.weights[axis][step] != 0 && (count == 0 || blocks[axis][count - 1] != block))
                blocks[axis][count++] = block;
            block_number[axis][step] = count - 1;
        }
        std::array<BlockTree::Node, directions> nodes;
        for (int k = 0; k < counts[2]; ++k)
            for (int j = 0; j < counts[1]; ++j) {
                PG_NO_UNROLL
                for (int i = 0; i < counts[0]; ++i)
                    nodes[i + 3 * (j + 3 * k)] =
                        tree.descend(cloud.level, {blocks[0][i], blocks[1][j], blocks[2][k]});
            }
        PG_NO_UNROLL
        for (int row = 0; row < 9; ++row) {
            const int j = row % 3, k = row / 3;
            PG_NO_UNROLL
            for (int i = 0; i < 3; ++i) {
                const double weight =
                    cloud.weights[0][i] * cloud.weights[1][j] * cloud.weights[2][k];
                if (weight == 0) continue;
                const BlockTree::Node node =
                    nodes[block_number[0][i] + 3 * (block_number[1][j] + 3 * block_number[2][k])];
                const Corner wanted{cells[0][i], cells[1][j], cells[2][k]};
                visit(CloudCell{node,
                                coarsened(wanted, cloud.level - node.level),
                                wanted,
                                {i - 1, j - 1, k - 1},
                                weight,
                                {mirrored[0][i], mirrored[1][j], mirrored[2][k]}});
            }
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
        if (tree.root_grid.wraps[axis]) position = wrapped_position(position, cells);
        const bool inside = std::fabs(position - cells / 2) <= cells * (0.5 + 1e-6);
        position = (position > 0 ? std::min(position, cells) : 0) +
                   double(tree.domain.given_first(axis, 0));
        return inside;
    }

    PG_INLINE static Corner coarsened(const Corner& cell, int times) {
        return {cell[0] >> times, cell[1] >> times, cell[2] >> times};
    }
};

// How many of all ranks' particles there are from each one on.
struct ParticleNumbers {
    const double* from_end;  // null if they follow one another
    std::size_t of_first = 0;

    PG_INLINE double operator[](std::size_t particle) const {
        return from_end != nullptr ? from_end[particle] : double(of_first - particle);
    }
};

// A particle is bad if it is not finite, or lies beyond a face that is not periodic.
struct SurveyParticles {
    static constexpr int parts = 1;
    Clouds clouds;
    ParticleNumbers numbers;
    ParticleSurvey* survey;

    PG_INLINE void operator()(std::size_t particle, int) const {
        const double mass = clouds.particles.mass[particle];
        const bool good = std::isfinite(mass) && !std::isnan(clouds.position_of(particle)[0]);
        atomic_max_magnitude(survey->largest_mass,
                             good ? mass : std::numeric_limits<double>::quiet_NaN());
        if (!good) atomic_max_magnitude(survey->from_first_bad, numbers[particle]);
    }
};

// The potential, and the three components of the acceleration.
using Sample = std::array<double, 4>;

template <class Real>
struct SampleOutputs {
    Real* potential;  // either may be null
    Real* acceleration;

    PG_INLINE void write(std::size_t particle, const Sample& sample) const {
        if (potential != nullptr) potential[particle] = Real(sample[0]);
        if (acceleration == nullptr) return;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            acceleration[3 * particle + axis] = Real(sample[1 + axis]);
    }
};

template <class Real>
struct SampleClouds {
    static constexpr std::array reach{Reach{Halo::outputs, Region::own, 1, 0},
                                      Reach{Halo::outputs, Region::coarse, 1, 1}};
    static constexpr int parts = 1;
    Clouds clouds;
    int coarsest;  // particles on coarser leaves get NaN, and so do those at home on another rank
    BlockField<Real> potential;
    BlockField<Real> acceleration;
    SampleOutputs<Real> outputs;

    PG_INLINE void operator()(std::size_t particle, int) const {
        const Clouds::Location at = clouds.locate(particle);
        if (at.leaf.level < coarsest || !clouds.tree.owns(at.leaf))
            return outputs.write(particle, none());
        Sum sum{*this};
        clouds.for_each_cell(clouds.cloud(at, at.leaf.level),
                             [&](const CloudCell& share) { sum.add(share); });
        outputs.write(particle, sum.sample);
    }

    // The results in one block. A cell counts from the first of any block.
    struct BlockValues {
        CellView<Real> potential;
        StridedField<Real> pull;  // absent unless it is wanted

        PG_INLINE Sample operator()(int x, int y, int z) const {
            const int i = within_block(x), j = within_block(y), k = within_block(z);
            if (!pull) return {potential(i, j, k)};
            const Real* first = &pull.cube(0)(i, j, k);
            const std::ptrdiff_t next = pull.strides.component;
            return {potential(i, j, k), first[0], first[next], first[2 * next]};
        }
    };

    PG_INLINE BlockValues values_in(BlockTree::Node node) const {
        const auto block = Slot(clouds.tree.number_of(node));
        return {potential(block),
                outputs.acceleration != nullptr ? acceleration.of(block) : StridedField<Real>{}};
    }

    // Most shares lie in the block of the one before.
    struct Sum {
        const SampleClouds& pass;
        Sample sample{};
        BlockTree::Node node{Clouds::nowhere, no_slot};
        BlockValues in_node{};

        PG_INLINE void add(const CloudCell& share) {
            // As one comparison of both halves, it would wait for their two stores.
            if (((share.node.level ^ node.level) | (share.node.slot ^ node.slot)) != 0)
                in_node = pass.values_in(node = share.node);
            const auto [x, y, z] = share.cell;
            const Sample values = in_node(int(x), int(y), int(z));
            sample[0] += share.weight * values[0];
            PG_UNROLL_ANYWHERE
            for (int axis = 0; axis < 3; ++axis)
                sample[1 + axis] +=
                    (share.mirrored[axis] ? -share.weight : share.weight) * values[1 + axis];
        }
    };

    PG_INLINE static Sample none() {
        constexpr double nan = std::numeric_limits<double>::quiet_NaN();
        return {nan, nan, nan, nan};
    }
};

}  // namespace poisson_gravity::detail
