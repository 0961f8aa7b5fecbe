// validate() accepts, for each method, exactly the hierarchies that a plain reading of the rules
// accepts.
#include "poisson_gravity/hierarchy.hpp"

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdlib>
#include <set>

using namespace poisson_gravity;

namespace {

// Random corners are almost never valid, so start from a tiled root and refine it.
Hierarchy plausible_hierarchy(FuzzedDataProvider& input) {
    Hierarchy hierarchy;
    const std::int64_t side = hierarchy.patch_size = input.PickValueInArray({8, 16, 32});
    for (int axis = 0; axis < 3; ++axis) {
        hierarchy.root_cells[axis] = hierarchy.patch_size * input.ConsumeIntegralInRange(1, 3);
        hierarchy.gas_faces[2 * axis] = hierarchy.gas_faces[2 * axis + 1] =
            static_cast<Boundary>(input.ConsumeIntegralInRange(0, 4));
    }
    hierarchy.gravity_faces =
        all_faces(input.PickValueInArray({GravityFace::periodic, GravityFace::open}));
    if (input.ConsumeBool()) {
        for (GravityFace& face : *hierarchy.gravity_faces)
            face = static_cast<GravityFace>(input.ConsumeIntegralInRange(0, 3));
    }
    std::vector<Corner>& root = hierarchy.levels.emplace_back();
    for (std::int64_t z = 0; z < hierarchy.root_cells[2]; z += side)
        for (std::int64_t y = 0; y < hierarchy.root_cells[1]; y += side)
            for (std::int64_t x = 0; x < hierarchy.root_cells[0]; x += side)
                root.push_back({x, y, z});

    for (int levels = input.ConsumeIntegralInRange(0, 4); levels > 0; --levels) {
        std::vector<Corner> children;
        for (const auto& [x, y, z] : hierarchy.levels.back()) {
            const auto chosen = input.ConsumeIntegral<std::uint8_t>();
            for (int child = 0; child < 8; ++child)
                if (chosen >> child & 1)
                    children.push_back({2 * x + side * (child & 1), 2 * y + side * (child >> 1 & 1),
                                        2 * z + side * (child >> 2)});
        }
        if (children.empty()) break;
        hierarchy.levels.push_back(children);
    }
    return hierarchy;
}

void damage(Hierarchy& hierarchy, FuzzedDataProvider& input) {
    const auto any_of = [&input](auto& values) -> auto& {
        return values[input.ConsumeIntegralInRange<std::size_t>(0, values.size() - 1)];
    };
    std::vector<Corner>& level = any_of(hierarchy.levels);
    switch (input.ConsumeIntegralInRange(0, 8)) {
        case 1: any_of(any_of(level)) = input.ConsumeIntegral<std::int64_t>(); break;
        case 2: any_of(any_of(level)) += input.ConsumeIntegral<std::int8_t>(); break;
        case 3: level.push_back(Corner(any_of(level))); break;
        case 4: any_of(hierarchy.root_cells) = input.ConsumeIntegral<int>(); break;
        case 5:
            any_of(hierarchy.gas_faces) = static_cast<Boundary>(input.ConsumeIntegral<int>());
            std::ranges::replace(hierarchy.gas_faces, Boundary::automatic, Boundary::periodic);
            break;
        case 6:
            any_of(*hierarchy.gravity_faces) =
                static_cast<GravityFace>(input.ConsumeIntegral<int>());
            break;
        case 7: hierarchy.patch_size = input.ConsumeIntegral<int>(); break;
        case 8: hierarchy.patch_size = input.ConsumeIntegralInRange(0, 64); break;
        default: break;
    }
}

bool has_valid_box(const Hierarchy& hierarchy) {
    const int side = hierarchy.patch_size;
    if (side != 8 && side != 16 && side != 32) return false;
    double cells = 1;
    for (int axis = 0; axis < 3; ++axis) {
        const auto [low, high] =
            std::minmax(hierarchy.gas_faces[2 * axis], hierarchy.gas_faces[2 * axis + 1]);
        if (low < Boundary::periodic || high > Boundary::vacuum) return false;
        if (low == Boundary::periodic && high != low) return false;
        if (hierarchy.root_cells[axis] <= 0 || hierarchy.root_cells[axis] % side != 0) return false;
        cells *= hierarchy.root_cells[axis];
    }
    return cells == 1.0 * cubed(side) * hierarchy.levels.front().size();
}

bool has_valid_gravity_faces(const Hierarchy& hierarchy, Scheme scheme) {
    const GravityFaces& faces = *hierarchy.gravity_faces;
    const std::set<GravityFace> kinds(faces.begin(), faces.end());
    if (*kinds.begin() < GravityFace::periodic || *kinds.rbegin() > GravityFace::open) return false;
    if (kinds.contains(GravityFace::open) && kinds.contains(GravityFace::dirichlet)) return false;
    for (int face = 0; face < 6; ++face) {
        const bool periodic = faces[face] == GravityFace::periodic;
        if (periodic && faces[face ^ 1] != faces[face]) return false;
        if (scheme == Scheme::composite) continue;
        if (kinds.size() > 1 || (!periodic && faces[face] != GravityFace::open)) return false;
    }
    return true;
}

// The coarse patches under those that lie a step away: a patch for the composite solve, and a
// parent for the patch method.
bool is_nested(const Hierarchy& hierarchy, Scheme scheme, std::size_t level, const Corner& corner,
               const std::set<Corner>& coarser) {
    const bool weakly = scheme == Scheme::composite;
    const int size = hierarchy.patch_size;
    for (int direction = 0; direction < 27; ++direction) {
        const std::array step{direction % 3 - 1, direction / 3 % 3 - 1, direction / 9 - 1};
        Corner next;
        bool inside = true;
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t side = std::int64_t{hierarchy.root_cells[axis]} << (level - 1);
            next[axis] = size * ((corner[axis] / size + (weakly ? 1 : 2) * step[axis]) >> 1);
            if (weakly ? (*hierarchy.gravity_faces)[2 * axis] == GravityFace::periodic
                       : hierarchy.gas_faces[2 * axis] == Boundary::periodic)
                next[axis] = (next[axis] + side) % side;
            inside = inside && next[axis] >= 0 && next[axis] < side;
        }
        if (inside && !coarser.contains(next)) return false;
    }
    return true;
}

