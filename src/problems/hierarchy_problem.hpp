// What describes a hierarchy's problem apart from its grid values, which are large and are made or
// read straight into the arrays that a run solves.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::app {

inline std::size_t cells_per_patch(const Hierarchy& hierarchy) {
    return cubed(hierarchy.patch_size);
}
inline std::size_t count_cells(const Hierarchy& hierarchy) {
    return hierarchy.patches() * cells_per_patch(hierarchy);
}
inline std::size_t count_root_cells(const Hierarchy& hierarchy) {
    return hierarchy.levels[0].size() * cells_per_patch(hierarchy);
}

// The schemes of one method solve the same equations, and must agree.
enum class Method { patch, composite };

constexpr Method method_of(Scheme scheme) {
    return scheme == Scheme::composite ? Method::composite : Method::patch;
}

inline int count_faces(const Hierarchy& hierarchy, GravityFace kind) {
    const GravityFaces faces = *hierarchy.gravity_faces;
    return static_cast<int>(std::count(faces.begin(), faces.end(), kind));
}

// Whether no face fixes the potential, so that the means of source and potential are removed.
inline bool potential_floats(const Hierarchy& hierarchy) {
    return count_faces(hierarchy, GravityFace::open) +
               count_faces(hierarchy, GravityFace::dirichlet) ==
           0;
}

// The only gravity that the patch method solves.
inline bool is_periodic_or_isolated(const Hierarchy& hierarchy) {
    return count_faces(hierarchy, GravityFace::periodic) == 6 ||
           count_faces(hierarchy, GravityFace::open) == 6;
}

// For a problem without gas of its own. The program's checks read the faces that a plan will take.
inline void let_gas_follow_gravity(Hierarchy& hierarchy) {
    const GravityFaces gravity = *hierarchy.gravity_faces;
    for (std::size_t face = 0; face < gravity.size(); ++face)
        hierarchy.gas_faces[face] =
            gravity[face] == GravityFace::periodic ? Boundary::periodic : Boundary::outflow;
}

// Where a face starts in an array of all six, one after the other. "Face" 6 gives its size.
inline std::size_t face_start(const Hierarchy& hierarchy, int face) {
    std::size_t start = 0;
    for (int earlier = 0; earlier < face; ++earlier) start += hierarchy.face_cells(earlier);
    return start;
}

inline bool touches_face(const Hierarchy& hierarchy, std::size_t level, const Corner& patch,
                         int face) {
    const std::int64_t cells = std::int64_t{hierarchy.root_cells[face / 2]} << level;
    return patch[face / 2] == (face % 2 == 0 ? 0 : cells - hierarchy.patch_size);
}

inline double cell_size(const Hierarchy& hierarchy, std::size_t level) {
    return std::ldexp(hierarchy.root_cell_size, -static_cast<int>(level));
}

struct HierarchyProblem {
    Hierarchy hierarchy;  // with the patches of all ranks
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

// The number of a level's first patch.
inline std::size_t first_patch(const Hierarchy& hierarchy, std::size_t level) {
    std::size_t first = 0;
    for (std::size_t coarser = 0; coarser < level; ++coarser)
        first += hierarchy.levels[coarser].size();
    return first;
}

// The level and the corner of a patch that is counted over all levels.
inline std::pair<std::size_t, Corner> locate_patch(const Hierarchy& hierarchy, std::size_t patch) {
    std::size_t level = 0;
    while (patch >= hierarchy.levels[level].size()) patch -= hierarchy.levels[level++].size();
    return {level, hierarchy.levels[level][patch]};
}

}  // namespace poisson_gravity::app
