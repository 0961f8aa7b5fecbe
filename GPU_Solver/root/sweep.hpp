// One pass of a convolution through its grid, along one axis.
#pragma once

#include "GPU_Solver/root/modes.hpp"
#include "detail/mesh/fft_line.hpp"

namespace poisson_gravity::gpu {

using detail::Way;

struct SweepKind {
    int axis;
    Way way;
};

// Those of a convolution, in order.
inline constexpr std::array<SweepKind, 5> sweep_kinds{
    {{0, Way::there}, {2, Way::there}, {1, Way::both}, {2, Way::back}, {0, Way::back}}};

// Packed arrays of all the cells, in place of the grid's own. The source is scaled as it is read.
template <class Real>
struct PackedCells {
    const Real* source = nullptr;
    Real* result = nullptr;
    Real scale = 1;
};

// A block holds 2^log_lines lines in shared memory. Along x, a line is two rows. Along y and z, a
// row may hold just some of the modes: those of the spectrum.
template <class Real>
struct Sweep : ModesWork<Real> {
    detail::FftLine<Real> line;
    int log_lines;
    int line_pitch;  // in shared memory
    PackedCells<Real> packed;
    SweepKind kind;
    const int* mode_along_z;  // at each position
    int first_kz;  // of the grid's planes, for a sweep along y; with real transforms, its position

    // From a line's cells in shared memory to its modes, which a prime stage leaves in a second
    // copy.
    PG_INLINE int modes_offset() const { return line.last.radix > 1 ? line_pitch << log_lines : 0; }
};

inline constexpr int most_sweep_threads = 512;

using SweepKernels = std::array<const void*, sweep_kinds.size()>;

// Each takes a Sweep, and the same number of threads for each line of a block. Only the real
// transforms take a fold or a prime stage.
template <class Real>
SweepKernels sweep_kernels(bool is_real);

}  // namespace poisson_gravity::gpu
