// The sets of patches that ranks trade, against plain sets of coordinates.
#include "src/library/ranks/patch_set.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace poisson_gravity::test {
namespace {

using detail::BlockCoord;
using Coords = std::set<BlockCoord>;

Coords coords_of(const detail::PatchSet& set) {
    Coords coords;
    set.for_each([&](const BlockCoord& patch) { coords.insert(patch); });
    return coords;
}

TEST(PatchSet, HasTheNeighboursChildrenAndParentsOfItsPatches) {
    const detail::PatchGrid grid({{88, 160, 8}, {1, 1, 1}, {}, {true, false, true}}, 0, {});
    std::mt19937 random(1);
    detail::PatchSet set;
    Coords grown, children, parents;
    for (int count = 0; count < 30; ++count) {
        const BlockCoord patch = grid.coord_numbered(random() % grid.size());
        set.add(patch);
        parents.insert(detail::parent_of(patch));
        for (int octant = 0; octant < 8; ++octant) children.insert(detail::child_of(patch, octant));
        for (int direction = 0; direction < 27; ++direction)
            if (const BlockCoord next = grid.wrapped(detail::neighbour_of(patch, direction));
                grid.contains(next))
                grown.insert(next);
    }
    EXPECT_EQ(coords_of(set.grown(grid)), grown);
    EXPECT_EQ(coords_of(set.children()), children);
    EXPECT_EQ(coords_of(set.parents_of_any()), parents);
    EXPECT_EQ(coords_of(set.children().parents_of_all()), coords_of(set));
}

TEST(CellMask, IsCutIntoBoxesThatDoNotOverlap) {
    std::mt19937 random(1);
    detail::CellMask mask, joined;
    int cells = 0, in_boxes = 0;
    for (int count = 0; count < 700; ++count) mask.add(int(random() % 512));
    mask.for_each([&](int) { ++cells; });
    mask.for_each_span([&](const detail::CellSpan& span) {
        joined.add(span);
        in_boxes += span.cells();
    });
    EXPECT_EQ(joined, mask);
    EXPECT_EQ(in_boxes, cells);
}

}  // namespace
}  // namespace poisson_gravity::test
