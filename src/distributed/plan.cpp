#include "poisson_gravity/mpi.hpp"
#include "src/distributed/mpi_network.hpp"

namespace poisson_gravity {

template <class Real>
HierarchyPlan<Real> distributed_plan(MPI_Comm communicator, const Hierarchy& own,
                                     const HierarchyConfig& config, const MpiOptions& options) {
    return {own, config, std::make_unique<detail::MpiNetwork>(communicator, options)};
}

template HierarchyPlan<float> distributed_plan(MPI_Comm, const Hierarchy&, const HierarchyConfig&,
                                               const MpiOptions&);
template HierarchyPlan<double> distributed_plan(MPI_Comm, const Hierarchy&, const HierarchyConfig&,
                                                const MpiOptions&);

}  // namespace poisson_gravity
