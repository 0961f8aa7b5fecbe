#include "detail/hierarchy_solver.hpp"
#include "GPU_API/absent/no_cuda.hpp"

namespace poisson_gravity::detail {

template <class Real>
SolverPointer<Real> make_gpu_solver(const PatchLayout&, const MeshUpdate&, const HierarchyConfig&) {
    gpu::no_cuda();
}

template <class Real>
SolverPointer<Real> make_gpu_solver(const CompositeLayout&, const MeshUpdate&,
                                    const HierarchyConfig&) {
    gpu::no_cuda();
}

template SolverPointer<float> make_gpu_solver(const CompositeLayout&, const MeshUpdate&,
                                              const HierarchyConfig&);
template SolverPointer<double> make_gpu_solver(const CompositeLayout&, const MeshUpdate&,
                                               const HierarchyConfig&);
template SolverPointer<float> make_gpu_solver(const PatchLayout&, const MeshUpdate&,
                                              const HierarchyConfig&);
template SolverPointer<double> make_gpu_solver(const PatchLayout&, const MeshUpdate&,
                                               const HierarchyConfig&);

}  // namespace poisson_gravity::detail
