#include "src/library/analysis/surroundings.hpp"

#include <bit>

#include "detail/numerics/faces.hpp"

namespace poisson_gravity::detail {
namespace {

// The cells by which each level exceeds the next finer one. The force's error falls as their
// square.
constexpr int least_layers = 16;
// The outermost level is so many domains wide. Beyond it, all mass seems to lie at the centre.
constexpr int domains_across = 256;

// A closed axis must be whole cells long on each level.
int levels_to_add(const HostMesh& mesh) {
    const auto longest = unsigned(std::ranges::max(mesh.domain.cells));
    int levels = std::min(int(std::bit_width(longest * domains_across / (4 * least_layers))),
                          int(max_levels) - 1 - mesh.block_level.back());
    for (int axis = 0; axis < 3; ++axis)
        if (!is_open(mesh.faces, axis))
            levels = std::min(levels, std::countr_zero(unsigned(mesh.domain.cells[axis])));
    return levels;
}

// To whole blocks.
CellBox widened(CellBox box, const GravityFaces& faces, std::int64_t layers) {
    for (int axis = 0; axis < 3; ++axis) {
        if (faces[face_number(axis, 0)] == GravityFace::open)
            box.first[axis] = blocks_to(box.first[axis] - layers) * block_side;
        if (faces[face_number(axis, 1)] == GravityFace::open)
            box.end[axis] = blocks_to(box.end[axis] + layers + block_side - 1) * block_side;
    }
    return box;
}

// Open faces see all the mass at the centre of a root cell, so the domain lies there. A mirror lies
// at 0, on a face of each level's cells.
CellBox placed_domain(const HostMesh& mesh, int levels) {
    CellBox box = CellBox::of(mesh.domain, 0);
    for (int axis = 0; axis < 3; ++axis) {
        if (mesh.faces[face_number(axis, 0)] != GravityFace::open) continue;
        const std::int64_t cells = box.end[axis];
        box.first[axis] = mesh.faces[face_number(axis, 1)] == GravityFace::open
                              ? blocks_to(((std::int64_t{1} << levels) - cells) / 2) * block_side
                              : -cells;
        box.end[axis] += box.first[axis];
    }
    return box;
}

// The cells of the given root's level, and of each coarser one.
std::vector<CellBox> regions_of(const HostMesh& mesh, CellBox region, int levels) {
    std::vector<CellBox> regions;
    for (int level = 0; level <= levels; ++level) {
        // What varies along a closed axis fades within about its length.
        std::int64_t layers = least_layers;
        for (int axis = 0; axis < 3 && level == levels; ++axis)
            if (!is_open(mesh.faces, axis)) layers = std::max(layers, region.end[axis]);
        region = regions.emplace_back(widened(region, mesh.faces, layers));
        for (int axis = 0; axis < 3; ++axis) {
            region.first[axis] /= 2;
            region.end[axis] /= 2;
        }
    }
    return regions;
}

// They fill what the outer box has beyond the inner one.
std::vector<Box> slabs_between(const CellBox& inner, CellBox outer) {
    std::vector<Box> slabs;
    for (int axis = 0; axis < 3; ++axis) {
        CellBox below = outer, above = outer;
        below.end[axis] = outer.first[axis] = inner.first[axis];
        above.first[axis] = outer.end[axis] = inner.end[axis];
        for (const CellBox& slab : {below, above})
            if (!slab.empty()) slabs.push_back({slab.first, slab.end});
    }
    return slabs;
}

void shift(Box& box, const Corner& cells, int times) {
    for (int axis = 0; axis < 3; ++axis) {
        box.first[axis] += cells[axis] * (std::int64_t{1} << times);
        box.end[axis] += cells[axis] * (std::int64_t{1} << times);
    }
}

}  // namespace

SurroundedMesh surrounded(const Hierarchy& hierarchy, const HostMesh& mesh) {
    const int added = levels_to_add(mesh);
    const CellBox given = placed_domain(mesh, added);
    const std::vector<CellBox> regions = regions_of(mesh, given, added);

    Hierarchy wide;
    wide.gravity_faces = mesh.faces;
    wide.root_cell_widths.emplace();
    Corner to_root{}, to_given{};  // in cells of the new root, and of the given one
    for (int axis = 0; axis < 3; ++axis) {
        const CellBox& root = regions.back();
        to_root[axis] = -root.first[axis];
        to_given[axis] = to_root[axis] * (std::int64_t{1} << added) + given.first[axis];
        wide.root_cells[axis] = int(root.end[axis] - root.first[axis]);
        (*wide.root_cell_widths)[axis] = std::ldexp(mesh.domain.widths[axis], added);
        wide.origin[axis] =
            mesh.domain.origin[axis] - double(to_given[axis]) * mesh.domain.widths[axis];
    }
    for (int level = 0; level < added; ++level)
        wide.boxes.push_back({{regions[added - level].first, regions[added - level].end}});
    wide.boxes.push_back(slabs_between(given, regions.front()));
    for (int level = 0; level <= added; ++level)
        for (Box& box : wide.boxes[level]) shift(box, to_root, level);

    const std::vector<std::vector<Box>> levels = boxes_of(hierarchy);
    wide.boxes.resize(added + levels.size());
    for (std::size_t level = 0; level < levels.size(); ++level)
        for (const Box& box : levels[level])
            shift(wide.boxes[added + level].emplace_back(box), to_given, mesh.block_level[level]);
    wide.ratios.assign(added, 2);
    wide.ratios.insert(wide.ratios.end(), hierarchy.ratios.begin(), hierarchy.ratios.end());
    return {wide, std::size_t(added)};
}

}  // namespace poisson_gravity::detail
