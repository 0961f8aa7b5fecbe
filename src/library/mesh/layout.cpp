#include "src/library/mesh/layout.hpp"

#include <algorithm>

#include "CPU_Solver/root/spectrum.hpp"
#include "CPU_Solver/team/team.hpp"
#include "detail/mesh/image_transform.hpp"
#include "detail/passes/composite/stretched_bottom.hpp"
#include "src/library/mesh/axis_modes.hpp"

namespace poisson_gravity::detail {
namespace {

// Below this many blocks, one more level would cost more than it saves the bottom's FFT.
constexpr std::size_t most_blocks_above_bottom = 512;

// An odd count is rounded up, unless the other way has the faster transform.
int halved(int cells) {
    const int more = (cells + 1) / 2, fewer = cells / 2;
    return fewer > 0 && radices_of(2 * more).empty() && !radices_of(2 * fewer).empty() ? fewer
                                                                                       : more;
}

// A dirichlet face's equation is not that of an image. Whole images of a closed box would take
// longer than its cycles.
bool convolves(const ImageAxes& root) {
    return std::ranges::any_of(root, &ImageAxis::open) ||
           std::ranges::all_of(root, [](const ImageAxis& axis) {
               return axis.lower == GravityFace::periodic ||
                      (axis.fold == Fold::even && axis.upper == GravityFace::mirror);
           });
}

void add_bottom(CompositeLayout& layout, Backend backend, int threads) {
    const Domain& domain = layout.frame.domain;
    const BlockGrid above = domain.grid(-layout.added_levels);
    Cell cells{};
    Vector3 weights = stencil_weights(domain.widths);
    for (int axis = 0; axis < 3; ++axis) {
        const auto cells_above = int(domain.cells_along(axis, -layout.added_levels));
        const int margin = above.wraps[axis] || cells_above % 2 == 1 ? 1 : 0;
        cells[axis] = halved(cells_above);
        weights[axis] *= std::pow(StretchedAxis{cells_above, cells[axis]}.stretch(), 2);
        layout.bottom.grid.extent[axis] = (above.extent[axis] + 1) / 2 + 2 * margin;
        layout.bottom.origin[axis] = margin * block_side;
    }
    // A correction is zero on an open face, whose potential is known by then.
    GravityFaces of_correction = layout.frame.faces;
    std::ranges::replace(of_correction, GravityFace::open, GravityFace::dirichlet);
    layout.bottom_axes = image_axes(cells, of_correction);
    // Over padding, the smoother reads the bottom's images.
    if (!domain.is_padded(0)) layout.bottom_axes = folded_if_possible(layout.bottom_axes);
    layout.bottom_green = cpu::green_function(layout.bottom_axes, threads, weights);
    if (backend != Backend::gpu || std::ranges::max(cells) > AxisModes::side) return;
    for (int axis = 0; axis < 3; ++axis)
        layout.bottom_modes.push_back(modes_along(layout.bottom_axes[axis], weights[axis]));
}

}  // namespace

PatchLayout patch_layout(const Hierarchy& hierarchy, const HierarchyConfig& config) {
    const MeshFrame frame = mesh_frame(hierarchy, config.solver.scheme);
    const int threads = cpu::thread_count(config.execution);
    const bool periodic = hierarchy.gravity_faces == all_faces(GravityFace::periodic);
    return {frame, gas_faces(hierarchy),
            periodic ? cpu::periodic_green_function(
                           padded_grid(hierarchy.root_cells, hierarchy.root_cells), threads)
                     : cpu::point_mass_green_function(hierarchy.root_cells, config.self_cell_weight,
                                                      threads),
            periodic};
}

CompositeLayout composite_layout(const MeshFrame& frame, const HierarchyConfig& config) {
    const int threads = cpu::thread_count(config.execution);
    CompositeLayout layout{};
    layout.frame = frame;
    layout.tiles = tile_shape(config);
    layout.root_axes = folded_if_possible(image_axes(frame.domain.cells, frame.faces));
    const auto can_halve = [&](int level) {
        const Domain& domain = layout.frame.domain;
        return domain.grid(level).size() > most_blocks_above_bottom && !domain.is_padded(level) &&
               octant_of(domain.grid(level).extent) == 0;
    };
    while (can_halve(-layout.added_levels)) ++layout.added_levels;
    add_bottom(layout, config.execution.backend, threads);
    if (convolves(layout.root_axes))
        layout.root_green =
            cpu::green_function(layout.root_axes, threads, stencil_weights(frame.domain.widths));
    return layout;
}

}  // namespace poisson_gravity::detail
