// The Green's functions that a root is convolved with. Both backends take them from here.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "detail/mesh/image_transform.hpp"
#include "detail/numerics/stencil_weights.hpp"

namespace poisson_gravity::cpu {

// Of the second difference on a periodic line.
inline double line_eigenvalue(int mode, int length) {
    return -4 * std::pow(std::sin(std::numbers::pi * mode / length), 2);
}

std::vector<double> summed(const detail::SpectrumFactors& factors, int threads);

// Solves the seven-point equation on a periodic grid. The mean of the source drops out.
detail::GreenFunction periodic_green_function(
    const detail::FftGrid& grid, int threads,
    const detail::Vector3& weights = detail::cubic_weights);

// Sums point masses in empty space. `self_weight` stands for 1 / distance at distance 0.
detail::GreenFunction point_mass_green_function(const std::array<int, 3>& cells, double self_weight,
                                                int threads);

// Solves the seven-point equation in a space that is empty beyond the open faces. With fewer than
// three open axes that leaves a constant free: a cell's source then adds nothing to the mean
// potential of its own plane, or line, along the closed axes.
detail::GreenFunction lattice_green_function(
    const detail::ImageAxes& axes, int threads,
    const detail::Vector3& weights = detail::cubic_weights);

// Of the seven-point equation on the grid of these images, with any faces.
inline detail::GreenFunction green_function(const detail::ImageAxes& axes, int threads,
                                            const detail::Vector3& weights) {
    if (std::ranges::any_of(axes, &detail::ImageAxis::open))
        return lattice_green_function(axes, threads, weights);
    return periodic_green_function(grid_of(axes), threads, weights);
}

}  // namespace poisson_gravity::cpu
