#include "bench/mesh_shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "files/names.hpp"

namespace poisson_gravity::bench {
namespace {

Box cube(std::int64_t first, std::int64_t side) {
    return {{first, first, first}, {first + side, first + side, first + side}};
}

}  // namespace

bool holds(const Box& box, const Corner& cell) {
    for (int axis = 0; axis < 3; ++axis)
        if (cell[axis] < box.first[axis] || cell[axis] >= box.end[axis]) return false;
    return true;
}

std::string MeshShape::name() const {
    std::string name = fmt::format("{}/root:{}/levels:{}/{}", name_of(faces), root_side, levels,
                                   box_side == 0 ? "patches" : fmt::format("boxes:{}", box_side));
    if (widths != nearest_patches().widths)
        name += fmt::format("/widths:{}", fmt::join(widths, "x"));
    if (ratio != 2) name += fmt::format("/ratio:{}", ratio);
    if (leaves_only) name += "/leaves";
    if (face_gradients) name += "/face_gradients";
    if (first_solved > 0) name += "/range";
    return name;
}

double MeshShape::cells(int first_level) const {
    return (first_level == 0 ? std::pow(root_side, 3) : 0) + (levels - 1) * std::pow(side, 3);
}

Box MeshShape::region(int level) const {
    return level == 0 ? cube(0, root_side) : cube((ratio - 1) * side / 2, side);
}

Box MeshShape::covered() const {
    return cube(region(1).first[0] / ratio, levels > 1 ? side / ratio : 0);
}

std::vector<Box> MeshShape::boxes(int level) const {
    const int step = box_side > 0 ? box_side : hierarchy_geometry.cells;
    const std::int64_t first = region(level).first[0], end = region(level).end[0];
    std::vector<Box> boxes;
    for (std::int64_t z = first; z < end; z += step)
        for (std::int64_t y = first; y < end; y += step)
            for (std::int64_t x = first; x < end; x += step) {
                if (leaves_only && level == 0 && holds(covered(), {x, y, z})) continue;
                boxes.push_back(
                    {{x, y, z},
                     {std::min(x + step, end), std::min(y + step, end), std::min(z + step, end)}});
            }
    return boxes;
}

Hierarchy MeshShape::hierarchy() const {
    Hierarchy mesh;
    mesh.root_cells.fill(root_side);
    mesh.root_cell_widths = {1.0 * widths[0], 1.0 * widths[1], 1.0 * widths[2]};
    mesh.gravity_faces = all_faces(faces);
    mesh.ratios = {ratio};
    for (int level = 0; level < levels; ++level) {
        if (box_side > 0) {
            mesh.boxes.push_back(boxes(level));
            continue;
        }
        std::vector<Corner>& corners = mesh.levels.emplace_back();
        for (const Box& patch : boxes(level)) corners.push_back(patch.first);
    }
    return mesh;
}

}  // namespace poisson_gravity::bench
