// A plan's dealings with the caller's FieldState.
#pragma once

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::detail {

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
    Execution execution_;
};

}  // namespace poisson_gravity::detail
