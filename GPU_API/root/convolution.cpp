#include "GPU_API/root/convolution.hpp"

#include <limits>

namespace poisson_gravity::gpu {
namespace {

template <class Real>
detail::SlabRules rules_for(const detail::FftGrid& grid) {
    // A transform of 64^3 takes one GPU little more than its launches.
    constexpr std::size_t least_points = 1 << 18;
    if (Sweeps<Real>::can_take(grid)) return {least_points, Sweeps<Real>::rows_together};
    // cuFFT's bits for rows of an odd length change with the slabs, so one rank takes them all.
    return {grid.length[0] % 2 == 0 ? least_points : std::numeric_limits<std::size_t>::max()};
}

}  // namespace

template <class Real>
Convolution<Real>::Convolution(detail::MemorySpace& space, const detail::GreenFunction& green,
                               detail::MessageBuffers* messages)
    : Convolution(space, green, {green.grid, messages, rules_for<Real>(green.grid)}) {}

template <class Real>
Convolution<Real>::Convolution(detail::MemorySpace& space, const detail::GreenFunction& green,
                               const detail::OwnSlab& own)
    : slabs_(own.slabs()), grid_(own.part_of(green.grid)) {
    const bool by_sweeps = Sweeps<Real>::can_take(grid_);
    own.require_alike(by_sweeps, "GPUs with different amounts of shared memory");
    if (!by_sweeps && grid_.is_folded())
        detail::fail(ErrorKind::unavailable,
                     "this GPU has too little shared memory for the root's transform");
    if (grid_.planes == 0) return;
    const auto adopt = [&](const auto& transforms) {
        grid_ = transforms.slab();
        values_ = transforms.values();
    };
    if (by_sweeps)
        adopt(sweeps_.emplace(space, green, own));
    else
        adopt(cufft_.emplace(space, green, own));
}

template <class Real>
void Convolution<Real>::convolve(cudaStream_t stream) {
    if (sweeps_) sweeps_->convolve(stream);
    if (cufft_) cufft_->convolve(stream);
}

template class Convolution<float>;
template class Convolution<double>;

}  // namespace poisson_gravity::gpu
