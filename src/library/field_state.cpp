#include "src/library/field_state.hpp"

#include <algorithm>
#include <limits>

#include "detail/device_calls.hpp"
#include "detail/require.hpp"
#include "detail/state_access.hpp"
#include "src/library/fingerprint.hpp"

namespace poisson_gravity::detail {
namespace {

// Its values are NaN, which a solve that is only captured leaves until it is replayed.
FieldState unfilled_state(std::size_t size, std::optional<int> gpu) {
    FieldState state;
    StateAccess::gpu(state) = gpu;
    Array<double>& values = StateAccess::values(state);
    values = Array<double>(size, gpu ? Placement::device : Placement::pageable, gpu.value_or(0));
    if (gpu)
        fill_with_nan(values.data(), size * sizeof(double), *gpu);
    else
        std::ranges::fill(values.span(), std::numeric_limits<double>::quiet_NaN());
    return state;
}

}  // namespace

FieldState copy_of(FieldState& state) {
    if (!StateAccess::is_filled(&state)) return {};
    const std::span from = StateAccess::values(state).span();
    const std::optional<int> gpu = StateAccess::gpu(state);
    FieldState copy = unfilled_state(from.size(), gpu);
    double* to = StateAccess::values(copy).data();
    if (gpu)
        copy_with_device(to, from.data(), from.size(), *gpu);
    else
        std::ranges::copy(from, to);
    StateAccess::plan(copy) = StateAccess::plan(state);
    return copy;
}

StateKeeper::StateKeeper(const FieldCounts& counts, const HierarchyConfig& config)
    : values_(StateAccess::fixed_values) {
    const bool composite = config.solver.scheme == Scheme::composite;
    if (config.execution.backend == Backend::gpu) gpu_ = config.execution.device;
    plan_ = 1 | fingerprint_of_all(composite, gpu_.value_or(-1), counts.faces, counts.face_cells,
                                   counts.root_cell_size)
                    << 1;
    for (int face = 0; face < 6; ++face)
        if (composite && counts.faces[face] == GravityFace::open)
            values_ += counts.face_cells[face];
}

void StateKeeper::reserve(FieldState& state) const {
    if (StateAccess::is_filled(&state) && StateAccess::plan(state) == plan_) return;
    state = unfilled_state(values_, gpu_);
}

void StateKeeper::mark_filled(FieldState& state) const { StateAccess::plan(state) = plan_; }

void StateKeeper::require_fit(FieldState& state) const {
    require(!StateAccess::is_filled(&state) || StateAccess::plan(state) == plan_,
            "the state is from a plan of another box, method or device; solve the root with it");
}

}  // namespace poisson_gravity::detail
