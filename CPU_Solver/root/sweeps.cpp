#include "CPU_Solver/root/sweeps.hpp"

#include <omp.h>

#include "detail/chunks.hpp"

namespace poisson_gravity::cpu {

// Lines along z are padded in cache. An odd number of rows keeps them out of a single cache set.
template <class Real>
detail::FftGrid Sweeps<Real>::laid_out(detail::FftGrid grid, const InstructionSet& instructions) {
    const int lanes = instructions.vector_bytes / sizeof(Real);
    grid.pitch = int(detail::divide_up(grid.modes(0), lanes)) * lanes;
    grid.rows = grid.length[1] | 1;
    grid.planes = grid.cells[2];
    return grid;
}

template <class Real>
Sweeps<Real>::Sweeps(detail::MemorySpace& space, const detail::GreenFunction& green, int threads,
                     const InstructionSet& instructions)
    : grid_(laid_out(green.grid, instructions)),
      threads_(threads),
      lanes_(instructions.vector_bytes / sizeof(Real)),
      run_(instructions.in<Real>().sweep_root),
      tables_{{{space, grid_.length[0]}, {space, grid_.length[1]}, {space, grid_.length[2]}}},
      spectrum_(space, std::size_t(grid_.pitch) * grid_.modes(1) * grid_.modes(2)),
      line_size_(std::size_t(std::ranges::max(grid_.length)) * 2 * lanes_),
      plane_size_(grid_.row_size() * grid_.cells[1]),
      lines_(space, threads * line_size_),
      planes_(space, std::min(threads, grid_.planes) * plane_size_) {
    if (!space.overdrawn()) store_spectrum(tables_[0].with_rows_reordered(green).spectrum());
}

template <class Real>
void Sweeps<Real>::store_spectrum(const std::vector<double>& spectrum) {
    const std::size_t column_rows = std::size_t(grid_.modes(1)) * grid_.modes(2);
#pragma omp parallel for num_threads(threads_)
    for (int ky = 0; ky < grid_.modes(1); ++ky)
        for (int kz = 0; kz < grid_.modes(2); ++kz) {
            const double* from = &spectrum[grid_.spectrum_row(ky, kz)];
            Real* to = spectrum_.data() + (std::size_t(ky) * grid_.modes(2) + kz) * lanes_;
            for (int first = 0; first < grid_.pitch; first += lanes_)
                for (int lane = 0; lane < lanes_; ++lane)
                    to[first * column_rows + lane] =
                        first + lane < grid_.modes(0) ? Real(from[first + lane]) : 0;
        }
}

template <class Real>
void Sweeps<Real>::convolve(Real* values) const {
    using detail::Way;
    const std::array along{&tables_[0].line(), &tables_[1].line(), &tables_[2].line()};
#pragma omp parallel num_threads(threads_)
    for (const Way way : {Way::there, Way::both, Way::back}) {
        const int thread = omp_get_thread_num();
        const Sweep<Real> sweep{way,
                                grid_,
                                along,
                                values,
                                spectrum_.data(),
                                lines_.data() + thread * line_size_,
                                planes_.data() + thread % grid_.planes * plane_size_};
        const std::size_t items =
            way == Way::both ? std::size_t(grid_.pitch / lanes_) * grid_.length[1] : grid_.planes;
        // With too few items, the first threads get them.
        const std::size_t share = detail::divide_up(items, omp_get_num_threads());
#pragma omp for schedule(static, share)
        for (std::size_t item = 0; item < items; ++item) run_(sweep, item);
    }
}

template class Sweeps<float>;
template class Sweeps<double>;

}  // namespace poisson_gravity::cpu