bool is_valid(const Hierarchy& hierarchy, Scheme scheme) {
    if (!has_valid_box(hierarchy) || !has_valid_gravity_faces(hierarchy, scheme)) return false;
    std::set<Corner> coarser;
    for (std::size_t level = 0; level < hierarchy.levels.size(); ++level) {
        std::set<Corner> seen;
        for (const Corner& corner : hierarchy.levels[level]) {
            for (int axis = 0; axis < 3; ++axis)
                if (corner[axis] < 0 || corner[axis] % hierarchy.patch_size != 0 ||
                    corner[axis] >> level >= hierarchy.root_cells[axis])
                    return false;
            if (!seen.insert(corner).second) return false;
            if (level > 0 && !is_nested(hierarchy, scheme, level, corner, coarser)) return false;
        }
        coarser = std::move(seen);
    }
    return true;
}

bool is_accepted(const Hierarchy& hierarchy, Scheme scheme) {
    try {
        validate(hierarchy, scheme);
        return true;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::invalid_argument) throw;
        return false;
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    FuzzedDataProvider input(data, size);
    Hierarchy hierarchy = plausible_hierarchy(input);
    damage(hierarchy, input);
    for (const Scheme scheme : {Scheme::direct, Scheme::composite})
        if (is_accepted(hierarchy, scheme) != is_valid(hierarchy, scheme)) std::abort();
    return 0;
}
