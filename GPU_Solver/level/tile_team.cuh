// The smoother's team. A thread keeps a row of the tile in registers.
#pragma once

#include "GPU_Solver/block/block.cuh"
#include "detail/passes/composite/smoother.hpp"

namespace poisson_gravity::gpu {

struct TileTeam {
    static constexpr int threads = detail::Tile::relaxed_rows;

    template <class Row>
    struct Rows {
        template <class Visit>
        PG_DEVICE void each(int count, const Visit& visit) {
            if (count == threads || thread_index() < count) visit(own, thread_index());
        }

        Row own;
    };

    template <class Visit>
    PG_DEVICE void share(int first, int end, const Visit& visit) const {
        for_each_index<threads>(end - first, [&](int index) { visit(first + index); });
    }

    PG_DEVICE void sync() const { __syncthreads(); }

    PG_DEVICE void add(double& sum, double value) const { atomicAdd(&sum, value); }
};

}  // namespace poisson_gravity::gpu
