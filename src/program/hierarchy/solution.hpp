// A solution as a hierarchy's plan sees it.
#pragma once

#include <vector>

#include "program/hierarchy/input.hpp"
#include "program/measure/solution.hpp"

namespace poisson_gravity::app {

inline SolutionShape solution_shape(const Share& share) {
    return {.patches = share.own_size(box_scalars),
            .potential = share.own_size(cell_scalars),
            .acceleration = share.own_size(cell_vectors)};
}

// Of one rank, with all that the scheme gives and its check needs.
inline SolutionShape solution_shape(const HierarchyInput& input, Scheme scheme) {
    const Hierarchy& hierarchy = input.problem.hierarchy;
    SolutionShape shape = solution_shape(input.share);
    shape.particles = input.problem.particle_mass.size();
    if (scheme != Scheme::composite) return shape;
    if (count_faces(hierarchy, GravityFace::open) > 0) shape.open_faces = face_start(hierarchy, 6);
    if (input.needs_face_gradients()) shape.face_gradient = input.share.own_size(face_scalars);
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

// A view of each of the rank's boxes, in place of the fields' arrays of patches.
template <class Real>
void view_boxes(const Share& share, Real* face_gradient, HierarchyFields<Real>& fields,
                std::vector<BoxFields<Real>>& views) {
    views.assign(share.own_size(box_scalars), {});
    for (std::size_t slot = 0; slot < views.size(); ++slot) {
        const MeshBox& box = share.own_box(slot);
        BoxFields<Real>& view = views[slot];
        view.density.first = fields.density + cell_scalars.start(box);
        view.potential.first = fields.potential + cell_scalars.start(box);
        if (fields.acceleration != nullptr)
            view.acceleration.first = fields.acceleration + cell_vectors.start(box);
        for (int axis = 0; axis < 3 && face_gradient != nullptr; ++axis)
            view.face_gradient[axis].first =
                face_gradient + face_scalars.start(box) + count_cell_faces(box, axis);
    }
    fields.boxes = views.data();
    fields.density = fields.potential = fields.acceleration = nullptr;
}

// The fields with the solution's arrays as their outputs. They may point into `views`.
template <class Real>
HierarchyFields<Real> attach(HierarchyFields<Real> fields, const Share& share,
                             Solution<Real>& solution, std::vector<BoxFields<Real>>& views) {
    fields.potential = solution.potential.data();
    fields.acceleration = solution.acceleration.data();
    fields.iterations = solution.iterations.data();
    fields.status = solution.status.data();
    fields.particle_potential = solution.particle_potential.data();
    fields.particle_acceleration = solution.particle_acceleration.data();
    fields.open_face_potential =
        faces_within(solution.open_faces.data(), share.own(), GravityFace::open);
    if (!has_patches(share.own()) || solution.face_gradient.size() > 0)
        view_boxes(share, solution.face_gradient.data(), fields, views);
    return fields;
}

}  // namespace poisson_gravity::app
