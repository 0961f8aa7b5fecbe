#include "CPU_Solver/root/spectrum.hpp"

#include <omp.h>

#include <cmath>
#include <deque>
#include <numbers>

#include "CPU_Solver/root/cosine_transform.hpp"
#include "detail/mesh/fft_line.hpp"

namespace poisson_gravity::cpu {
namespace {

using detail::convenient_length;
using detail::FftGrid;

template <class Value>
std::vector<double> tabulate(const FftGrid& grid, int threads, const Value& value) {
    std::vector<double> table(grid.spectrum_size());
    const double normalisation = grid.normalisation();
#pragma omp parallel for num_threads(threads)
    for (int k = 0; k < grid.modes(2); ++k)
        for (int j = 0; j < grid.modes(1); ++j)
            for (int i = 0; i < grid.modes(0); ++i)
                table[grid.spectrum_row(j, k) + i] = normalisation * value(i, j, k);
    return table;
}

std::vector<double> inverse_laplacian(const FftGrid& grid, int threads) {
    std::array<std::vector<double>, 3> eigenvalues;
    for (int axis = 0; axis < 3; ++axis)
        for (int mode = 0; mode < grid.modes(axis); ++mode)
            eigenvalues[axis].push_back(line_eigenvalue(mode, grid.length[axis]));
    return tabulate(grid, threads, [&](int i, int j, int k) {
        return i + j + k == 0 ? 0 : 1 / (eigenvalues[0][i] + eigenvalues[1][j] + eigenvalues[2][k]);
    });
}

void transform_even(const FftGrid& grid, int threads, std::vector<double>& values) {
    struct Axis {
        int size;
        std::size_t stride;
    };
    const Axis x{grid.modes(0), 1};
    const Axis y{grid.modes(1), x.stride * x.size};
    const Axis z{grid.modes(2), y.stride * y.size};
    const auto transform = [&](Axis along, Axis across, Axis slices) {
        std::deque<CosineTransform> of_thread;
        for (int thread = 0; thread < threads; ++thread) of_thread.emplace_back(along.size);
#pragma omp parallel for num_threads(threads)
        for (int slice = 0; slice < slices.size; ++slice)
            for (int line = 0; line < across.size; ++line)
                of_thread[omp_get_thread_num()](
                    &values[slice * slices.stride + line * across.stride], along.stride);
    };
    transform(x, y, z);
    transform(y, x, z);
    transform(z, x, y);
}

std::vector<double> point_mass_spectrum(const FftGrid& grid, int threads, double self_weight) {
    std::vector<double> kernel = tabulate(grid, threads, [=](double i, double j, double k) {
        const double distance = std::sqrt(i * i + j * j + k * k);
        return (distance == 0 ? self_weight : 1 / distance) / (-4 * std::numbers::pi);
    });
    transform_even(grid, threads, kernel);
    return kernel;
}

}  // namespace

detail::GreenFunction periodic_green_function(const std::array<int, 3>& cells, int threads) {
    const FftGrid grid = detail::padded_grid(cells, cells);
    return {grid, [=] { return inverse_laplacian(grid, threads); }};
}

detail::GreenFunction point_mass_green_function(const std::array<int, 3>& cells, double self_weight,
                                                int threads) {
    const FftGrid grid = detail::padded_grid(
        cells, {convenient_length(2 * cells[0]), convenient_length(2 * cells[1]),
                convenient_length(2 * cells[2])});
    return {grid, [=] { return point_mass_spectrum(grid, threads, self_weight); }};
}

}  // namespace poisson_gravity::cpu
