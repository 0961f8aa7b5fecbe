// How ranks share the cells of a convolution's grid: each has a slab of whole planes along z, or
// none.
#pragma once

#include <algorithm>
#include <vector>

#include "detail/mesh/fft_grid.hpp"
#include "detail/mesh/tiling.hpp"

namespace poisson_gravity::detail {

class Slabs {
public:
    // The first ranks take part: as many as get `least_points` of the transform each.
    Slabs(const FftGrid& grid, int ranks, std::size_t least_points = 1) : planes_(grid.cells[2]) {
        const std::size_t points = std::size_t(grid.line(0)) * grid.line(1) * grid.line(2);
        const std::size_t most = std::min<std::size_t>(planes_, points / least_points);
        count_ = int(std::clamp<std::size_t>(most, 1, ranks));
    }

    int count() const { return count_; }

    CellRange of(int rank) const { return {start(rank), start(rank + 1)}; }
    int holder_of(int plane) const { return int((std::int64_t(plane + 1) * count_ - 1) / planes_); }

private:
    int start(int rank) const {
        return int(std::int64_t(std::min(rank, count_)) * planes_ / count_);
    }

    int planes_;
    int count_;
};

}  // namespace poisson_gravity::detail
