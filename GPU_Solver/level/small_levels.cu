// The composite solve's kernels for a level that cannot fill the GPU. Its time is then the longest
// chain of instructions in one warp, so each axis gets warps of its own.
//
// A block also fetches its surroundings while the previous kernel still runs, so that one must not
// write them. No earlier one can be running: each waits before it lets the next start.
#include "GPU_Solver/level/teams.cuh"
#include "GPU_Solver/level/tile_team.cuh"
#include "detail/passes/composite/residual.hpp"
#include "detail/passes/composite/results.hpp"

namespace poisson_gravity::gpu {
namespace {

using detail::octs_per_block;
using detail::Surroundings;

template <class Work>
struct WithSurroundings {
    Work work;
    Surroundings block;
};

// The constant cache would otherwise miss its lines one after the other.
template <class Argument>
PG_DEVICE void touch_argument(const Argument& argument) {
    constexpr int words_in_line = 16;
    int words[sizeof argument / sizeof(int)], mixed = 0;
    memcpy(words, &argument, sizeof words);
    PG_UNROLL
    for (int word = 0; word < int(std::size(words)); word += words_in_line) mixed ^= words[word];
    depend_on(mixed);
}

template <class Shared, class Pass>
PG_DEVICE WithSurroundings<Shared>& begin_block(const PassWork<Pass>& work, std::size_t number) {
    static_assert(sizeof(Surroundings) <= 2 * warp_size * sizeof(int), "two warps copy it");
    auto& shared = shared_storage<WithSurroundings<Shared>>();
    if (thread_index() < int(sizeof(Surroundings) / sizeof(int)))
        reinterpret_cast<int*>(&shared.block)[thread_index()] = reinterpret_cast<const int*>(
            work.pass.stack.level.surroundings + number)[thread_index()];
    touch_argument(work);
    __syncthreads();
    wait_for_previous_kernel();
    let_next_kernel_start();
    return shared;
}

__global__ __launch_bounds__(TileTeam::threads, tuning::small_smoother_blocks) void smooth_small(
    const PassWork<detail::SmoothCorrection> work) {
    auto& [tile, block] = begin_block<detail::Tile>(work, blockIdx.x);
    work.pass.run<false>(TileTeam{}, tile, block);
}

using Impose = detail::ImposeCoarseCorrection;
constexpr int imposing_threads = 3 * Impose::threads;

__global__ __launch_bounds__(imposing_threads) void impose_small(const PassWork<Impose> work) {
    auto& [given, block] = begin_block<Impose::Shared>(work, work.pass.surroundings[blockIdx.x]);
    work.pass.run(BlockOfThreads<imposing_threads>{}, given, block);
}

template <class Density>
using Residual = detail::FindResidual<Density, false>;
constexpr int residual_threads = 3 * octs_per_block;

template <class Density>
struct ResidualParts {
    detail::LeftSide<double> along[3][octs_per_block];
    typename Residual<Density>::Value of_second_warp[warp_size];
};

template <class Number, class Pass>
PG_DEVICE detail::LeftSide<double> part_along(int axis, const Pass& pass, const detail::Oct& oct) {
    const detail::OctDerivatives<false, false, Number> derivatives(pass.stack, oct);
    detail::LeftSide<Number> left;
    detail::for_each_axis([&](auto candidate) {
        if (candidate == axis) pass.add_along(candidate, derivatives, left);
    });
    return left.template as<double>();
}

template <class Density>
__global__
__launch_bounds__(residual_threads, tuning::small_residual_blocks) void find_small_residual(
    const PassWork<Residual<Density>> work) {
    const Residual<Density>& pass = work.pass;
    auto& shared = begin_block<ResidualParts<Density>>(work, blockIdx.x);
    auto& parts = shared.work;
    const int axis = thread_index() / octs_per_block, part = thread_index() % octs_per_block;
    const detail::Oct oct(shared.block, part);
    if (!oct.covered())
        parts.along[axis][part] = pass.state->is_incremental()
                                      ? part_along<float>(axis, pass, oct)
                                      : part_along<double>(axis, pass, oct);
    __syncthreads();

    typename Residual<Density>::Value own;
    if (axis == 0)
        own = pass.template at_oct<false>(oct, [&](const auto& derivatives) {
            using Number = typename decltype(derivatives.phi)::value_type;
            return (parts.along[0][part] + parts.along[1][part] + parts.along[2][part])
                .template as<Number>();
        });
    merge_two_warps(own, thread_index(), parts.of_second_warp);
    if (thread_index() == 0) pass.finish(shared.block, own);
}

constexpr int results_threads = detail::WriteResults<double>::outputs * octs_per_block;
struct Nothing {};

template <class Real>
__global__
__launch_bounds__(results_threads, tuning::small_residual_blocks) void write_small_results(
    const PassWork<detail::WriteResults<Real>> work) {
    const Surroundings& block = begin_block<Nothing>(work, blockIdx.x).block;
    work.pass.write_output({block, thread_index() % octs_per_block},
                           thread_index() / octs_per_block);
}

}  // namespace

Launch small_smoother_launch() {
    return {address_of(smooth_small), TileTeam::threads, sizeof(WithSurroundings<detail::Tile>)};
}

Launch small_impose_launch() {
    return {address_of(impose_small), imposing_threads, sizeof(WithSurroundings<Impose::Shared>)};
}

template <class Density>
Launch small_residual_launch() {
    return {address_of(find_small_residual<Density>), residual_threads,
            sizeof(WithSurroundings<ResidualParts<Density>>)};
}

template <class Real>
Launch small_results_launch() {
    return {address_of(write_small_results<Real>), results_threads,
            sizeof(WithSurroundings<Nothing>)};
}

template Launch small_results_launch<float>();
template Launch small_results_launch<double>();
template Launch small_residual_launch<float>();
template Launch small_residual_launch<double>();

}  // namespace poisson_gravity::gpu
