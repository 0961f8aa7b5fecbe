#include "src/library/field_state.hpp"

#include "detail/require.hpp"
#include "detail/state_access.hpp"
#include "src/library/fingerprint.hpp"
#include "src/library/state_values.hpp"

namespace poisson_gravity::detail {

FieldState copy_of(FieldState& state) {
    FieldState copy;
    if (!StateAccess::is_filled(&state)) return copy;
    const std::optional<int> gpu = StateAccess::gpu(copy) = StateAccess::gpu(state);
    StateAccess::values(copy) = placed(StateAccess::values(state), gpu);
    StateAccess::detail(copy) = placed(StateAccess::detail(state), gpu);
    const KeptMargins& margins = StateAccess::margins(state);
    StateAccess::margins(copy) = {placed(margins.values, gpu), margins.blocks, margins.cover,
                                  margins.levels};
    StateAccess::plan(copy) = StateAccess::plan(state);
    StateAccess::cover(copy) = StateAccess::cover(state);
    return copy;
}

StateKeeper::StateKeeper(const Hierarchy& hierarchy, const HierarchyConfig& config) {
    const bool composite = config.solver.scheme == Scheme::composite;
    const GravityFaces& faces = *hierarchy.gravity_faces;
    if (config.execution.backend == Backend::gpu) gpu_ = config.execution.device;
    plan_ = 1 | fingerprint_of_all(composite, gpu_.value_or(-1), faces, hierarchy.root_cells,
                                   hierarchy.root_widths())
                    << 1;
}

void StateKeeper::prepare(FieldState& state, Levels levels, const BoxCover& cover) const {
    const bool is_filled = StateAccess::is_filled(&state);
    if (!is_filled || StateAccess::plan(state) != plan_) {
        require(
            levels.first == 0 || !is_filled,
            "the state is from a plan of another domain, method or device; solve the root with it");
        if (levels.first > 0) return;
        state = {};
        StateAccess::gpu(state) = gpu_;
        StateAccess::values(state) = nans(StateAccess::all_values, gpu_);
    }
    if (!cover.adds_cells || StateAccess::cover(state) == cover.identity) return;
    StateAccess::detail(state) = nans((cover.first_overlap.size() - 1) * block_cells, gpu_);
    StateAccess::cover(state) = cover.identity;
}

void StateKeeper::mark_filled(FieldState& state) const { StateAccess::plan(state) = plan_; }

}  // namespace poisson_gravity::detail
