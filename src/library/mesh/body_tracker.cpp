#include "src/library/mesh/body_tracker.hpp"

#include <algorithm>
#include <cmath>

namespace poisson_gravity::detail {

const std::vector<HeavyBody>& BodyTracker::follow(const std::vector<Vector3>& seen) {
    std::vector<HeavyBody> bodies;
    for (const Vector3& at : seen) {
        const auto former = std::ranges::min_element(bodies_, {}, [&](const HeavyBody& body) {
            const auto [x, y, z] = body.position;
            return std::hypot(at[0] - x, at[1] - y, at[2] - z);
        });
        HeavyBody& body = bodies.emplace_back(HeavyBody{at, {}});
        for (int axis = 0; axis < 3 && former != bodies_.end(); ++axis)
            body.step[axis] = solves_ > 0 ? (at[axis] - former->position[axis]) / double(solves_)
                                          : former->step[axis];
    }
    solves_ = 0;
    return bodies_ = std::move(bodies);
}

}  // namespace poisson_gravity::detail
