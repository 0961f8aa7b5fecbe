#pragma once

#include <optional>

#include "CPU_Solver/group/group_solver.hpp"
#include "CPU_Solver/root/fftw_transforms.hpp"
#include "CPU_Solver/root/sweeps.hpp"

namespace poisson_gravity::cpu {

// Convolves its grid in place: by our own transforms wherever those can take all three lengths. No
// line that holds only padding is transformed, and the number of threads changes no bit.
template <class Real>
class Convolution {
public:
    Convolution(detail::MemorySpace& space, const detail::GreenFunction& green, int threads,
                const InstructionSet& instructions = best_instruction_set());

    const detail::FftGrid& grid() const { return grid_; }
    Real* values() const { return values_.data(); }
    void convolve();

private:
    detail::FftGrid grid_;
    detail::Buffer<Real> values_;
    std::optional<Sweeps<Real>> sweeps_;
    std::optional<FftwTransforms<Real>> fftw_;
};

}  // namespace poisson_gravity::cpu
