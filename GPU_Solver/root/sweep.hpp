// One pass of a convolution through its grid, along one axis.
#pragma once

#include "GPU_Solver/root/modes.hpp"
#include "detail/mesh/fft_line.hpp"

namespace poisson_gravity::gpu {

using detail::Way;

// A block holds 2^log_lines lines in shared memory. Along x, a line is two rows. Along y and z, a
// row may hold just some of the modes: those of the spectrum.
template <class Real>
struct Sweep : ModesWork<Real> {
    int axis;
    Way way;  // both along y, and one way along x or z
    detail::FftLine<Real> line;
    int log_lines;
    int line_pitch;  // in shared memory
};

inline constexpr int most_sweep_threads = 512;

// It takes a Sweep, and the same number of threads for each line of a block.
template <class Real>
const void* sweep_kernel();

}  // namespace poisson_gravity::gpu
