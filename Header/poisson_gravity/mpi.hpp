// One hierarchy across the ranks of an MPI communicator. Link PoissonGravity::mpi.
#pragma once

#include "poisson_gravity/standard.hpp"
#ifdef POISSON_GRAVITY_HAS_CXX17

#include <mpi.h>

#include <optional>

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity {

struct MpiOptions {
    // Whether MPI is given device memory, or else pinned copies. The default is what MPI reports.
    std::optional<bool> cuda_aware;
};

// Each rank gives the same box and settings, and its own patches, of which it may have none on any
// level. Its fields then hold those patches, and any particles.
//
// Every rank makes the plan, and calls regrid() and submit(), in the same order. If one of these
// throws on any rank, it throws the same Error on all.
template <class Real>
HierarchyPlan<Real> distributed_plan(MPI_Comm communicator, const Hierarchy& own,
                                     const HierarchyConfig& config, const MpiOptions& options = {});

}  // namespace poisson_gravity
#endif
