#include "src/library/grid_plan.hpp"

#include <algorithm>
#include <cmath>

#include "CPU_Solver/root/spectrum.hpp"
#include "CPU_Solver/team/team.hpp"
#include "detail/methods/composite_layout.hpp"
#include "src/library/mesh/layout.hpp"
#include "src/library/settings.hpp"
#include "src/library/solver_handle.hpp"

namespace poisson_gravity::detail {
namespace {

GridLayout grid_layout(const std::array<int, 3>& cells, const std::array<double, 3>& aspect,
                       const GravityFaces& faces, int threads) {
    for (const int count : cells)
        require_within("the number of cells along an axis", count, 1, max_root_cells);
    const ImageAxes axes = folded_if_possible(image_axes(cells, faces));
    GridLayout layout{};
    for (int axis = 0; axis < 3; ++axis) layout.axes[axis] = {axes[axis], aspect[axis]};
    layout.green = cpu::green_function(axes, threads, stencil_weights(aspect));
    return layout;
}

}  // namespace

template <class Real>
GridPlan<Real>::GridPlan(const std::array<int, 3>& cells, const std::array<double, 3>& aspect,
                         const GravityFaces& faces, bool for_force, const Execution& execution) {
    validate_gravity_faces(faces);
    Execution fixed = checked_execution(execution);
    const int threads = cpu::thread_count(execution);
    cpu::with_team(threads, [&] {
        GridLayout layout = grid_layout(cells, aspect, faces, threads);
        layout.in_double = for_force;
        fixed.threads = threads;
        solver_ =
            held(execution.backend == Backend::gpu ? make_gpu_grid_solver<Real>(layout, fixed)
                                                   : make_cpu_grid_solver<Real>(layout, fixed),
                 execution);
    });
}

template <class Real>
GridPlan<Real>::~GridPlan() = default;

template <class Real>
void GridPlan<Real>::solve(const GridFields<Real>& fields) {
    require(std::isfinite(fields.cell_size) && fields.cell_size > 0, "cell_size is ",
            fields.cell_size, "; allowed: a finite number above 0");
    require(std::isfinite(fields.gravitational_constant), "gravitational_constant is not finite");
    solver_->solve(fields);
}

template class GridPlan<float>;
template class GridPlan<double>;

}  // namespace poisson_gravity::detail
