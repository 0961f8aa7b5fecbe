// The meshes that the suite compares with aligned cubic patches.
#pragma once

#include <array>
#include <compare>
#include <string>

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::bench {

// A cubic root, and perhaps a finer level in its middle.
struct MeshShape {
    int side = 0;          // of the finer level, and of the nearest root of whole patches
    int root_side = side;  // in cells, as the other sides are
    GravityFace faces = GravityFace::periodic;
    int levels = 2;  // 1 or 2
    int ratio = 2;
    std::array<int, 3> widths{1, 1, 1};  // of a cell, in proportion
    int box_side = 0;                    // at most; 0 for patches of 8, all in one array
    bool leaves_only = false;            // needs boxes that the finer level covers wholly or not
    bool face_gradients = false;         // are an output too; they need boxes
    int first_solved = 0;                // 1 for a range, which follows a whole solve

    auto operator<=>(const MeshShape&) const = default;

    MeshShape nearest_patches() const { return {side, side, faces, levels}; }

    // Such as periodic/root:250/levels:2/boxes:64
    std::string name() const;
    // Covered ones included, whether or not a box has them.
    double cells(int first_level = 0) const;
    // Along each axis of the domain.
    int cells_across(int level) const { return level == 0 ? root_side : ratio * root_side; }
    // The cube that a level fills, and that which the finer level covers of the root.
    Box region(int level) const;
    Box covered() const;

    std::vector<Box> boxes(int level) const;  // or patches
    Hierarchy hierarchy() const;
};

bool holds(const Box& box, const Corner& cell);

}  // namespace poisson_gravity::bench
