#include "src/library/mesh/axis_modes.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "CPU_Solver/root/spectrum.hpp"

namespace poisson_gravity::detail {
namespace {

// That the axis holds of a mode.
int quarter_waves(const ImageAxis& axis, int mode) {
    if (axis.lower == GravityFace::periodic) return 4 * mode;
    return 2 * mode + int(axis.lower == GravityFace::dirichlet) +
           int(axis.upper == GravityFace::dirichlet);
}

// A periodic axis takes Hartley's modes, which are real.
std::vector<double> mode_values(const ImageAxis& axis, int mode) {
    const double step = std::numbers::pi / 2 * quarter_waves(axis, mode) / axis.cells;
    std::vector<double> values(axis.cells);
    for (int cell = 0; cell < axis.cells; ++cell)
        values[cell] = axis.lower == GravityFace::periodic
                           ? std::cos(step * cell) + std::sin(step * cell)
                       : axis.lower == GravityFace::mirror ? std::cos(step * (cell + 0.5))
                                                           : std::sin(step * (cell + 0.5));
    return values;
}

}  // namespace

AxisModes modes_along(const ImageAxis& axis, double weight) {
    AxisModes modes{};
    for (int mode = 0; mode < axis.cells; ++mode) {
        const std::vector<double> values = mode_values(axis, mode);
        const double norm =
            std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
        for (int cell = 0; cell < axis.cells; ++cell)
            modes.to_modes[cell][mode] = modes.from_modes[mode][cell] = float(values[cell] / norm);
        modes.eigenvalues[mode] =
            float(weight * cpu::line_eigenvalue(quarter_waves(axis, mode), 4 * axis.cells));
    }
    return modes;
}

}  // namespace poisson_gravity::detail
