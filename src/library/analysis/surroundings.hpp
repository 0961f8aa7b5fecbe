// A mesh within empty, ever coarser levels that reach far beyond its open faces.
#pragma once

#include <cstddef>

#include "poisson_gravity/hierarchy.hpp"
#include "src/library/analysis/host_mesh.hpp"

namespace poisson_gravity::detail {

struct SurroundedMesh {
    Hierarchy hierarchy;       // of boxes, of which the given ones come last
    std::size_t added_levels;  // under the given root
};

SurroundedMesh surrounded(const Hierarchy& hierarchy, const HostMesh& mesh);

}  // namespace poisson_gravity::detail
