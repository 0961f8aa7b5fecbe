// Convolves a grid in three passes of our own transforms: along x and y plane by plane, along z
// there and back, and along y and x again.
#pragma once

#include <array>

#include "CPU_Solver/group/group_setup.hpp"
#include "detail/mesh/fft_line.hpp"

namespace poisson_gravity::cpu {

// One thread's view of a pass. Its values are complex vectors, each the real parts of a `column` of
// neighbouring kx and then their imaginary parts, so lines along y and z fill the lanes as they
// are. Between passes, a plane of the grid is [column][position along y].
//
// An item is a plane, or for both ways one value of every plane.
template <class Real>
struct Sweep {
    detail::Way way;
    const detail::FftGrid& grid;
    std::array<const detail::FftLine<Real>*, 3> along;
    Real* values;
    const Real* spectrum;  // [column][ky][kz][lane]
    void* line;            // room for the longest
    void* plane;           // [column][y], between the transforms along x and y
};

template <class Real>
class Sweeps {
public:
    static detail::FftGrid laid_out(detail::FftGrid grid, const InstructionSet& instructions);

    Sweeps(detail::MemorySpace& space, const detail::GreenFunction& green, int threads,
           const InstructionSet& instructions);

    void convolve(Real* values) const;

private:
    void store_spectrum(const std::vector<double>& spectrum);

    detail::FftGrid grid_;
    int threads_;
    int lanes_;
    RunItem<Sweep<Real>> run_;
    std::array<detail::FftTables<Real>, 3> tables_;
    detail::Buffer<Real> spectrum_;
    std::size_t line_size_;
    std::size_t plane_size_;
    detail::Buffer<Real> lines_;   // of each thread
    detail::Buffer<Real> planes_;  // of each thread that gets a plane
};

}  // namespace poisson_gravity::cpu
