// Sums of seeded Plummer spheres.
#include <array>
#include <cmath>
#include <cstdint>
#include <random>

#include "problems/analytic_problem.hpp"
#include "problems/plummer.hpp"

namespace poisson_gravity::app {
namespace {

constexpr double clumps_gravity = 1;
constexpr int spheres_per_patch = 4;

// In patch widths. The smallest core spans two cells at patch size 8: resolved, but far from the
// interpolated first guess.
constexpr double largest_offset = 0.9;
constexpr double smallest_core = 0.25;
constexpr double largest_core = 0.6;

struct Clump {
    double x, y, z;
    double core;
    double mass;
};

std::array<Clump, spheres_per_patch> spheres_of(std::size_t patch) {
    // The engine's sequence is fixed by the standard; those of the distributions are not.
    std::mt19937_64 engine(patch);
    const auto uniform = [&engine](double low, double high) {
        return low + (high - low) * std::ldexp(static_cast<double>(engine() >> 11), -53);
    };
    const auto offset = [&uniform] { return uniform(-largest_offset, largest_offset); };
    std::array<Clump, spheres_per_patch> spheres{};
    for (Clump& sphere : spheres)
        sphere = {offset(), offset(), offset(), uniform(smallest_core, largest_core),
                  uniform(0.5, 1.5)};
    return spheres;
}

// Adds up profile(sphere, 1 / sqrt(r^2 + core^2)) over the patch's spheres.
template <class Profile>
std::vector<double> superpose(std::size_t patch, Cube cube, Profile profile) {
    std::vector<double> values(cubed(cube.side));
    for (const Clump& sphere : spheres_of(patch)) {
        double* value = values.data();
        for (int k = 0; k < cube.side; ++k)
            for (int j = 0; j < cube.side; ++j)
                for (int i = 0; i < cube.side; ++i) {
                    const double x = cube.coordinate(i) - sphere.x;
                    const double y = cube.coordinate(j) - sphere.y;
                    const double z = cube.coordinate(k) - sphere.z;
                    const double s = std::sqrt(sphere.core * sphere.core + z * z + y * y + x * x);
                    *value++ += profile(sphere, 1 / s);
                }
    }
    return values;
}

class Clumps final : public AnalyticProblem {
public:
    explicit Clumps(PatchGeometry geometry)
        : AnalyticProblem(geometry, /*cell_size=*/1.0 / geometry.cells, clumps_gravity) {}

    std::vector<double> density(std::size_t patch, Cube cube) const override {
        return superpose(patch, cube, [](const Clump& sphere, double inverse) {
            return plummer_density(sphere.mass, sphere.core, inverse);
        });
    }

    std::vector<double> potential(std::size_t patch, Cube cube) const override {
        return superpose(patch, cube, [](const Clump& sphere, double inverse) {
            return clumps_gravity * plummer_potential(sphere.mass, inverse);
        });
    }

    // Second order in the cell size; the factor is three times the largest seen.
    double discretisation_bound() const override {
        return 0.6 * std::pow(settings().cell_size / smallest_core, 2);
    }
};

}  // namespace

std::unique_ptr<AnalyticProblem> make_clumps(PatchGeometry geometry) {
    return std::make_unique<Clumps>(geometry);
}

}  // namespace poisson_gravity::app
