// The composite solve's residual on a level without padding. Two warps take a block, and a thread
// an oct.
#include "GPU_Solver/level/passes.cuh"
#include "detail/passes/composite/residual.hpp"

namespace poisson_gravity::gpu {
namespace {

template <class Density>
using ResidualWork = PassWork<detail::FindResidual<Density, false>>;

// Its first loads, and those that tell where they lie, should not come from memory.
template <class Density>
PG_DEVICE void prefetch_later_block(const ResidualWork<Density>& work, std::size_t item, int part) {
    constexpr int line = 64;
    const detail::LevelView& level = work.pass.stack.level;
    const std::size_t later = item + tuning::residual_lookahead;
    if (later + tuning::residual_lookahead >= work.items) return;
    if (part * line < int(sizeof(detail::Surroundings)))
        detail::prefetch(reinterpret_cast<const std::byte*>(level.surroundings + later +
                                                            tuning::residual_lookahead) +
                         part * line);
    if (part != warp_size) return;
    const std::size_t first = detail::Address{level.surroundings[later].slot(), 0}.index();
    if (!work.pass.state->is_incremental())
        return prefetch_at_once(level.potential + first, detail::block_cells);
    prefetch_at_once(level.correction + first, detail::block_cells);
    prefetch_at_once(level.residual + first, detail::block_cells);
}

template <class Density>
__global__ __launch_bounds__(tuning::fold_threads, tuning::residual_blocks) void find_residual(
    const ResidualWork<Density> work) {
    using Value = typename decltype(work.pass)::Value;
    constexpr int parts = detail::octs_per_block;
    begin_pass();
    const int pair = thread_index() / parts, part = thread_index() % parts;
    const std::size_t item = std::size_t{blockIdx.x} * (tuning::fold_threads / parts) + pair;
    Value own;
    if (item < work.items) {
        touch(work.pass.stack.level.surroundings[item]);
        prefetch_later_block(work, item, part);
        own = work.pass(item, part);
    }
    merge_two_warps(own, part, &shared_storage<Value>() + pair * warp_size);
    if (part == 0 && item < work.items) work.pass.finish(item, own);
}

}  // namespace

template <class Density>
Launch residual_launch() {
    return {address_of(find_residual<Density>), tuning::fold_threads,
            tuning::fold_threads / 2 * sizeof(typename detail::FindResidual<Density>::Value)};
}

template Launch residual_launch<float>();
template Launch residual_launch<double>();

}  // namespace poisson_gravity::gpu
