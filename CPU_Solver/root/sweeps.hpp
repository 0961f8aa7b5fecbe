// Convolves a grid in three passes of our own transforms: along x and y plane by plane, along z
// there and back, and along y and x again. Between x and y, the ranks that have strips of a plane
// trade them for columns.
#pragma once

#include <array>

#include "CPU_Solver/group/group_setup.hpp"
#include "detail/mesh/fft_tables.hpp"
#include "detail/ranks/own_slab.hpp"

namespace poisson_gravity::cpu {

// What a pass does in a plane.
enum class PlaneAxes { x_and_y, x, y };

// One thread's view of a pass. Its values are complex vectors, each the real parts of a `column` of
// neighbouring kx and then their imaginary parts, so lines along y and z fill the lanes as they
// are. Between passes, a plane of the grid is [column][position along y], cut into a share for each
// rank.
//
// An item is a plane of the slab, or for both ways one value of the share, in every plane.
template <class Real>
struct Sweep {
    detail::Way way;
    PlaneAxes axes;
    const detail::FftGrid& grid;
    std::array<const detail::FftLine<Real>*, 3> along;
    Real* values;
    void* modes;  // [rank][plane][share], and for both ways just this rank's
    int share;
    int first_position;    // of this rank's share
    const Real* spectrum;  // [column of the share][ky][kz][lane], and with a fold [part][lane]
    void* line;            // room for the longest
    void* plane;           // [column][y], between the transforms along x and y
    int column_rows;       // in that
};

template <class Real>
class Sweeps {
public:
    static int rows_together(const InstructionSet& instructions) {
        return 2 * instructions.vector_bytes / sizeof(Real);
    }

    Sweeps(detail::MemorySpace& space, const detail::GreenFunction& green,
           const detail::OwnSlab& own, int threads, const InstructionSet& instructions);

    const detail::FftGrid& slab() const { return slab_; }
    Real* values() const { return values_.data(); }
    void convolve() const;

private:
    int plane_values() const { return strips_.planes() * grid_.line(1); }
    void store_spectrum(detail::MemorySpace& space, const detail::GreenFunction& green);
    void sweep_planes(detail::Way way, void* modes) const;
    void sweep(detail::Way way, const detail::FftGrid& grid, void* modes, int items,
               PlaneAxes axes = PlaneAxes::x_and_y) const;

    int threads_;
    int lanes_;
    RunItem<Sweep<Real>> run_;
    detail::FftGrid grid_;
    detail::FftGrid slab_;
    int strip_rows_;
    detail::Transposition layers_;
    detail::Transposition strips_;  // what it calls planes are the columns of one
    int share_;
    detail::CellRange own_;  // of the values that the rank has of a plane
    std::array<detail::FftTables<Real>, 3> tables_;
    detail::Buffer<Real> values_;
    detail::Buffer<Real> spectrum_;
    std::size_t line_size_;
    std::size_t plane_size_;
    detail::Buffer<Real> lines_;   // of each thread
    detail::Buffer<Real> planes_;  // of each thread that gets a plane
};

}  // namespace poisson_gravity::cpu
