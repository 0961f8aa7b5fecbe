#include "src/library/field_state.hpp"

#include <algorithm>
#include <limits>

#include "detail/device_calls.hpp"
#include "detail/require.hpp"
#include "detail/state_access.hpp"
#include "src/library/fingerprint.hpp"

namespace poisson_gravity::detail {
namespace {

// A solve that is only captured leaves them until it is replayed.
Array<double> nans(std::size_t size, std::optional<int> gpu) {
    Array<double> values(size, gpu ? Placement::device : Placement::pageable, gpu.value_or(0));
    if (gpu)
        fill_with_nan(values.data(), size * sizeof(double), *gpu);
    else
        std::ranges::fill(values.span(), std::numeric_limits<double>::quiet_NaN());
    return values;
}

Array<double> copy_of(const Array<double>& from, std::optional<int> gpu) {
    Array<double> copy = nans(from.size(), gpu);
    if (gpu)
        copy_with_device(copy.data(), from.data(), from.size(), *gpu);
    else
        std::ranges::copy(from.span(), copy.data());
    return copy;
}

}  // namespace

FieldState copy_of(FieldState& state) {
    FieldState copy;
    if (!StateAccess::is_filled(&state)) return copy;
    const std::optional<int> gpu = StateAccess::gpu(copy) = StateAccess::gpu(state);
    StateAccess::values(copy) = copy_of(StateAccess::values(state), gpu);
    StateAccess::detail(copy) = copy_of(StateAccess::detail(state), gpu);
    StateAccess::plan(copy) = StateAccess::plan(state);
    StateAccess::cover(copy) = StateAccess::cover(state);
    return copy;
}

StateKeeper::StateKeeper(const Hierarchy& hierarchy, const HierarchyConfig& config)
    : values_(StateAccess::fixed_values) {
    const bool composite = config.solver.scheme == Scheme::composite;
    const GravityFaces& faces = *hierarchy.gravity_faces;
    if (config.execution.backend == Backend::gpu) gpu_ = config.execution.device;
    plan_ = 1 | fingerprint_of_all(composite, gpu_.value_or(-1), faces, hierarchy.root_cells,
                                   hierarchy.root_widths())
                    << 1;
    for (int face = 0; face < 6; ++face)
        if (composite && faces[face] == GravityFace::open) values_ += hierarchy.face_cells(face);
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
        StateAccess::values(state) = nans(values_, gpu_);
    }
    if (!cover.adds_cells || StateAccess::cover(state) == cover.identity) return;
    StateAccess::detail(state) = nans((cover.first_overlap.size() - 1) * block_cells, gpu_);
    StateAccess::cover(state) = cover.identity;
}

void StateKeeper::mark_filled(FieldState& state) const { StateAccess::plan(state) = plan_; }

}  // namespace poisson_gravity::detail
