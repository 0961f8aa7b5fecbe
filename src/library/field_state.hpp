// A plan's dealings with the caller's FieldState.
#pragma once

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::detail {

// No solve may be using it.
FieldState copy_of(FieldState& state);

class StateKeeper {
public:
    StateKeeper(const FieldCounts& counts, const HierarchyConfig& config);

    // Before and after a solve that includes the root.
    void reserve(FieldState& state) const;
    void mark_filled(FieldState& state) const;

    // Before a range above the root. A state that is empty passes: the method may not need it.
    void require_fit(FieldState& state) const;

private:
    std::uint64_t plan_;
    std::size_t values_;
    std::optional<int> gpu_;
};

}  // namespace poisson_gravity::detail
