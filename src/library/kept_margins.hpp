// Keeps a field's margins in step with the mesh.
#pragma once

#include "detail/mesh/box_cover.hpp"
#include "detail/ranks/ranks.hpp"

namespace poisson_gravity::detail {

struct MarginKeeper {
    Domain given;
    std::optional<int> gpu;
    Ranks* ranks;  // null unless the plan is distributed

    // Gives `kept` a place for each of the cover's margin blocks, and returns whether those of the
    // wanted levels have values. A block that has none is interpolated from the coarser level,
    // after wait() has let the solves so far finish.
    bool fit(KeptMargins& kept, const BoxCover& cover, Levels wanted,
             const std::function<void()>& wait) const;

    static void mark_solved(KeptMargins& kept, const BoxCover& cover, Levels levels);
};

}  // namespace poisson_gravity::detail
