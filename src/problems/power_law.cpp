// rho = (r / w)^-alpha, and phi = 4 pi G w^alpha r^(2 - alpha) / ((3 - alpha) (2 - alpha)).
#include <cmath>

#include "problems/analytic_problem.hpp"

namespace poisson_gravity::app {
namespace {

constexpr double gravitational_constant = 1e-5;
constexpr double width = 410;
constexpr double alpha = 2.1;

// factor * r^exponent. The cusp lies on the z axis, so a quarter of each plane gives the rest.
std::vector<double> power_of_radius(std::size_t patch, Cube cube, double factor, double exponent) {
    std::vector<double> values(cubed(cube.side));
    const int last = cube.side - 1;
    for (int k = 0; k <= last; ++k) {
        const double z = cube.coordinate(k) + patch_shift * static_cast<double>(patch);
        for (int j = 0; 2 * j <= last; ++j)
            for (int i = 0; 2 * i <= last; ++i) {
                const double x = cube.coordinate(i);
                const double y = cube.coordinate(j);
                const double value = factor * std::pow(x * x + y * y + z * z, exponent / 2);
                for (const int row : {j, last - j})
                    for (const int column : {i, last - i})
                        values[(k * cube.side + row) * cube.side + column] = value;
            }
    }
    return values;
}

class PowerLaw final : public AnalyticProblem {
public:
    explicit PowerLaw(PatchGeometry geometry)
        : AnalyticProblem(geometry, /*cell_size=*/1, gravitational_constant) {}

    std::vector<double> density(std::size_t patch, Cube cube) const override {
        return power_of_radius(patch, cube, std::pow(width, alpha), -alpha);
    }

    std::vector<double> potential(std::size_t patch, Cube cube) const override {
        const double factor =
            settings().poisson_coefficient * std::pow(width, alpha) / ((3 - alpha) * (2 - alpha));
        return power_of_radius(patch, cube, factor, 2 - alpha);
    }

    // Cell centres undersample the cusp, which costs about 5% next to it.
    double discretisation_bound() const override { return 0.06; }
};

}  // namespace

std::unique_ptr<AnalyticProblem> make_power_law(PatchGeometry geometry) {
    return std::make_unique<PowerLaw>(geometry);
}

}  // namespace poisson_gravity::app
