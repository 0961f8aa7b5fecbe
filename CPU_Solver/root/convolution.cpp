#include "CPU_Solver/root/convolution.hpp"

namespace poisson_gravity::cpu {

template <class Real>
Convolution<Real>::Convolution(detail::MemorySpace& space, const detail::GreenFunction& green,
                               int threads, const InstructionSet& instructions)
    : grid_(detail::has_radices(green.grid) ? Sweeps<Real>::laid_out(green.grid, instructions)
                                            : FftwTransforms<Real>::laid_out(green.grid)),
      values_(space, grid_.size()) {
    if (detail::has_radices(grid_))
        sweeps_.emplace(space, green, threads, instructions);
    else
        fftw_.emplace(space, green, values(), threads);
}

template <class Real>
void Convolution<Real>::convolve() {
    sweeps_ ? sweeps_->convolve(values()) : fftw_->convolve();
}

template class Convolution<float>;
template class Convolution<double>;

}  // namespace poisson_gravity::cpu
