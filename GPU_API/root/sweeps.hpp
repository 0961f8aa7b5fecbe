// Convolves a grid in five passes of our own kernel: along x, z, y there and back, z and x.
#pragma once

#include <cuda_runtime_api.h>

#include <array>

#include "GPU_Solver/root/sweep.hpp"

namespace poisson_gravity::gpu {

// What a block of the kernel takes.
struct SweepBlock {
    int log_lines;
    int line_pitch;
    int threads;
    std::size_t shared_bytes;
};

template <class Real>
class Sweeps {
public:
    static bool can_take(const detail::FftGrid& grid);  // on the current device
    static detail::FftGrid laid_out(detail::FftGrid grid);

    Sweeps(detail::MemorySpace& space, const detail::FftGrid& grid);

    const detail::FftTables<Real>& along_x() const { return tables_[0]; }
    void convolve(const ModesWork<Real>& work, cudaStream_t stream) const;

private:
    void sweep(const ModesWork<Real>& work, int axis, Way way, cudaStream_t stream) const;

    std::array<detail::FftTables<Real>, 3> tables_;
    std::array<SweepBlock, 3> blocks_{};
    bool starts_early_;
};

}  // namespace poisson_gravity::gpu
