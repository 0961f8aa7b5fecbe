#include "src/library/analysis/fill_gaps.hpp"

#include <algorithm>
#include <cmath>

namespace poisson_gravity::detail {
namespace {

// The rises over one cell. With these limits, the three together stay between the neighbours.
Vector3 limited_slopes(const BlockTree& tree, int level, const Corner& cell,
                       const double* density) {
    const auto at = [&](Corner other, int axis, int step) {
        const std::int64_t count = tree.cells_along(axis, level);
        other[axis] += step;
        other[axis] = tree.domain.wraps[axis] ? (other[axis] + count) % count
                                              : std::clamp<std::int64_t>(other[axis], 0, count - 1);
        return density[cell_number(tree, tree.descend(level, block_of(other)), other)];
    };
    const double own = at(cell, 0, 0);
    Vector3 slopes{};
    for (int axis = 0; axis < 3; ++axis) {
        const double below = own - at(cell, axis, -1), above = at(cell, axis, 1) - own;
        if (below * above <= 0) continue;
        const double steepest = 4.0 / 3 * std::min(std::fabs(below), std::fabs(above));
        slopes[axis] = std::clamp((below + above) / 2, -steepest, steepest);
    }
    return slopes;
}

}  // namespace

void fill_gaps(const BlockLevels& blocks, double* density) {
    const auto is_gap = [&](std::size_t cell) { return std::isnan(density[cell]); };
    for (int level = blocks.levels() - 1; level > 0; --level) {
        blocks.for_each_oct(level, 1, [&](std::size_t parent, const auto& children) {
            if (std::ranges::all_of(children, is_gap)) return;
            double sum = 0;
            for (const std::size_t child : children) {
                if (is_gap(child)) density[child] = 0;
                sum += density[child];
            }
            density[parent] = sum / octants;
        });
    }
    for (std::size_t cell = 0; cell < blocks.first(1) * block_cells; ++cell)
        if (is_gap(cell)) density[cell] = 0;

    const BlockTree tree = blocks.tree();
    for (int level = 1; level < blocks.levels(); ++level) {
        blocks.for_each_oct(level, 1, [&](std::size_t parent, const auto& children) {
            if (!is_gap(children[0])) return;
            const BlockCoord& coord =
                blocks.coords(level - 1)[parent / block_cells - tree.first[level - 1]];
            const Corner cell = moved(corner_of(coord), cell_of<block_side>(parent % block_cells));
            const bool is_inside = same_coord(cell, tree.domain.nearest_given(cell, level - 1));
            const Vector3 slopes =
                is_inside ? limited_slopes(tree, level - 1, cell, density) : Vector3{};
            for (int child = 0; child < octants; ++child) {
                double& value = density[children[child]] = density[parent];
                for (int axis = 0; axis < 3; ++axis)
                    value += (cell_of<2>(child)[axis] - 0.5) / 2 * slopes[axis];
            }
        });
    }
}

}  // namespace poisson_gravity::detail
