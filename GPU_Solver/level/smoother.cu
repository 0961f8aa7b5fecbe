// The composite solve's smoother. A block takes a block, and a thread keeps a row of its tile in
// registers.
#include "GPU_Solver/block/block.cuh"
#include "GPU_Solver/block/shapes.cuh"
#include "GPU_Solver/level/launch.hpp"
#include "detail/passes/composite/smoother.hpp"

namespace poisson_gravity::gpu {
namespace {

constexpr int threads = detail::Tile::relaxed_rows;

struct BlockTeam {
    template <class Row>
    struct Rows {
        template <class Visit>
        PG_DEVICE void each(int count, const Visit& visit) {
            if (count == threads || thread_index() < count) visit(block, thread_index());
        }

        Row block;
    };

    template <class Visit>
    PG_DEVICE void share(int first, int end, const Visit& visit) const {
        for_each_index<threads>(end - first, [&](int index) { visit(first + index); });
    }

    PG_DEVICE void sync() const { __syncthreads(); }

    PG_DEVICE void prefetch(const double* values, int count) const {
        prefetch_to_l2<threads>(values, count);
    }
};

template <bool Padded>
__global__ __launch_bounds__(threads, tuning::smoother_blocks) void smooth_correction(
    const PassWork<detail::SmoothCorrection> work) {
    begin_pass();
    work.pass.run<Padded>(BlockTeam{}, shared_storage<detail::Tile>(), blockIdx.x);
}

}  // namespace

Launch smoother_launch(bool padded) {
    return {padded ? address_of(smooth_correction<true>) : address_of(smooth_correction<false>),
            threads, sizeof(detail::Tile)};
}

}  // namespace poisson_gravity::gpu
