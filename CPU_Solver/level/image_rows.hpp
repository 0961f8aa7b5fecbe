// Fills the grid of a convolution by whole reflections, where a GPU folds each cell's index.
#pragma once

#include "detail/passes/composite/transforms.hpp"

namespace poisson_gravity::cpu {

template <class From, class To>
void gather_image_row(const detail::GatherImages<From, To, 1>& pass, std::size_t item) {
    using detail::block_side;
    const auto j = int(item % pass.grid.cells[1]), k = int(item / pass.grid.cells[1]);
    const auto y = pass.axes[1].image_at(j), z = pass.axes[2].image_at(pass.first_plane + k);
    const From scale = From(y.sign * z.sign) * pass.scale;
    const detail::ImageAxis axis = pass.axes[0];
    To* row = pass.values + pass.grid.index(0, j, k);
    To* own = row + axis.offset();
    for (int first = 0; first < axis.cells; first += block_side) {
        const From* cells = pass.field + pass.level.index_of(first, y.cell, z.cell);
        const int count = std::min(block_side, axis.cells - first);
        for (int i = 0; i < count; ++i) own[first + i] = To(scale * cells[i]);
    }
    for (int first = 0, count = 0; first < pass.grid.cells[0]; first += count) {
        const auto [cell, sign] = axis.image_at(first);
        const int step = axis.image_at(first + 1).cell - cell;
        count = step == 1 ? axis.cells - cell : step == -1 ? cell + 1 : 1;
        count = std::min(count, pass.grid.cells[0] - first);
        for (int i = 0; i < count && first != axis.offset(); ++i)
            row[first + i] = To(sign) * own[cell + step * i];
    }
}

}  // namespace poisson_gravity::cpu
