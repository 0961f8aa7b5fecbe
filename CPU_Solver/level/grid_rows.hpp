// To and from the grid of a convolution by rows, where a GPU works out each cell's index.
#pragma once

#include <cstring>

#include "detail/passes/composite/guess.hpp"
#include "detail/passes/composite/transforms.hpp"

namespace poisson_gravity::cpu {

// The images are whole reflections of the row's own cells.
template <class From, class To>
void gather_image_row(const detail::GatherImages<From, To, 1>& pass, std::size_t item) {
    using detail::block_side;
    const auto j = int(item % pass.grid.cells[1]), k = int(item / pass.grid.cells[1]);
    const auto y = pass.axes[1].image_at(pass.first[1] + j);
    const auto z = pass.axes[2].image_at(pass.first[2] + k);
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

// The block has no padding.
inline void guess_by_rows(const detail::GuessFromConvolution& pass,
                          const detail::Surroundings& block) {
    using namespace detail;
    const auto [x, y, z] = moved(corner_of(block.coord), offsets_of(pass.axes));
    double* potential = pass.root.potential + Address{block.slot(), 0}.index();
    for (int row = 0; row < block_area; ++row)
        std::memcpy(potential + row * block_side,
                    pass.values + pass.grid.index(x, y + row % block_side, z + row / block_side),
                    block_side * sizeof(double));
}

}  // namespace poisson_gravity::cpu
