#include "src/library/mesh/layout.hpp"

#include <algorithm>

#include "CPU_Solver/root/spectrum.hpp"
#include "CPU_Solver/team/team.hpp"

namespace poisson_gravity::detail {
namespace {

// Below this many patches, one more level would cost more than it saves the bottom's FFT.
constexpr std::size_t most_blocks_above_bottom = 512;

void add_bottom(CompositeLayout& layout, const LevelBox& above, int threads) {
    std::array<int, 3> cells{};
    for (int axis = 0; axis < 3; ++axis) {
        const int margin = above.wraps[axis] ? 1 : 0;
        cells[axis] = int(above.extent[axis]) * octant_side;
        layout.bottom.box.extent[axis] = (above.extent[axis] + 1) / 2 + 2 * margin;
        layout.bottom.origin[axis] = margin * block_side;
    }
    // A correction is zero on an open face, whose potential is known by then.
    GravityFaces of_correction = layout.frame.faces;
    std::ranges::replace(of_correction, GravityFace::open, GravityFace::dirichlet);
    const ImageAxes axes = layout.bottom_axes = image_axes(cells, of_correction);
    layout.bottom_green =
        cpu::periodic_green_function({axes[0].length(), axes[1].length(), axes[2].length()},
                                     threads, stencil_weights(layout.frame.domain.widths));
}

}  // namespace

PatchLayout patch_layout(const Hierarchy& hierarchy, const HierarchyConfig& config) {
    const MeshFrame frame = mesh_frame(hierarchy, config.solver.scheme);
    const int threads = cpu::thread_count(config.execution);
    const bool periodic = hierarchy.gravity_faces == all_faces(GravityFace::periodic);
    return {frame, gas_faces(hierarchy),
            periodic ? cpu::periodic_green_function(hierarchy.root_cells, threads)
                     : cpu::point_mass_green_function(hierarchy.root_cells, config.self_cell_weight,
                                                      threads),
            periodic};
}

CompositeLayout composite_layout(const Hierarchy& hierarchy, const HierarchyConfig& config) {
    const int threads = cpu::thread_count(config.execution);
    CompositeLayout layout{};
    layout.frame = mesh_frame(hierarchy, Scheme::composite);
    layout.root_axes = image_axes(hierarchy.root_cells, layout.frame.faces);
    LevelBox coarsest = layout.frame.root_box;
    for (; coarsest.size() > most_blocks_above_bottom && octant_of(coarsest.extent) == 0;
         ++layout.added_levels)
        coarsest.extent = parent_of(coarsest.extent);
    add_bottom(layout, coarsest, threads);
    if (has_face(layout.frame.faces, GravityFace::open))
        layout.open = cpu::lattice_green_function(layout.root_axes, threads,
                                                  stencil_weights(layout.frame.domain.widths));
    return layout;
}

}  // namespace poisson_gravity::detail
