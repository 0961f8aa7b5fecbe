#include "CPU_Solver/root/convolution.hpp"

namespace poisson_gravity::cpu {
namespace {

template <class Real>
detail::SlabRules rules_for(const detail::FftGrid& grid, const InstructionSet& instructions) {
    // A rank with less would wait longer for its messages than it computes.
    constexpr std::size_t least_points = 1 << 14;
    if (!detail::has_radices(grid)) return {least_points};
    return {least_points, Sweeps<Real>::rows_together(instructions)};
}

}  // namespace

template <class Real>
Convolution<Real>::Convolution(detail::MemorySpace& space, const detail::GreenFunction& green,
                               int threads, detail::MessageBuffers* messages,
                               const InstructionSet& instructions)
    : Convolution(space, green, threads,
                  {green.grid, messages, rules_for<Real>(green.grid, instructions)}, instructions) {
}

template <class Real>
Convolution<Real>::Convolution(detail::MemorySpace& space, const detail::GreenFunction& green,
                               int threads, const detail::OwnSlab& own,
                               const InstructionSet& instructions)
    : slabs_(own.slabs()), grid_(own.part_of(green.grid)) {
    own.require_alike(instructions.vector_bytes, "processors with different instruction sets");
    if (grid_.planes == 0) return;
    const auto adopt = [&](const auto& transforms) {
        grid_ = transforms.slab();
        values_ = transforms.values();
    };
    if (detail::has_radices(grid_))
        adopt(sweeps_.emplace(space, green, own, threads, instructions));
    else
        adopt(fftw_.emplace(space, green, own, threads));
}

template <class Real>
void Convolution<Real>::convolve() {
    if (sweeps_) sweeps_->convolve();
    if (fftw_) fftw_->convolve();
}

template class Convolution<float>;
template class Convolution<double>;

}  // namespace poisson_gravity::cpu
