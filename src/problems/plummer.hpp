// A Plummer sphere of mass M and core radius a, with G = 1. `inverse` is 1 / sqrt(r^2 + a^2).
#pragma once

#include <numbers>

namespace poisson_gravity::app {

constexpr double plummer_density(double mass, double core, double inverse) {
    const double square = inverse * inverse;
    return 0.75 / std::numbers::pi * mass * core * core * square * square * inverse;
}

constexpr double plummer_potential(double mass, double inverse) { return -mass * inverse; }

// The acceleration is this times the vector to the centre.
constexpr double plummer_pull(double mass, double inverse) {
    return mass * inverse * inverse * inverse;
}

}  // namespace poisson_gravity::app
