#include "program/equation/reach.hpp"

#include <algorithm>
#include <optional>

namespace poisson_gravity::app {
namespace {

// Of a patch's own level, or of the next coarser where that has none. Values on a face between two
// levels are interpolated along it, which reaches the patches at the edges and corners too.
template <class Want>
void want_neighbours(const Leaves& leaves, std::size_t level, const Corner& corner,
                     const Want& want) {
    const int side = leaves.hierarchy().patch_size;
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
        const std::array steps{neighbour % 3 - 1, neighbour / 3 % 3 - 1, neighbour / 9 - 1};
        Corner beside = corner;
        for (int axis = 0; axis < 3; ++axis) beside[axis] += steps[axis] * side;
        const std::optional<Site> site = leaves.find(level, beside);
        want(site || level == 0 ? site : leaves.find(level - 1, parent_cell(beside)));
    }
}

// The finer patches that share a face with one octant of a patch.
template <class Want>
void want_finer(const Leaves& leaves, std::size_t level, const Corner& corner, int octant,
                const Want& want) {
    const int side = leaves.hierarchy().patch_size;
    for (int face = 0; face < 6; ++face) {
        Corner beside;
        for (int axis = 0; axis < 3; ++axis)
            beside[axis] = 2 * corner[axis] + (octant >> axis & 1) * side;
        beside[face / 2] += face % 2 == 0 ? -side : side;
        want(leaves.find(level + 1, beside));
    }
}

}  // namespace

std::vector<std::size_t> foreign_patches_in_reach(const Leaves& leaves) {
    const Share& share = leaves.share();
    std::vector<std::size_t> patches;
    const auto want = [&](const std::optional<Site>& site) {
        if (site && !share.owns(site->patch)) patches.push_back(site->patch);
    };
    std::size_t patch = 0;
    for (std::size_t level = 0; level < leaves.levels(); ++level)
        for (const Corner& corner : leaves.hierarchy().levels[level]) {
            const auto& children = leaves.children(patch);
            if (!share.owns(patch++) || std::ranges::count(children, Leaves::no_patch) == 0)
                continue;
            want_neighbours(leaves, level, corner, want);
            for (int octant = 0; octant < 8 && level + 1 < leaves.levels(); ++octant)
                if (children[octant] == Leaves::no_patch)
                    want_finer(leaves, level, corner, octant, want);
        }
    return patches;
}

}  // namespace poisson_gravity::app
