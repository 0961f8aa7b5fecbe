// The equation's own derivative through each face, for callers that difference or reflux with it.
#pragma once

#include "detail/mesh/face_gradients.hpp"
#include "detail/passes/composite/derivatives.hpp"

namespace poisson_gravity::detail {

// An item is a block of the level. Finer levels come first, and leave their means in the faces of
// covered cells. If the stack has no children, each face gets the level's own difference instead.
template <class Real>
struct FindFaceGradients {
    static constexpr int parts = octs_per_block;
    static constexpr std::array reach{Reach{Halo::octants, Region::coarse, 0, 1}};
    LevelStack stack;
    FaceGradients<Real> own;
    FaceGradients<Real> coarser;  // absent unless that level takes the means

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Oct oct(stack.level.surroundings[item], part);
        if (!oct.block.in_domain(oct.first_cell())) return;
        if (stack.level.children == nullptr || !oct.covered()) return differentiate(oct);
        for_each_face([&](auto axis, auto side) {
            if (!coarser.field || !has_face(oct, axis, side)) return;
            Quad<double> means;
            PG_UNROLL
            for (int spot = 0; spot < 4; ++spot) means[spot] = face(oct, axis, 2 * side, spot);
            average_down(oct, axis, side, means);
        });
    }

    PG_INLINE void differentiate(const Oct& oct) const {
        const OctDerivatives<false> derivatives(stack, oct);
        for_each_face([&](auto axis, auto side) {
            const auto store = [&](int plane, Quad<double> rise, double scale) {
                PG_UNROLL
                for (int spot = 0; spot < 4; ++spot)
                    face(oct, axis, plane, spot) = Real(rise[spot] *= scale);
                return rise;
            };
            if (side == 0) store(1, derivatives.across(axis), per_width(axis));
            if (!has_face(oct, axis, side)) return;
            const Quad<double> gradients = store(2 * side, derivatives.outward(axis, side),
                                                 side == 0 ? -per_width(axis) : per_width(axis));
            if (coarser.field) average_down(oct, axis, side, gradients);
        });
    }

    PG_INLINE double per_width(int axis) const { return 1 / stack.level.shape.widths[axis]; }

    // Plane 0, 1 or 2 of an oct.
    PG_INLINE static bool ends_domain(const Oct& oct, int axis, int plane) {
        return 2 * oct.at[axis] + plane == oct.block.to_end[axis];
    }

    // An upper face is the next oct's, if there is one.
    PG_INLINE static bool has_face(const Oct& oct, int axis, int side) {
        return side == 0 || ends_domain(oct, axis, 2) ||
               (oct.ends_block(axis, 1) && !ends_domain(oct, axis, 1));
    }

    PG_INLINE Real& face(const Oct& oct, int axis, int plane, int spot) const {
        const Cell first = oct.first_cell();
        const Cell step = oriented(axis, plane / 2, spot % 2, spot / 2);
        const Cell cell{first[0] + step[0], first[1] + step[1], first[2] + step[2]};
        return plane == 0 ? own.below(oct.block.slot(), axis, cell)
                          : own.above(oct.block.slot(), axis, cell, ends_domain(oct, axis, plane));
    }

    PG_INLINE void average_down(const Oct& oct, int axis, int side, const Quad<double>& of) const {
        const Address parent = oct.block.coarse_address(oct.at);
        const Cell cell = cell_of<block_side>(parent.cell);
        const auto mean = Real(((of[0] + of[1]) + (of[2] + of[3])) / 4);
        if (side == 0)
            coarser.below(parent.slot, axis, cell) = mean;
        else if (ends_domain(oct, axis, 2) || cell[axis] == block_side - 1)
            coarser.above(parent.slot, axis, cell, true) = mean;
    }
};

// Gives covered cells the mean of their children. An item is a block of the finer level.
struct AveragePotential {
    static constexpr int parts = octs_per_block;
    LevelStack stack;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Oct oct(stack.level.surroundings[item], part);
        stack.coarser.potential[oct.parent_index()] =
            sum_of(load_oct(stack.level.potential + oct.index())) / 8;
    }
};

// An item is an overlap, counted from `first`, and a part is one of its columns of faces along z.
template <class Real>
struct ScatterFaceGradients {
    static constexpr int parts = (block_side + 1) * (block_side + 1);
    BoxMap map;
    std::size_t first;
    FaceGradients<Real> from;
    BoxField<Real> to;
    int axis;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Overlap overlap = map[first + item];
        const auto faces_along = [&](int along) {
            return overlap.size[along] + (along == axis && overlap.ends_box(along) ? 1 : 0);
        };
        const int i = part % (block_side + 1), j = part / (block_side + 1);
        if (i >= faces_along(0) || j >= faces_along(1) || overlap.finer_by > 0) return;
        const CellView<Real> box = to(overlap.box);
        const Cell at = overlap.first_in_box();
        const auto [x, y, z] = overlap.in_block;
        const auto block = Slot(overlap.block);
        Real* column = &box(at[0] + i, at[1] + j, at[2]);
        const bool is_upper = i == overlap.size[0] || j == overlap.size[1];
        if (!is_upper) {
            const Real* below = &from.below(block, axis, {x + i, y + j, z});
            std::array<Real, block_side> values{};
            PG_UNROLL
            for (int k = 0; k < block_side; ++k)
                if (k < overlap.size[2]) values[k] = below[k * block_area];
            PG_UNROLL
            for (int k = 0; k < block_side; ++k)
                if (k < overlap.size[2]) column[k * box.z] = values[k];
        }
        for (int k = is_upper ? 0 : overlap.size[2]; k < faces_along(2); ++k)
            column[k * box.z] = on_last_face(overlap, i, j, k);
    }

    PG_INLINE Real on_last_face(const Overlap& overlap, int i, int j, int k) const {
        const auto [x, y, z] = overlap.in_block;
        return from.above(Slot(overlap.block), axis,
                          {x + i - int(axis == 0), y + j - int(axis == 1), z + k - int(axis == 2)},
                          overlap.ends_domain[axis]);
    }
};

}  // namespace poisson_gravity::detail
