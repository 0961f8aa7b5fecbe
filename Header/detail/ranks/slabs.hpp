// How ranks share the cells of a convolution's grid. Each has a slab of whole planes along z, or
// none. If there are enough ranks, a slab is a *strip*: some rows of one plane.
//
//        z ^  +-----------+       +---+---+---+
//          |  |     1     |       | 3 | 4 | 5 |
//          |  +-----------+       +---+---+---+
//          |  |     0     |       | 0 | 1 | 2 |
//          |  +-----------+       +---+---+---+
//          +---> y
#pragma once

#include <algorithm>

#include "detail/chunks.hpp"
#include "detail/mesh/fft_grid.hpp"
#include "detail/mesh/tiling.hpp"

namespace poisson_gravity::detail {

// Planes in parts that differ by at most one. Further parts are empty.
struct EvenParts {
    int planes;
    int count;

    int start(int part) const { return int(std::int64_t(std::min(part, count)) * planes / count); }
    CellRange of(int part) const { return {start(part), start(part + 1)}; }
    int holding(int plane) const { return int((std::int64_t(plane + 1) * count - 1) / planes); }
};

struct SlabRules {
    static constexpr int whole_planes = 1 << 30;

    std::size_t least_points = 1;      // of the transform, for each rank that takes part
    int rows_together = whole_planes;  // since their bits depend on one another
};

class Slabs {
public:
    // The first ranks take part.
    Slabs(const FftGrid& grid, int ranks, const SlabRules& rules = {}) : cells_(grid.cells) {
        const std::size_t points = std::size_t(grid.line(0)) * grid.line(1) * grid.line(2);
        const auto most = int(std::clamp<std::size_t>(points / rules.least_points, 1, ranks));
        layers_ = {cells_[2], std::min(most, cells_[2])};
        const std::size_t groups =
            divide_up(divide_up(cells_[1], rules.rows_together), most / layers_.count);
        rows_ = int(std::min<std::size_t>(groups * rules.rows_together, cells_[1]));
    }

    int count() const { return layers_.count * strips(); }
    const EvenParts& layers() const { return layers_; }
    int strips() const { return int(divide_up(cells_[1], rows_)); }  // in a layer
    int rows() const { return rows_; }                               // of all but the last of them

    CellRange of(int rank, int axis) const {
        if (axis == 0) return {0, cells_[0]};
        if (axis == 2) return layers_.of(rank / strips());
        const int first = rank % strips() * rows_;
        return {first, std::min(first + rows_, cells_[1])};
    }
    Cell first_cell(int rank) const { return {0, of(rank, 1).first, of(rank, 2).first}; }
    int holder_of(int row, int plane) const {
        return layers_.holding(plane) * strips() + row / rows_;
    }

    // Of the slabs that hold this cell of an axis.
    int end_beyond(int axis, int cell) const {
        return of(holder_of(axis == 1 ? cell : 0, axis == 2 ? cell : 0), axis).end;
    }

private:
    Cell cells_;
    EvenParts layers_{};
    int rows_;
};

}  // namespace poisson_gravity::detail
