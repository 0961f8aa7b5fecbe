#include "CPU_Solver/group/group_solver.hpp"

#include <utility>

#include "detail/numerics/defaults.hpp"

namespace poisson_gravity::cpu {
namespace {

WorkspaceLayout workspace_layout(PatchGeometry geometry, Scheme scheme) {
    WorkspaceLayout layout;
    const auto reserve = [&](int size) { return std::exchange(layout.size, layout.size + size); };
    const auto reserve_cube = [&](int side) { return reserve(side * plane_stride(side)); };
    layout.potential = reserve_cube(geometry.solve_side());
    layout.coarse = reserve_cube(geometry.coarse_side());
    layout.planes = reserve(fluid_components * plane_stride(geometry.solve_side()));
    if (scheme != Scheme::direct) layout.source = reserve_cube(geometry.density_side());
    if (scheme == Scheme::mg) layout.bottom = reserve_cube(geometry.density_side() / 2);
    return layout;
}

}  // namespace

std::vector<InstructionSet> usable_instruction_sets() {
    std::vector<InstructionSet> sets;
#ifdef __x86_64__
    __builtin_cpu_init();  // a caller may make a plan before main()
#ifndef PG_WITHOUT_AVX512
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        sets.push_back(avx512);
#endif
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) sets.push_back(avx2);
#endif
    sets.push_back(baseline);
    return sets;
}

template <class Real>
GroupSolver<Real>::GroupSolver(detail::MemorySpace& space, PatchGeometry geometry,
                               const SolverOptions& options, const InstructionSet& instructions)
    : setup_{geometry, options.scheme, detail::solver_settings<Real>(options, geometry),
             workspace_layout(geometry, options.scheme)},
      run_(instructions.in<Real>().run_group),
      coefficients_(options.scheme, geometry) {
    // It starts on a cache line and is untouched, so its pages end up near their thread.
    workspace_ = {space, std::size_t(setup_.layout.size) * instructions.vector_bytes};
    setup_.workspace = workspace_.data();
    setup_.basis = coefficients_.basis.data();
    setup_.factors = coefficients_.factors.data();
}

template class GroupSolver<float>;
template class GroupSolver<double>;

}  // namespace poisson_gravity::cpu
