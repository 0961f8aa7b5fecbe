#include "src/library/field_state.hpp"

#include "detail/device_calls.hpp"
#include "detail/require.hpp"
#include "detail/state_access.hpp"
#include "src/library/fingerprint.hpp"

namespace poisson_gravity::detail {

StateKeeper::StateKeeper(const FieldCounts& counts, const HierarchyConfig& config)
    : values_(StateAccess::mean_values), execution_(config.execution) {
    const bool composite = config.solver.scheme == Scheme::composite;
    const int device = execution_.backend == Backend::gpu ? execution_.device : -1;
    plan_ = 1 | fingerprint_of_all(composite, device, counts.faces, counts.face_cells,
                                   counts.root_cell_size)
                    << 1;
    for (int face = 0; face < 6; ++face)
        if (composite && counts.faces[face] == GravityFace::open)
            values_ += counts.face_cells[face];
}

void StateKeeper::reserve(FieldState& state) const {
    if (StateAccess::is_filled(&state) && StateAccess::plan(state) == plan_) return;
    const bool on_gpu = execution_.backend == Backend::gpu;
    Array<double> values(values_, on_gpu ? Placement::device : Placement::pageable,
                         execution_.device);
    // A solve that is only captured fills nothing until it is replayed.
    if (on_gpu) fill_with_nan(values.data(), values_ * sizeof(double), execution_.device);
    StateAccess::values(state) = std::move(values);
    StateAccess::plan(state) = 0;
}

void StateKeeper::mark_filled(FieldState& state) const { StateAccess::plan(state) = plan_; }

void StateKeeper::require_fit(FieldState& state) const {
    require(!StateAccess::is_filled(&state) || StateAccess::plan(state) == plan_,
            "the state is from a plan of another box, method or device; solve the root with it");
}

}  // namespace poisson_gravity::detail
