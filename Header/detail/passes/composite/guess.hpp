// The potential that the cycles start from. Zero would do, but beside a face that has a potential
// it leaves a residual that grows fourfold with each level, and takes cycles to remove.
#pragma once

#include "detail/atomics.hpp"
#include "detail/mesh/freshness.hpp"
#include "detail/passes/composite/brick.hpp"
#include "detail/passes/composite/tallies.hpp"
#include "detail/passes/composite/transforms.hpp"

namespace poisson_gravity::detail {

// The caller's potential of a level: a guess, or given for good. An item is a patch.
template <class Real>
struct LoadPotential {
    static constexpr int parts = patch_area;
    static constexpr int run = patch_side;
    const Real* callers;
    Tiling tiling;
    double* potential;
    FreshPatches fresh;  // not warm if the potential is given
    SolveState* state;

    PG_INLINE void operator()(std::size_t patch, int part) const {
        if (fresh.is_warm() && fresh.has(patch)) return;
        const std::size_t first = patch * patch_cells + part;
        const auto loaded =
            read<run>(callers + tiling.index(Address{Slot(patch), part}), tiling.offset(0, 0, 1));
        // No relative test would ever accept a guess that decays towards zero.
        const bool drops = fresh.is_warm() && state->all_zero;
        BrickValues<double> values;
        PG_UNROLL
        for (int i = 0; i < run; ++i)
            potential[first + i * parts] = values[i] = drops ? 0 : loaded[i];
        if (const double size = largest_of(values); !fresh.is_warm() && size < infinity)
            atomic_max_magnitude(state->largest_given, size);
    }
};

// The convolution that found the open faces has solved the root too. An item is a row of the root.
struct GuessFromConvolution {
    static constexpr int parts = patch_cells;
    LevelView root;
    ImageAxes axes;
    FftGrid grid;
    const double* values;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& row = root.rows[item];
        const Cell at = cell_of<patch_side>(part);
        const auto along = [&](int axis) {
            return axes[axis].offset() + row.place[axis] * patch_side + at[axis];
        };
        root.potential[Address{row.slot(), part}.index()] =
            values[grid.index(along(0), along(1), along(2))];
    }
};

// Blends the dirichlet faces by their inverse distances. An item is a row of the root.
template <class Real>
struct GuessFromFaces {
    static constexpr int parts = patch_cells;
    LevelView root;
    ImageAxes axes;
    RootFaces<const Real> given;  // null means 0

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& row = root.rows[item];
        const Cell at = cell_of<patch_side>(part);
        const auto along = [&](int axis) { return row.place[axis] * patch_side + at[axis]; };
        double sum = 0;
        double weights = 0;
        for_each_face([&](auto axis, auto side) {
            if ((side == 0 ? axes[axis].lower : axes[axis].upper) != GravityFace::dirichlet) return;
            const auto cells_between =
                double(side == 0 ? along(axis) : axes[axis].cells - 1 - along(axis));
            const double weight = 1 / (cells_between + 0.5);
            weights += weight;
            if (const Real* face = given[face_number(axis, side)])
                sum += weight * face[along(first_tangent(axis)) +
                                     axes[first_tangent(axis)].cells * along(second_tangent(axis))];
        });
        root.potential[Address{row.slot(), part}.index()] = sum / weights;
    }
};

}  // namespace poisson_gravity::detail
