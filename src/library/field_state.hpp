// A plan's dealings with the caller's FieldState.
#pragma once

#include "detail/mesh/box_cover.hpp"

namespace poisson_gravity::detail {

// No solve may be using it.
FieldState copy_of(FieldState& state);

class StateKeeper {
public:
    // The hierarchy's domain is valid.
    StateKeeper(const Hierarchy& hierarchy, const HierarchyConfig& config);

    // Before a solve. For a range above the root an empty state passes: the method may not need it.
    void prepare(FieldState& state, Levels levels, const BoxCover& cover) const;

    // After a solve that includes the root.
    void mark_filled(FieldState& state) const;

    std::optional<int> gpu() const { return gpu_; }

private:
    std::uint64_t plan_;
    std::optional<int> gpu_;
};

}  // namespace poisson_gravity::detail
