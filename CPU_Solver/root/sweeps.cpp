#include "CPU_Solver/root/sweeps.hpp"

#include <omp.h>

#include "CPU_Solver/root/copy_rows.hpp"
#include "detail/chunks.hpp"

namespace poisson_gravity::cpu {
namespace {

using detail::divide_up;
using detail::Way;

// Lines along z are padded in cache. An odd number of rows keeps them out of a single cache set, as
// does an odd share.
detail::FftGrid laid_out(detail::FftGrid grid, int lanes) {
    grid.pitch = int(divide_up(grid.row_modes(), lanes)) * lanes;
    grid.rows = grid.line(1) | 1;
    return grid;
}

}  // namespace

template <class Real>
Sweeps<Real>::Sweeps(detail::MemorySpace& space, const detail::GreenFunction& green,
                     const detail::OwnSlab& own, int threads, const InstructionSet& instructions)
    : threads_(threads),
      lanes_(instructions.vector_bytes / sizeof(Real)),
      run_(instructions.in<Real>().sweep_root),
      grid_(laid_out(green.grid, lanes_)),
      slab_(own.part_of(grid_)),
      strip_rows_(own.slabs().rows()),
      layers_(own.across_layers()),
      strips_(own.across_strips(grid_.pitch / lanes_)),
      share_(layers_.is_needed() ? layers_.share_of(plane_values()) | 1
                                 : strips_.planes() * grid_.rows),
      own_(layers_.own(plane_values(), share_)),
      tables_{{{space, grid_, 0}, {space, grid_, 1}, {space, grid_, 2}}},
      line_size_(std::size_t(std::max({grid_.line(0), grid_.line(1), grid_.line(2)})) * 2 * lanes_),
      plane_size_(std::max(grid_.row_size() * strip_rows_,
                           std::size_t(strips_.planes()) * grid_.cells[1] * 2 * lanes_)),
      lines_(space, threads * line_size_),
      planes_(space, std::min(threads, slab_.planes) * plane_size_) {
    const std::size_t value_bytes = 2 * instructions.vector_bytes;
    if (strips_.is_needed()) slab_.rows = strip_rows_;
    values_ = {space, std::max(slab_.size(), std::size_t(grid_.cells[2]) * share_ * 2 * lanes_)};
    layers_.reserve(1, plane_values() * value_bytes, share_ * value_bytes);
    strips_.reserve(1, grid_.cells[1] * value_bytes, strip_rows_ * value_bytes);
    store_spectrum(space, green);
}

// For every column that the share reaches into.
template <class Real>
void Sweeps<Real>::store_spectrum(detail::MemorySpace& space, const detail::GreenFunction& green) {
    const int column = own_.first / grid_.line(1);
    const int first = (strips_.first_plane() + column) * lanes_;
    const int width = (int(divide_up(own_.end, grid_.line(1))) - column) * lanes_;
    const int parts = grid_.is_folded() ? 2 : 1;
    const std::size_t rows = std::size_t(grid_.modes(1)) * grid_.modes(2) * parts;
    spectrum_ = {space, width * rows};
    if (space.overdrawn() || width == 0) return;
    const detail::SpectrumPart part{
        tables_[0].waves_in_row(first, first + width, grid_.is_folded()), 0, grid_.modes(1)};
    const std::vector<double> exact = green.spectrum(part);
    const int waves = int(part.kx.size());
#pragma omp parallel for num_threads(threads_)
    for (int ky = 0; ky < grid_.modes(1); ++ky)
        for (int kz = 0; kz < grid_.modes(2); ++kz) {
            const double* from = &exact[kz * part.plane_size() + std::size_t(ky) * waves];
            Real* to = spectrum_.data() + (std::size_t(ky) * grid_.modes(2) + kz) * parts * lanes_;
            for (int kx = 0; kx < width; kx += lanes_)
                for (int half = 0; half < parts; ++half)
                    for (int lane = 0; lane < lanes_; ++lane) {
                        const int wave = (kx + lane) * parts + half;
                        to[kx * rows + half * lanes_ + lane] = wave < waves ? Real(from[wave]) : 0;
                    }
        }
}

// The outer passes write and read the messages themselves.
template <class Real>
void Sweeps<Real>::convolve() const {
    void* modes = values();
    if (layers_.is_needed()) modes = layers_.outbox();
    sweep_planes(Way::there, modes);
    layers_.with_share(values(), [&] { sweep(Way::both, grid_, values(), own_.end - own_.first); });
    sweep_planes(Way::back, modes);
}

template <class Real>
void Sweeps<Real>::sweep_planes(Way way, void* modes) const {
    if (!strips_.is_needed()) return sweep(way, slab_, modes, slab_.planes);
    detail::FftGrid columns = slab_;
    columns.cells[1] = grid_.cells[1];
    columns.pitch = strips_.planes() * lanes_;
    if (way == Way::there) {
        sweep(way, slab_, modes, 1, PlaneAxes::x);
        strips_.to_slab(planes_.data(), CopyRows{1});
        sweep(way, columns, modes, 1, PlaneAxes::y);
    } else {
        sweep(way, columns, modes, 1, PlaneAxes::y);
        strips_.to_share(planes_.data(), CopyRows{1});
        sweep(way, slab_, modes, 1, PlaneAxes::x);
    }
}

template <class Real>
void Sweeps<Real>::sweep(Way way, const detail::FftGrid& grid, void* modes, int items,
                         PlaneAxes axes) const {
    if (items == 0) return;
    const std::array along{&tables_[0].line(), &tables_[1].line(), &tables_[2].line()};
#pragma omp parallel num_threads(threads_)
    {
        const int thread = omp_get_thread_num();
        const Sweep<Real> view{way,
                               axes,
                               grid,
                               along,
                               values(),
                               modes,
                               share_,
                               own_.first % grid.line(1),
                               spectrum_.data(),
                               lines_.data() + thread * line_size_,
                               planes_.data() + thread % slab_.planes * plane_size_,
                               axes == PlaneAxes::x ? strip_rows_ : grid_.cells[1]};
        // With too few items, the first threads get them.
#pragma omp for schedule(static, divide_up(items, omp_get_num_threads())) nowait
        for (int item = 0; item < items; ++item) run_(view, item);
    }
}

template class Sweeps<float>;
template class Sweeps<double>;

}  // namespace poisson_gravity::cpu
