// Convolves a grid in three passes of our own transforms: along x and y plane by plane, along z
// there and back, and along y and x again.
#pragma once

#include <array>

#include "CPU_Solver/group/group_setup.hpp"
#include "detail/mesh/fft_tables.hpp"
#include "detail/ranks/transposition.hpp"

namespace poisson_gravity::cpu {

// One thread's view of a pass. Its values are complex vectors, each the real parts of a `column` of
// neighbouring kx and then their imaginary parts, so lines along y and z fill the lanes as they
// are. Between passes, a plane of the grid is [column][position along y], cut into a share for each
// rank.
//
// An item is a plane of the slab, or for both ways one value of the share, in every plane.
template <class Real>
struct Sweep {
    detail::Way way;
    const detail::FftGrid& grid;
    std::array<const detail::FftLine<Real>*, 3> along;
    Real* values;
    void* modes;  // [rank][plane][share], and for both ways just this rank's
    int share;
    int first_position;    // of this rank's share
    const Real* spectrum;  // [column of the share][ky][kz][lane], and with a fold [part][lane]
    void* line;            // room for the longest
    void* plane;           // [column][y], between the transforms along x and y
};

template <class Real>
class Sweeps {
public:
    Sweeps(detail::MemorySpace& space, const detail::GreenFunction& green,
           detail::Transposition transposition, int threads, const InstructionSet& instructions);

    const detail::FftGrid& slab() const { return slab_; }
    Real* values() const { return values_.data(); }
    void convolve() const;

private:
    int plane_values() const { return grid_.pitch / lanes_ * grid_.line(1); }
    void store_spectrum(detail::MemorySpace& space, const detail::GreenFunction& green);
    void sweep(detail::Way way, const detail::FftGrid& grid, void* modes, int items) const;

    detail::Transposition transposition_;
    int threads_;
    int lanes_;
    RunItem<Sweep<Real>> run_;
    detail::FftGrid grid_;
    detail::FftGrid slab_;
    int share_;
    detail::CellRange own_;  // of a plane's values
    std::array<detail::FftTables<Real>, 3> tables_;
    detail::Buffer<Real> values_;
    detail::Buffer<Real> spectrum_;
    std::size_t line_size_;
    std::size_t plane_size_;
    detail::Buffer<Real> lines_;   // of each thread
    detail::Buffer<Real> planes_;  // of each thread that gets a plane
};

}  // namespace poisson_gravity::cpu
