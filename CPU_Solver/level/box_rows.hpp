// Copies between boxes and blocks, by rows along x where a GPU goes by columns.
#pragma once

#include <cstring>

#include "detail/passes/box_copies.hpp"
#include "detail/passes/composite/face_gradients.hpp"
#include "detail/passes/ghost_cells.hpp"

namespace poisson_gravity::cpu {

// Both views start at the first cell.
template <class Real>
void copy_cells(const detail::CellView<Real>& from, const detail::CellView<Real>& to,
                const detail::Cell& size) {
    const bool has_whole_rows = size[0] == detail::block_side && from.x == 1 && to.x == 1;
    for (int k = 0; k < size[2]; ++k)
        for (int j = 0; j < size[1]; ++j)
            if (has_whole_rows)
                std::memcpy(&to(0, j, k), &from(0, j, k), detail::block_side * sizeof(Real));
            else
                for (int i = 0; i < size[0]; ++i) to(i, j, k) = from(i, j, k);
}

template <class Value>
detail::CellView<Value> starting_at(detail::CellView<Value> view, const detail::Cell& first) {
    view.origin = &view(first[0], first[1], first[2]);
    return view;
}

// Of an overlap with a box of the block's own level.
template <class Real>
void gather_rows(const detail::GatherBoxes<Real, detail::Refinement::constant>& pass,
                 const detail::Overlap& overlap) {
    for (int component = 0; component < pass.to.components; ++component)
        copy_cells(starting_at(pass.from(overlap.box, component), overlap.first_in_box()),
                   starting_at(pass.to(detail::Slot(overlap.block), component), overlap.in_block),
                   overlap.size);
}

// Likewise.
template <class Real>
void scatter_rows(const detail::ScatterFaceGradients<Real>& pass, const detail::Overlap& overlap) {
    const detail::CellView<Real> box = starting_at(pass.to(overlap.box), overlap.first_in_box());
    Real* below = &pass.from.below(detail::Slot(overlap.block), pass.axis, overlap.in_block);
    copy_cells<Real>({below, 1, detail::block_side, detail::block_area}, box, overlap.size);
    if (!overlap.ends_box(pass.axis)) return;
    for (int b = 0; b < overlap.size[detail::second_tangent(pass.axis)]; ++b)
        for (int a = 0; a < overlap.size[detail::first_tangent(pass.axis)]; ++a) {
            const auto [i, j, k] = detail::oriented(pass.axis, overlap.size[pass.axis], a, b);
            box(i, j, k) = pass.on_last_face(overlap, i, j, k);
        }
}

// Likewise. It takes a face, an edge or a corner at a time, whose cells mostly lie in one block.
template <class Real>
[[gnu::flatten]] void fill_ghost_rows(const detail::FillGhostCells<Real>& pass,
                                      const detail::Overlap& overlap) {
    const detail::CellView<Real> box =
        starting_at(pass.padded(overlap.box), overlap.first_in_box());
    auto inside = pass.reader_in(overlap), beyond = inside;
    for (int direction = 0; direction < detail::directions; ++direction) {
        if (direction == detail::direction_of(0, 0, 0)) continue;
        const auto along = [&](int axis) -> detail::CellRange {
            const auto [first, end] = pass.filled(overlap, axis);
            const std::array bounds{first, 0, overlap.size[axis], end};
            const int part = detail::cell_of<3>(direction)[axis];
            return {bounds[part], bounds[part + 1]};
        };
        const detail::CellRange x = along(0), y = along(1), z = along(2);
        for (int k = z.first; k < z.end && x.first < x.end; ++k)
            for (int j = y.first; j < y.end; ++j)
                for (int i = x.first; i < x.end; ++i)
                    box(i, j, k) = pass.ghost_value(overlap, {i, j, k}, inside, beyond);
    }
}

}  // namespace poisson_gravity::cpu
