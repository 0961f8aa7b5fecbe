// Works out a rank's partition of a mesh.
#pragma once

#include <memory>

#include "detail/hierarchy_solver.hpp"

namespace poisson_gravity::detail {

// Makes the layout that of a plan which these ranks share.
void share(PatchLayout& layout, const std::shared_ptr<Ranks>& ranks, bool has_particles,
           int threads);
void share(CompositeLayout& layout, const std::shared_ptr<Ranks>& ranks, bool has_particles,
           int threads);

}  // namespace poisson_gravity::detail
