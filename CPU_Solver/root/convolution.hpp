#pragma once

#include <optional>

#include "CPU_Solver/group/group_solver.hpp"
#include "CPU_Solver/root/fftw_transforms.hpp"
#include "CPU_Solver/root/sweeps.hpp"

namespace poisson_gravity::cpu {

// Convolves its grid in place: by our own transforms wherever those can take all three lengths. No
// line that holds only padding is transformed, and the numbers of threads and of ranks change no
// bit.
template <class Real>
class Convolution {
public:
    // With a post, all ranks make it together, and all call convolve().
    Convolution(detail::MemorySpace& space, const detail::GreenFunction& green, int threads,
                detail::MessageBuffers* messages = nullptr,
                const InstructionSet& instructions = best_instruction_set());

    const detail::Slabs& slabs() const { return slabs_; }
    const detail::FftGrid& grid() const { return grid_; }  // this rank's slab
    Real* values() const { return values_; }
    void convolve();

private:
    Convolution(detail::MemorySpace& space, const detail::GreenFunction& green, int threads,
                const detail::OwnSlab& own, const InstructionSet& instructions);

    detail::Slabs slabs_;
    detail::FftGrid grid_;
    Real* values_ = nullptr;
    std::optional<Sweeps<Real>> sweeps_;
    std::optional<FftwTransforms<Real>> fftw_;
};

}  // namespace poisson_gravity::cpu
