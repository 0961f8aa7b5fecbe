#include "GPU_API/root/convolution.hpp"

namespace poisson_gravity::gpu {

template <class Real>
Convolution<Real>::Convolution(detail::MemorySpace& space, const detail::GreenFunction& green)
    : grid_(green.grid) {
    if (Sweeps<Real>::can_take(grid_)) {
        grid_ = Sweeps<Real>::laid_out(grid_);
        sweeps_.emplace(space, grid_);
    } else {
        cufft_.emplace(space, grid_);
    }
    values_ = {space, grid_.size()};
    spectrum_ = detail::spectrum_in<Real>(
        space, sweeps_ ? sweeps_->along_x().with_rows_reordered(green) : green);
}

template <class Real>
void Convolution<Real>::convolve(cudaStream_t stream) {
    const ModesWork<Real> work{grid_, reinterpret_cast<Complex<Real>*>(values()), spectrum_.data()};
    sweeps_ ? sweeps_->convolve(work, stream) : cufft_->convolve(work, stream);
}

template class Convolution<float>;
template class Convolution<double>;

}  // namespace poisson_gravity::gpu
