// What describes a hierarchy's problem apart from its grid values, which are large and are made or
// read straight into the arrays that a run solves.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "problems/mesh.hpp"

namespace poisson_gravity::app {

// The schemes of one method solve the same equations, and must agree.
enum class Method { patch, composite };

constexpr Method method_of(Scheme scheme) {
    return scheme == Scheme::composite ? Method::composite : Method::patch;
}

struct HierarchyProblem {
    Hierarchy hierarchy;  // with the boxes of all ranks
    HierarchyConfig config;
    double gravitational_constant = 1;
    double background_density = 0;
    double density_floor = HierarchyFields<double>().density_floor;
    std::vector<double> scale_factors;  // one per level in a comoving run, otherwise none
    // A rank holds consecutive particles of the input.
    std::size_t all_particles = 0;
    std::size_t first_particle = 0;
    std::vector<double> particle_mass;
    std::array<std::vector<double>, 3> particle_position;
    std::vector<double> face_potential;  // of all six faces, or empty for 0
    bool has_gas = false;                // whose faces the patch method takes

    // The fields without their grid arrays. They point into this problem.
    template <class Real>
    HierarchyFields<Real> fields() const {
        const auto& [x, y, z] = particle_position;
        return {.gravitational_constant = gravitational_constant,
                .scale_factors = scale_factors.empty() ? nullptr : scale_factors.data(),
                .background_density = background_density,
                .density_floor = density_floor,
                .particles = {
                    particle_mass.size(), particle_mass.data(), {x.data(), y.data(), z.data()}}};
    }
};

}  // namespace poisson_gravity::app
