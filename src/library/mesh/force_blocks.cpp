#include "src/library/mesh/force_blocks.hpp"

#include <algorithm>
#include <cmath>

#include "detail/methods/composite_layout.hpp"
#include "detail/numerics/faces.hpp"

namespace poisson_gravity::detail {
namespace {

// The cells between a body and the edges of its level. Its force on itself falls about as their
// fifth power, and their blocks grow as the third.
int clearance_for(std::size_t bodies) { return bodies <= 8 ? 24 : 12; }

std::int64_t last_block(const Domain& domain, int axis, int level) {
    return blocks_to(domain.cells_along(axis, level) - 1);
}

// A step of over half a block means that the tracker has confused two bodies, or met a periodic
// face.
Vector3 next_position(const HeavyBody& body, int level) {
    const auto [x, y, z] = body.step;
    if (std::ldexp(std::hypot(x, y, z), level) > octant_side) return body.position;
    return {body.position[0] + x, body.position[1] + y, body.position[2] + z};
}

std::vector<BlockCoord> blocks_around(const Vector3& body, const Domain& domain, int level,
                                      int cells) {
    std::array<std::vector<std::int64_t>, 3> along;
    for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t end = domain.cells_along(axis, level);
        const auto centre = std::int64_t(std::floor(std::ldexp(body[axis], level)));
        for (std::int64_t cell = centre - cells; cell <= centre + cells; ++cell) {
            const std::int64_t block =
                blocks_to(domain.wraps[axis] ? (cell % end + end) % end
                                             : std::clamp<std::int64_t>(cell, 0, end - 1));
            if (std::ranges::count(along[axis], block) == 0) along[axis].push_back(block);
        }
    }
    std::vector<BlockCoord> blocks;
    for (const std::int64_t z : along[2])
        for (const std::int64_t y : along[1])
            for (const std::int64_t x : along[0]) blocks.push_back({x, y, z});
    return blocks;
}

// Those that meet any open face. Few do, and a level is slow to go through.
std::vector<BlockCoord> at_open_faces(const CoveringLevel& level, const MeshFrame& frame,
                                      int number) {
    std::vector<BlockCoord> coords;
    if (!has_face(frame.faces, GravityFace::open)) return coords;
    for (const CoveringBlock& block : level.blocks) {
        bool meets = false;
        for (int face = 0; face < 6; ++face)
            meets |= meets_open_face(block.coord, frame, number, face);
        if (meets) coords.push_back(block.coord);
    }
    return coords;
}

template <class IsCrossed>
void cross_faces(CoveringLevel& level, const MeshFrame& frame, int number,
                 const IsCrossed& is_crossed) {
    std::vector<BlockCoord> outer = at_open_faces(level, frame, number);
    for (int face = 0; face < 6; ++face) {
        const int axis = face / 2;
        const std::int64_t on_face = face % 2 == 0 ? 0 : last_block(frame.domain, axis, number);
        for (std::size_t block = is_crossed(face) ? outer.size() : 0; block-- > 0;) {
            BlockCoord coord = outer[block];
            if (!meets_open_face(coord, frame, number, face)) continue;
            for (const std::int64_t at : {on_face, on_face + 2 * (face % 2) - 1}) {
                coord[axis] = at;
                if (level.find(coord) == nullptr) outer.push_back(level.insert(coord).coord);
            }
        }
    }
}

}  // namespace

bool meets_open_face(const BlockCoord& coord, const MeshFrame& frame, int level, int face) {
    const int axis = face / 2;
    return frame.faces[face] == GravityFace::open &&
           (face % 2 == 0
                ? coord[axis] <= 0
                : coord[axis] >= blocks_to(frame.domain.cells_along(axis, level) - block_side));
}

void cross_open_faces(CoveringLevel& level, const MeshFrame& frame, int number) {
    cross_faces(level, frame, number, [](int) { return true; });
}

Margins add_margins(CoveringLevels& levels, const MeshFrame& frame, bool clouds_spill,
                    Ranks* ranks) {
    if (!has_face(frame.faces, GravityFace::open)) return {};
    Sums meeting{};
    if (levels.size() > 1)
        for (const BlockCoord& coord : at_open_faces(levels[1], frame, 1))
            for (int face = 0; face < 6; ++face)
                meeting[face] += Word{meets_open_face(coord, frame, 1, face)};
    if (ranks != nullptr) meeting = ranks->sum(meeting);
    Margins margins{};
    for (int face = 0; face < 6; ++face) {
        if (frame.faces[face] != GravityFace::open || !(clouds_spill || meeting[face] > 0))
            continue;
        // An upper margin also fills the last block.
        margins[face] = block_side + face % 2 * within_block(-frame.domain.cells[face / 2]);
    }
    if (margins != Margins{})
        cross_faces(levels[0], frame, 0, [&](int face) { return margins[face] > 0; });
    return margins;
}

// The blocks of one body may come near another, which then needs the same width of cloud.
void surround_bodies(CoveringLevel& level, const Domain& domain, int number,
                     std::span<const HeavyBody> bodies) {
    const int clearance = clearance_for(bodies.size());
    const auto is_near = [&](const Vector3& body) {
        return std::ranges::any_of(
            blocks_around(body, domain, number, clearance),
            [&](const BlockCoord& coord) { return level.find(coord) != nullptr; });
    };
    std::vector<Vector3> waiting;
    for (const HeavyBody& body : bodies) waiting.push_back(next_position(body, number));
    for (auto body = waiting.begin();
         (body = std::ranges::find_if(waiting, is_near)) != waiting.end();) {
        for (const BlockCoord& coord : blocks_around(*body, domain, number, clearance))
            level.insert(coord);
        waiting.erase(body);
    }
}

}  // namespace poisson_gravity::detail
