#include "problems/analytic_problem.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace poisson_gravity::app {
namespace {

constexpr double time_step = 0.01;
constexpr double fluid_wavelength = 33.3;  // in cells

// A wave along the diagonal, with each component one cell ahead of the one before.
template <class Real>
void fill_fluid(std::size_t patch, int cells, Real* fluid) {
    const double first_cell = 1.5 + patch_shift * static_cast<double>(patch);
    std::vector<Real> wave(3 * cells + fluid_components);
    for (std::size_t step = 0; step < wave.size(); ++step) {
        const double phase = (first_cell + static_cast<double>(step)) / fluid_wavelength;
        wave[step] = static_cast<Real>(2 + std::sin(2 * std::numbers::pi * phase));
    }
    for (int component = 0; component < fluid_components; ++component)
        for (int k = 0; k < cells; ++k)
            for (int j = 0; j < cells; ++j)
                fluid = std::copy_n(&wave[component + k + j], cells, fluid);
}

template <class Real>
void store(const std::vector<double>& values, std::size_t patch, Array<Real>& array) {
    std::copy(values.begin(), values.end(), array.data() + patch * values.size());
}

}  // namespace

AnalyticProblem::AnalyticProblem(PatchGeometry geometry, double cell_size,
                                 double gravitational_constant)
    : settings_{.geometry = geometry,
                .cell_size = cell_size,
                .poisson_coefficient = 4 * std::numbers::pi * gravitational_constant,
                .time_step = time_step,
                .has_fluid = geometry.gra_ghost > 0} {}

template <class Real>
void AnalyticProblem::fill(BatchData<Real>& data) const {
    const PatchGeometry geometry = settings_.geometry;
    const Cube fine{geometry.density_side(), settings_.cell_size};
    const Cube coarse{geometry.coarse_side(), 2 * settings_.cell_size};
#pragma omp parallel for
    for (std::size_t index = 0; index < data.range.count; ++index) {
        const std::size_t patch = data.range.first + index;
        store(density(patch, fine), index, data.density);
        store(potential(patch, coarse), index, data.coarse_potential);
        if (data.settings.has_fluid)
            fill_fluid(patch, geometry.cells, data.fluid.data() + index * geometry.fluid_size());
    }
}

template void AnalyticProblem::fill(BatchData<float>&) const;
template void AnalyticProblem::fill(BatchData<double>&) const;

}  // namespace poisson_gravity::app
