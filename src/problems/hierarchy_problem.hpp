// What describes a hierarchy's problem apart from its grid values, which are large and are made or
// read straight into the arrays that a run solves.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::app {

inline constexpr int patch_side = hierarchy_geometry.cells;
inline constexpr std::size_t patch_cells = cubed(patch_side);

struct HierarchyProblem {
    Hierarchy hierarchy;
    HierarchyConfig config;
    double gravitational_constant = 1;
    double background_density = 0;
    double density_floor = 0;
    std::vector<double> scale_factors;  // one per level in a comoving run, otherwise none
    std::vector<double> particle_mass;
    std::array<std::vector<double>, 3> particle_position;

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

// The number of a level's first patch.
inline std::size_t first_patch(const Hierarchy& hierarchy, std::size_t level) {
    std::size_t first = 0;
    for (std::size_t coarser = 0; coarser < level; ++coarser)
        first += hierarchy.levels[coarser].size();
    return first;
}

}  // namespace poisson_gravity::app
