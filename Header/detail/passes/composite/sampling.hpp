// A particle's potential and acceleration in the composite solve: from the tile of its home, or
// from the leaves if that has none.
#pragma once

#include "detail/passes/composite/placement.hpp"
#include "detail/passes/polish/polish.hpp"

namespace poisson_gravity::detail {

template <class Real>
struct SamplePlacedClouds : SampleClouds<Real> {
    static constexpr std::array reach{Reach{Halo::outputs, Region::own, 3, 0},
                                      Reach{Halo::outputs, Region::coarse, 2, 1}};
    using SampleClouds<Real>::clouds;
    KeptTiles tiles;
    const Real* gas;  // of all levels
    const SolveState* state;

    PG_INLINE void operator()(std::size_t particle, int) const {
        const Clouds::Location at = clouds.locate(particle);
        if (at.leaf.level < this->coarsest) return this->skip(particle);
        PlacedCloud placed = place(clouds, at);
        if (!clouds.tree.owns(placed.home)) return this->skip(particle);
        extrapolate_at_walls(placed.cloud);
        const Slot tile =
            tiles.values != nullptr ? tiles.number_of[clouds.tree.number_of(placed.home)] : no_slot;
        Sample sample =
            tile != no_slot ? from_tile(tiles[tile], placed) : from_leaves(placed.cloud);
        undo_kinks(placed, sample);
        this->write(particle, sample);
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
        Sample sample{};
        clouds.for_each_cell(cloud, [&](CloudCell share) {
            // The caller gives the level under a range no acceleration in its margins.
            if (share.node.level < this->coarsest &&
                clouds.tree.domain.in_margin(share.cell, share.node.level)) {
                share.cell = clouds.tree.domain.nearest_given(share.cell, share.node.level);
                share.node = clouds.tree.descend(share.node.level, block_of(share.cell));
            }
            this->add(sample, share);
        });
        return sample;
    }

    // A tile has its own cells beyond a mirror, so nothing is folded.
    PG_INLINE Sample from_tile(const CellView<double>& tile, const PlacedCloud& placed) const {
        const CloudWeights& weights = placed.cloud.weights;
        Sample sample{};
        for (int direction = 0; direction < directions; ++direction) {
            const Cell step = cell_of<3>(direction);
            const double weight = weights[0][step[0]] * weights[1][step[1]] * weights[2][step[2]];
            if (weight == 0) continue;
            const int i = placed.in_home[0] + step[0] - 1, j = placed.in_home[1] + step[1] - 1,
                      k = placed.in_home[2] + step[2] - 1;
            sample[0] += weight * tile(i, j, k);
            sample[1] += weight * (tile(i - 1, j, k) - tile(i + 1, j, k));
            sample[2] += weight * (tile(i, j - 1, k) - tile(i, j + 1, k));
            sample[3] += weight * (tile(i, j, k - 1) - tile(i, j, k + 1));
        }
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis)
            sample[1 + axis] /= 2 * width(axis, placed.cloud.level);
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
                                gas_source(placed) * width(axis, cloud.level) / 2;
        });
    }

    // In the cell of its home that is nearest to the particle.
    PG_INLINE double gas_source(const PlacedCloud& placed) const {
        const auto along = [&](int axis) {
            return std::clamp(placed.in_home[axis], 0, block_side - 1);
        };
        const Address cell{Slot(clouds.tree.number_of(placed.home)),
                           cell_index(along(0), along(1), along(2))};
        return state->source_rule(placed.home.level)(gas[cell.index()]);
    }

    PG_INLINE double width(int axis, int level) const {
        return clouds.tree.domain.widths[axis] / double(std::int64_t{1} << level);
    }
};

}  // namespace poisson_gravity::detail
