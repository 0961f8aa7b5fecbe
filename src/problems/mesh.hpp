// A hierarchy's mesh, whether it is given as patches or as boxes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::app {

inline std::size_t extent(const Box& box, int axis) { return box.end[axis] - box.first[axis]; }
inline std::size_t count_cells(const Box& box) {
    return extent(box, 0) * extent(box, 1) * extent(box, 2);
}
// Across the axes before `axes`.
inline std::size_t count_cell_faces(const Box& box, int axes = 3) {
    std::size_t faces = 0;
    for (int axis = 0; axis < axes; ++axis)
        faces += count_cells(box) + count_cells(box) / extent(box, axis);
    return faces;
}

inline bool has_patches(const Hierarchy& hierarchy) { return hierarchy.boxes.empty(); }

inline std::size_t count_levels(const Hierarchy& hierarchy) {
    return hierarchy.levels.size() + hierarchy.boxes.size();
}
inline std::size_t count_boxes(const Hierarchy& hierarchy, std::size_t level) {
    return has_patches(hierarchy) ? hierarchy.levels[level].size() : hierarchy.boxes[level].size();
}
// The number of a level's first box.
inline std::size_t first_box(const Hierarchy& hierarchy, std::size_t level) {
    std::size_t first = 0;
    for (std::size_t coarser = 0; coarser < level; ++coarser)
        first += count_boxes(hierarchy, coarser);
    return first;
}

inline Box box_at(const Hierarchy& hierarchy, std::size_t level, std::size_t index) {
    if (!has_patches(hierarchy)) return hierarchy.boxes[level][index];
    const auto [x, y, z] = hierarchy.levels[level][index];
    const int side = hierarchy.patch_size;
    return {{x, y, z}, {x + side, y + side, z + side}};
}

inline std::size_t cells_per_patch(const Hierarchy& hierarchy) {
    return cubed(hierarchy.patch_size);
}
inline std::size_t count_cells(const Hierarchy& hierarchy, std::size_t level) {
    std::size_t cells = 0;
    for (std::size_t index = 0; index < count_boxes(hierarchy, level); ++index)
        cells += count_cells(box_at(hierarchy, level, index));
    return cells;
}
inline std::size_t count_cells(const Hierarchy& hierarchy) {
    std::size_t cells = 0;
    for (std::size_t level = 0; level < count_levels(hierarchy); ++level)
        cells += count_cells(hierarchy, level);
    return cells;
}
inline std::size_t count_root_cells(const Hierarchy& hierarchy) {
    return hierarchy.face_cells(0) * hierarchy.root_cells[0];
}

// How often a root cell is halved to give a level's cells.
inline std::size_t depth_of(const Hierarchy& hierarchy, std::size_t level) {
    std::size_t depth = 0;
    for (std::size_t coarser = 0; coarser < level; ++coarser)
        depth += coarser < hierarchy.ratios.size()
                     ? std::countr_zero(unsigned(hierarchy.ratios[coarser]))
                     : 1;
    return depth;
}

// Of cubic cells.
inline double cell_size(const Hierarchy& hierarchy, std::size_t depth) {
    return std::ldexp(hierarchy.root_cell_size, -static_cast<int>(depth));
}

inline int count_faces(const Hierarchy& hierarchy, GravityFace kind) {
    return static_cast<int>(std::ranges::count(*hierarchy.gravity_faces, kind));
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

// Spells out Boundary::automatic, since the program's checks and dumps read the gas's faces.
inline void let_gas_follow_gravity(Hierarchy& hierarchy) {
    const GravityFaces gravity = *hierarchy.gravity_faces;
    for (std::size_t face = 0; face < gravity.size(); ++face)
        hierarchy.gas_faces[face] =
            gravity[face] == GravityFace::periodic ? Boundary::periodic : Boundary::outflow;
}

// Where a face of the domain starts in an array of all six. "Face" 6 gives the array's size.
inline std::size_t face_start(const Hierarchy& hierarchy, int face) {
    std::size_t start = 0;
    for (int earlier = 0; earlier < face; ++earlier) start += hierarchy.face_cells(earlier);
    return start;
}

inline bool touches_face(const Hierarchy& hierarchy, std::size_t depth, const Corner& patch,
                         int face) {
    const std::int64_t cells = std::int64_t{hierarchy.root_cells[face / 2]} << depth;
    return patch[face / 2] == (face % 2 == 0 ? 0 : cells - hierarchy.patch_size);
}

}  // namespace poisson_gravity::app
