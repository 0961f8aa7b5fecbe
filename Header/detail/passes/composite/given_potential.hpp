// The cells that the solver has added under a range are its boundary too. A gather gives them
// parabolas within one box, which are lopsided at its faces. Here they get parabolas across boxes,
// level by level from the coarsest box's. NaN marks a cell that no given box determines.
#pragma once

#include <limits>

#include "detail/mesh/block_field.hpp"
#include "detail/mesh/level_view.hpp"
#include "detail/mesh/reach.hpp"

namespace poisson_gravity::detail {

inline constexpr int byte_of_nan = 0xff;

// On a level coarser than the one under the range. An item is an overlap, counted from `first`.
template <class Real>
struct LoadBoxCells {
    static constexpr int parts = block_cells;
    BlockField<Real> gathered;  // by the map's numbers
    BoxMap map;
    std::size_t first;
    LevelView level;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Overlap overlap = map[first + item];
        const Cell at = cell_of<block_side>(part);
        if (overlap.finer_by > 0 || !overlap.holds(at)) return;
        level.potential[Address{Slot(overlap.block - level.shape.first), part}.index()] =
            gathered(Slot(overlap.block))(at[0], at[1], at[2]);
    }
};

// An item is a block of the level.
struct RefineAddedCells {
    static constexpr int parts = block_cells;
    static constexpr int radius = 2;
    static constexpr std::array reach{Reach{Halo::under, Region::coarse, radius, 1}};
    LevelStack stack;
    Domain domain;
    BoxMap map;
    const double* detail;  // see KeepDetail; it may be null. A cell that has one is left alone.

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& block = stack.level.surroundings[item];
        const std::size_t cell = Address{block.slot(), part}.index();
        const Cell at = cell_of<block_side>(part);
        if ((detail != nullptr && std::isfinite(detail[cell])) || !is_added(block, at)) return;
        const double refined = along<2>(block, at, {at[0] / 2, at[1] / 2, at[2] / 2});
        if (!std::isnan(refined)) stack.level.potential[cell] = refined;
    }

    PG_INLINE bool is_added(const Surroundings& block, const Cell& at) const {
        const std::size_t number = stack.level.shape.first + block.slot();
        for (std::size_t next = map.first_of(number); next < map.first_of(number + 1); ++next)
            if (map.overlaps[next].holds(at)) return map.overlaps[next].finer_by > 0;
        return false;
    }

    // Interpolates along this axis and those before it.
    template <int Axis>
    PG_INLINE double along(const Surroundings& block, const Cell& fine, Cell coarse) const {
        const int parent = coarse[Axis];
        std::array<double, 2 * radius + 1> line{};
        const auto value = [&](int step) -> double& { return line[radius + step]; };
        const auto knows = [&](int step) { return !std::isnan(value(step)); };
        // The parent, its neighbours, and the next cell beyond one of them if the other is unknown.
        int middle = 0;
        PG_NO_UNROLL
        for (int turn = 0; turn < 3 || (turn == 3 && middle != 0); ++turn) {
            const int step = turn < 3 ? turn - 1 : 2 * middle;
            if (!find(block, Axis, parent + step, coarse[Axis]))
                value(step) = std::numeric_limits<double>::quiet_NaN();
            else if constexpr (Axis > 0)
                value(step) = along<Axis - 1>(block, fine, coarse);
            else
                value(step) = stack.coarser.potential[block.coarse_index(coarse)];
            middle = int(knows(1)) - int(knows(-1));
        }
        const double t = fine[Axis] % 2 == 0 ? -0.25 : 0.25;
        if (!knows(-1) && !knows(1)) return value(0);
        if (middle != 0 && !knows(2 * middle))
            return value(0) + t * middle * (value(middle) - value(0));
        return on_parabola(parabola_weights(t - middle),
                           [&](int point) { return value(middle + point - 1); });
    }

    // The coarse cell itself, or its image in a mirror. Beyond a wall there is none.
    PG_INLINE bool find(const Surroundings& block, int axis, int cell, int& found) const {
        const std::int64_t cells = domain.cells_along(axis, stack.coarser.shape.number);
        const std::int64_t before = block.coord[axis] * octant_side, at = before + cell;
        found = cell;
        if (domain.wraps[axis] || (0 <= at && at < cells)) return true;
        const std::int64_t image = (at < 0 ? 0 : 2 * cells) - 1 - at;
        found = int(image - before);
        return stack.faces[face_number(axis, int(at > 0))] == GravityFace::mirror && 0 <= image &&
               image < cells;
    }
};

}  // namespace poisson_gravity::detail
