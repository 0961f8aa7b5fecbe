#include "CPU_Solver/root/fftw_transforms.hpp"

#include <omp.h>

#include <algorithm>
#include <cstring>

#include "CPU_Solver/root/copy_rows.hpp"

namespace poisson_gravity::cpu {
namespace {

// Lines along z are copied out side by side, this many at a time, so that they stay in cache.
constexpr int block_lines = 16;

// Each plane must be aligned as the first is. Lines along z are padded in cache.
detail::FftGrid laid_out(detail::FftGrid grid) {
    grid.rows = (grid.rows + 7) / 8 * 8;
    return grid;
}

}  // namespace

template <class Real>
FftwTransforms<Real>::FftwTransforms(detail::MemorySpace& space, const detail::GreenFunction& green,
                                     const detail::OwnSlab& own, int threads)
    : transposition_(own.across_layers()),
      grid_(laid_out(green.grid)),
      slab_(own.part_of(grid_)),
      share_(transposition_.share_of(transposition_.is_needed() ? grid_.length[1] : grid_.rows)),
      own_(transposition_.own(grid_.length[1], share_)),
      values_(space, std::max(slab_.size(), grid_.row_size() * share_ * grid_.cells[2])),
      spectrum_(space, green, detail::part_for_rows(grid_, own_)),
      threads_(threads),
      lines_(space, std::size_t(threads) * 2 * block_lines * grid_.length[2]) {
    transposition_.reserve(1, grid_.plane_size() * sizeof(Real),
                           share_ * grid_.row_size() * sizeof(Real));
    if (space.overdrawn()) return;
    using Api = Fftw<Real>;
    const FftwPlanner<Real> planner;
    const int modes = grid_.modes(0);
    const int rows = grid_.cells[1];
    const auto side_by_side = [&](int axis, int lines, Complex* first, int sign) {
        return planner.plan(Api::plan_complex, 1, &grid_.length[axis], lines, first, nullptr, lines,
                            1, first, nullptr, lines, 1, sign);
    };
    forward_x_ = planner.plan(Api::plan_to_complex, 1, &grid_.length[0], rows, plane(0), nullptr, 1,
                              2 * modes, plane_modes(0), nullptr, 1, modes);
    forward_y_ = side_by_side(1, modes, plane_modes(0), FFTW_FORWARD);
    forward_z_ = side_by_side(2, block_lines, lines_of(0), FFTW_FORWARD);
    backward_z_ = side_by_side(2, block_lines, lines_of(0), FFTW_BACKWARD);
    backward_y_ = side_by_side(1, modes, plane_modes(0), FFTW_BACKWARD);
    backward_x_ = planner.plan(Api::plan_to_real, 1, &grid_.length[0], rows, plane_modes(0),
                               nullptr, 1, modes, plane(0), nullptr, 1, 2 * modes);
}

template <class Real>
void FftwTransforms<Real>::convolve() {
    using Api = Fftw<Real>;
#pragma omp parallel for num_threads(threads_)
    for (int z = 0; z < slab_.planes; ++z) {
        clear_padding(z);
        Api::run_to_complex(forward_x_.get(), plane(z), plane_modes(z));
        Api::run_complex(forward_y_.get(), plane_modes(z), plane_modes(z));
    }
    transposition_.with_share(values(), CopyRows{threads_}, [&] { convolve_share(); });
#pragma omp parallel for num_threads(threads_)
    for (int z = 0; z < slab_.planes; ++z) {
        Api::run_complex(backward_y_.get(), plane_modes(z), plane_modes(z));
        Api::run_to_real(backward_x_.get(), plane_modes(z), plane(z));
    }
}

template <class Real>
void FftwTransforms<Real>::convolve_share() {
#pragma omp parallel for num_threads(threads_)
    for (int ky = own_.first; ky < own_.end; ++ky)
        for (int kx = 0; kx < grid_.modes(0); kx += block_lines)
            convolve_along_z(ky, kx, lines_of(omp_get_thread_num()));
}

template <class Real>
void FftwTransforms<Real>::clear_padding(int z) const {
    for (int j = 0; j < grid_.length[1]; ++j) {
        Real* row = plane(z) + j * grid_.row_size();
        std::fill(row + (j < grid_.cells[1] ? grid_.cells[0] : 0), row + grid_.row_size(), 0);
    }
}

template <class Real>
void FftwTransforms<Real>::convolve_along_z(int ky, int first_kx, Complex* lines) const {
    const int count = std::min(block_lines, grid_.modes(0) - first_kx);
    Complex* first = plane_modes(0) + std::size_t(ky - own_.first) * grid_.pitch + first_kx;
    const std::size_t stride = std::size_t(share_) * grid_.pitch;
    std::memset(lines, 0, sizeof(Complex) * block_lines * grid_.length[2]);
    for (int z = 0; z < grid_.cells[2]; ++z)
        std::memcpy(lines + z * block_lines, first + z * stride, sizeof(Complex) * count);

    Fftw<Real>::run_complex(forward_z_.get(), lines, lines);
    for (int kz = 0; kz < grid_.length[2]; ++kz) {
        const Real* factors = spectrum_.view().row(grid_, ky, kz) + first_kx;
        for (int line = 0; line < count; ++line)
            for (Real& part : lines[kz * block_lines + line]) part *= factors[line];
    }
    Fftw<Real>::run_complex(backward_z_.get(), lines, lines);

    for (int z = 0; z < grid_.cells[2]; ++z)
        std::memcpy(first + z * stride, lines + z * block_lines, sizeof(Complex) * count);
}

template <class Real>
typename FftwTransforms<Real>::Complex* FftwTransforms<Real>::lines_of(int thread) {
    return reinterpret_cast<Complex*>(lines_.data()) +
           std::size_t(thread) * block_lines * grid_.length[2];
}

template class FftwTransforms<float>;
template class FftwTransforms<double>;

}  // namespace poisson_gravity::cpu
