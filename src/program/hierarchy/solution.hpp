// A solution as a hierarchy's plan sees it.
#pragma once

#include "problems/share.hpp"
#include "program/measure/solution.hpp"

namespace poisson_gravity::app {

inline SolutionShape solution_shape(const Hierarchy& hierarchy) {
    const std::size_t cells = cells_per_patch(hierarchy);
    return {.patches = hierarchy.patches(), .potential = cells, .acceleration = 3 * cells};
}

// Of one rank, with all that the scheme can give.
inline SolutionShape solution_shape(const HierarchyProblem& problem, const Share& share,
                                    Scheme scheme) {
    SolutionShape shape = solution_shape(share.own());
    shape.particles = problem.particle_mass.size();
    if (scheme == Scheme::composite && count_faces(problem.hierarchy, GravityFace::open) > 0)
        shape.face_cells = face_start(problem.hierarchy, 6);
    return shape;
}

// The faces of one kind within an array of all six, which may be null.
template <class Real>
std::array<Real*, 6> faces_within(Real* values, const Hierarchy& hierarchy, GravityFace kind) {
    std::array<Real*, 6> faces{};
    for (int face = 0; face < 6; ++face)
        if (values != nullptr && (*hierarchy.gravity_faces)[face] == kind)
            faces[face] = values + face_start(hierarchy, face);
    return faces;
}

// The fields with these arrays as their outputs.
template <class Real>
HierarchyFields<Real> attach(HierarchyFields<Real> fields, const Hierarchy& hierarchy,
                             Solution<Real>& solution) {
    fields.potential = solution.potential.data();
    fields.acceleration = solution.acceleration.data();
    fields.iterations = solution.iterations.data();
    fields.status = solution.status.data();
    fields.particle_potential = solution.particle_potential.data();
    fields.particle_acceleration = solution.particle_acceleration.data();
    fields.open_face_potential =
        faces_within(solution.open_faces.data(), hierarchy, GravityFace::open);
    return fields;
}

}  // namespace poisson_gravity::app
