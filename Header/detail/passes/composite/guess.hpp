// The potential that the cycles start from. Zero would do, but beside a face that has a potential
// it leaves a residual that grows fourfold with each level, and takes cycles to remove.
#pragma once

#include "detail/atomics.hpp"
#include "detail/mesh/block_field.hpp"
#include "detail/mesh/freshness.hpp"
#include "detail/passes/composite/oct.hpp"
#include "detail/passes/composite/tallies.hpp"
#include "detail/passes/composite/transforms.hpp"

namespace poisson_gravity::detail {

// The caller's potential of a level: a guess, or given for good. An item is a block.
template <class Real>
struct LoadPotential {
    static constexpr int parts = block_area;
    BlockField<Real> callers;
    const double* detail;  // see KeepDetail; it may be null, and is NaN where none is kept
    double* potential;
    FreshBlocks fresh;  // not warm if the potential is given
    SolveState* state;
    const Corner* corners;  // null unless the margins of this domain keep their potential
    Domain domain;

    PG_INLINE void operator()(std::size_t block, int part) const {
        // A new block of the root has no coarser level to take a guess from.
        const bool is_new = fresh.is_warm() && fresh.has(block);
        if (is_new && fresh.level > 0) return;
        // No relative test would ever accept a guess that decays towards zero.
        const bool drops = is_new || (fresh.is_warm() && state->all_zero);
        const CellView<Real> cells = callers(Slot(block));
        const auto loaded =
            read<block_side>(&cells(part % block_side, part / block_side, 0), cells.z);
        OctValues<double> values{};
        PG_UNROLL
        for (int k = 0; k < block_side; ++k) {
            const std::size_t cell = block * block_cells + part + k * block_area;
            const Cell at{part % block_side, part / block_side, k};
            if (corners != nullptr && domain.in_margin(moved(corners[block], at), fresh.level))
                continue;
            const bool is_kept = detail != nullptr && std::isfinite(detail[cell]);
            potential[cell] = values[k] = drops     ? 0
                                          : is_kept ? loaded[k] + detail[cell]
                                                    : loaded[k];
        }
        if (const double size = largest_of(values); !fresh.is_warm() && size < infinity)
            atomic_max_magnitude(state->largest_given, size);
    }
};

// Measures the smooth part of a guess's residual. An item is a block.
struct SurveyGuess {
    struct Value {
        double total = 0;

        PG_INLINE void merge(const Value& other) { total += other.total; }
    };

    const float* residual;
    SolveState* state;

    PG_INLINE int parts(std::size_t) const { return block_area; }

    PG_INLINE Value operator()(std::size_t block, int part) const {
        return {sum_of(read<block_side>(residual + block * block_cells + part, block_area))};
    }

    PG_INLINE void finish(std::size_t, const Value& value) const {
        atomic_max_magnitude(state->smooth_residual, value.total / block_cells);
    }
};

// An item is a block of the root.
struct GuessFromConvolution {
    static constexpr int parts = block_area;
    LevelView root;
    ImageAxes axes;
    FftGrid grid;
    const double* values;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& block = root.surroundings[item];
        const int i = part % block_side, j = part / block_side;
        if (!block.in_domain({i, j, 0})) return;
        const auto along = [&](int axis, int cell) {
            return axes[axis].offset() + block.coord[axis] * block_side + cell;
        };
        const int planes = block.last_cell(2) + 1;
        const double* from = values + grid.index(along(0, i), along(1, j), along(2, 0));
        double* to = root.potential + Address{block.slot(), part}.index();
        std::array<double, block_side> column;
        PG_UNROLL
        for (int k = 0; k < block_side; ++k)
            column[k] = k < planes ? from[k * grid.plane_size()] : 0;
        PG_UNROLL
        for (int k = 0; k < block_side; ++k)
            if (k < planes) to[k * block_area] = column[k];
    }
};

// Blends the dirichlet faces by their inverse distances. An item is a block of the root.
template <class Real>
struct GuessFromFaces {
    static constexpr int parts = block_cells;
    LevelView root;
    ImageAxes axes;
    RootFaces<const Real> given;  // null means 0

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& block = root.surroundings[item];
        const Cell at = cell_of<block_side>(part);
        if (!block.in_domain(at)) return;
        const Corner cell = moved(corner_of(block.coord), at);
        double sum = 0;
        double weights = 0;
        for_each_face([&](auto axis, auto side) {
            if ((side == 0 ? axes[axis].lower : axes[axis].upper) != GravityFace::dirichlet) return;
            const auto cells_between =
                double(side == 0 ? cell[axis] : axes[axis].cells - 1 - cell[axis]);
            const double weight = 1 / (cells_between + 0.5);
            weights += weight;
            if (const Real* face = given[face_number(axis, side)])
                sum += weight * face[index_on_face(axes, axis, cell)];
        });
        root.potential[Address{block.slot(), part}.index()] = sum / weights;
    }
};

}  // namespace poisson_gravity::detail
