// A caller's mesh and fields, checked for the calls of analysis.hpp.
#pragma once

#include <vector>

#include "detail/methods/submission.hpp"
#include "detail/require.hpp"
#include "detail/strided_field.hpp"
#include "src/library/analysis/block_levels.hpp"

namespace poisson_gravity::detail {

struct LevelBox {
    int level;  // counted in ratios of 2
    CellBox cells;
};

class HostMesh {
public:
    HostMesh(const Hierarchy& hierarchy, const HierarchyConfig& config);

    Domain domain{};  // without margins
    GravityFaces faces{};
    int threads;
    std::vector<LevelBox> boxes;   // in the caller's order
    std::vector<int> block_level;  // of each of the caller's levels

    // Those that hold the boxes and their ancestors, and so many cells around them.
    BlockLevels ringed_blocks(int ring) const;
    // Those that a composite plan has in the domain.
    BlockLevels solver_blocks() const;

private:
    std::vector<std::vector<Corner>> solver_corners_;
    Margins margins_{};
};

inline bool is_open(const GravityFaces& faces, int axis) {
    return faces[2 * axis] == GravityFace::open || faces[2 * axis + 1] == GravityFace::open;
}

// Patches as boxes.
std::vector<std::vector<Box>> boxes_of(const Hierarchy& hierarchy);

// One component of a box's field. It is longer by one along a `staggered` axis.
template <class Value>
CellView<Value> cell_view(const BoxView<Value>& view, const CellBox& box, int component = 0,
                          int staggered = -1) {
    const auto count = [&](int axis) {
        return int(box.end[axis] - box.first[axis]) + (axis == staggered ? 1 : 0);
    };
    const Strides strides =
        all_zero(view.strides) ? packed_strides({count(0), count(1), count(2)}) : view.strides;
    return {view.first + component * strides.component, strides.x, strides.y, strides.z};
}

// view_of(box) gives a field's view.
template <class ViewOf>
void require_views(const char* name, const void* list, std::size_t boxes, const ViewOf& view_of) {
    require(list != nullptr, name, " is null; allowed: a view for each box");
    for (std::size_t box = 0; box < boxes; ++box)
        require(view_of(box).first != nullptr, name, " is null for box ", box);
}

}  // namespace poisson_gravity::detail
