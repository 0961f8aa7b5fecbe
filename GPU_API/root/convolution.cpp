#include "GPU_API/root/convolution.hpp"

#include <limits>

namespace poisson_gravity::gpu {
namespace {

template <class Real>
std::size_t least_points(const detail::FftGrid& grid) {
    // cuFFT's bits for rows of an odd length change with the slabs, so one rank takes them all.
    if (grid.length[0] % 2 != 0 && !Sweeps<Real>::can_take(grid))
        return std::numeric_limits<std::size_t>::max();
    return 1 << 18;  // a transform of 64^3 takes one GPU little more than its launches
}

}  // namespace

template <class Real>
Convolution<Real>::Convolution(detail::MemorySpace& space, const detail::GreenFunction& green,
                               detail::MessageBuffers* messages)
    : Convolution(space, green, {green.grid, messages, least_points<Real>(green.grid)}) {}

template <class Real>
Convolution<Real>::Convolution(detail::MemorySpace& space, const detail::GreenFunction& green,
                               const detail::Transposition& transposition)
    : slabs_(transposition.slabs()), grid_(transposition.slab_of(green.grid)) {
    const bool by_sweeps = Sweeps<Real>::can_take(grid_);
    transposition.require_alike(by_sweeps, "GPUs with different amounts of shared memory");
    if (!by_sweeps && grid_.is_folded())
        detail::fail(ErrorKind::unavailable,
                     "this GPU has too little shared memory for the root's transform");
    if (grid_.planes == 0) return;
    const auto adopt = [&](const auto& transforms) {
        grid_ = transforms.slab();
        values_ = transforms.values();
    };
    if (by_sweeps)
        adopt(sweeps_.emplace(space, green, transposition));
    else
        adopt(cufft_.emplace(space, green, transposition));
}

template <class Real>
void Convolution<Real>::convolve(cudaStream_t stream) {
    if (sweeps_) sweeps_->convolve(stream);
    if (cufft_) cufft_->convolve(stream);
}

template class Convolution<float>;
template class Convolution<double>;

}  // namespace poisson_gravity::gpu
