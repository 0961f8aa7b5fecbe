// A regrid knows heavy bodies only from the solve before it. Blocks that trailed a body would drag
// it, so they go where it will be at the next solve.
#pragma once

#include <vector>

#include "detail/numerics/stencil_weights.hpp"

namespace poisson_gravity::detail {

// In root cells.
struct HeavyBody {
    Vector3 position;
    Vector3 step;  // from one solve to the next; far too long if it has wrapped round, or is new
};

class BodyTracker {
public:
    // One that gives the finest level's particles their pull, and so marks a step of theirs.
    void count_solve() { ++solves_; }

    // At each regrid. Particles keep no number, so a body is taken for the nearest former one.
    const std::vector<HeavyBody>& follow(const std::vector<Vector3>& seen);

private:
    std::vector<HeavyBody> bodies_;
    std::size_t solves_ = 0;  // since they were seen
};

}  // namespace poisson_gravity::detail
