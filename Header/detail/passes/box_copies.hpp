// Between the caller's boxes and the solver's blocks. An item is an overlap, counted from `first`,
// and a part is one of its columns along z.
#pragma once

#include "detail/mesh/block_field.hpp"
#include "detail/numerics/faces.hpp"

namespace poisson_gravity::detail {

// How an added cell takes its value from the coarser box that it lies in.
enum class Refinement {
    constant,  // conserves the mass
    parabola,  // through cells of that box alone, so that it needs no neighbour
};

// The most cells by which a parabola reaches beyond the one that it refines.
inline constexpr int parabola_reach = 2;

PG_INLINE Parabola parabola_in_box(const Overlap& overlap, int axis, int cell) {
    return parabola_at(overlap.in_box[axis] + cell, overlap.finer_by, overlap.box_size[axis],
                       GravityFace::open, GravityFace::open);
}

template <class Real, Refinement Rule>
struct GatherBoxes {
    static constexpr int parts = block_area;
    BoxMap map;
    std::size_t first;
    BoxField<Real> from;
    BlockField<Real> to;
    int least_finer_by = 0;  // other overlaps are left out
    int most_finer_by = max_levels;
    // Of a parabola: boxes that are at least so much coarser are blended with `earlier`.
    int blends_from = max_levels;
    BoxField<Real> earlier{};
    Real weight = 0;

    using Column = std::array<Real, block_side>;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Overlap overlap = map[first + item];
        const int i = part % block_side, j = part / block_side;
        if (i >= overlap.size[0] || j >= overlap.size[1]) return;
        if (!takes(overlap)) return;
        for (int component = 0; component < to.components; ++component) {
            Column column = column_of(from(overlap.box, component), overlap, i, j);
            if (Rule == Refinement::parabola && overlap.finer_by >= blends_from) {
                const Column other = column_of(earlier(overlap.box, component), overlap, i, j);
                PG_UNROLL
                for (int k = 0; k < block_side; ++k) column[k] += weight * (other[k] - column[k]);
            }
            const CellView<Real> block = to(Slot(overlap.block), component);
            const auto [x, y, z] = overlap.in_block;
            PG_UNROLL
            for (int k = 0; k < block_side; ++k)
                if (k < overlap.size[2]) block(x + i, y + j, z + k) = column[k];
        }
    }

    PG_INLINE bool takes(const Overlap& overlap) const {
        return least_finer_by <= overlap.finer_by && overlap.finer_by <= most_finer_by &&
               !to.stays(Slot(overlap.block));
    }

    PG_INLINE Column column_of(const CellView<Real>& box, const Overlap& overlap, int i,
                               int j) const {
        Column column{};
        if (Rule == Refinement::parabola && overlap.finer_by > 0) {
            const Parabola x = parabola_in_box(overlap, 0, i), y = parabola_in_box(overlap, 1, j);
            for (int k = 0; k < overlap.size[2]; ++k)
                column[k] = Real(interpolated(x, y, parabola_in_box(overlap, 2, k), box));
            return column;
        }
        const auto along = [&](int axis, int cell) {
            return int((overlap.in_box[axis] + cell) >> overlap.finer_by);
        };
        PG_UNROLL
        for (int k = 0; k < block_side; ++k)
            if (k < overlap.size[2]) column[k] = box(along(0, i), along(1, j), along(2, k));
        return column;
    }
};

// A box takes the cells of its own level. Under added ones, those hold their means.
template <class Real>
struct ScatterBoxes {
    static constexpr int parts = block_area;
    BoxMap map;
    std::size_t first;
    BlockField<Real> from;
    BoxField<Real> to;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Overlap overlap = map[first + item];
        const int i = part % block_side, j = part / block_side;
        if (i >= overlap.size[0] || j >= overlap.size[1] || overlap.finer_by > 0) return;
        if (from.stays(Slot(overlap.block))) return;
        const Cell at = overlap.first_in_box();
        for (int component = 0; component < from.components; ++component) {
            const CellView<Real> block = from(Slot(overlap.block), component);
            const CellView<Real> box = to(overlap.box, component);
            const auto [x, y, z] = overlap.in_block;
            std::array<Real, block_side> column{};
            PG_UNROLL
            for (int k = 0; k < block_side; ++k)
                if (k < overlap.size[2]) column[k] = block(x + i, y + j, z + k);
            PG_UNROLL
            for (int k = 0; k < block_side; ++k)
                if (k < overlap.size[2]) box(at[0] + i, at[1] + j, at[2] + k) = column[k];
        }
    }
};

// The cells of a box that the rank of a block needs, or fills.
struct BoxRegion {
    std::uint32_t box;
    Cell first;
    Cell size;
    std::size_t values_before;  // in the messages

    bool operator==(const BoxRegion&) const = default;
};

// An item is a region, whose values the parts take in turn.
template <class Real>
struct CopyRegions {
    static constexpr int parts = 32;
    const BoxRegion* regions;
    BoxField<Real> field;
    int components;
    Real* messages;
    bool to_message;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const auto [box, first, size, values_before] = regions[item];
        const int cells = size[0] * size[1] * size[2];
        for (int index = part; index < components * cells; index += parts) {
            const int line = index % cells / size[0];
            Real& in_box = field(box, index / cells)(
                first[0] + index % size[0], first[1] + line % size[1], first[2] + line / size[1]);
            Real& sent = messages[values_before + index];
            to_message ? sent = in_box : in_box = sent;
        }
    }
};

}  // namespace poisson_gravity::detail
