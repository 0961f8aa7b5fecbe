// Everything that happens to one group of patches.
#pragma once

#include "CPU_Solver/group/multigrid.hpp"
#include "CPU_Solver/group/output.hpp"
#include "CPU_Solver/level/gather.hpp"
#include "CPU_Solver/level/halo.hpp"
#include "CPU_Solver/root/sweep_item.hpp"

namespace poisson_gravity::cpu {

template <class V>
void solve(Group<V>& group, int ghosts) {
    load_coarse_potential(group);
    if (group.setup.scheme == Scheme::direct) return solve_directly(group, ghosts);
    start_iterating(group);
    if (group.setup.scheme == Scheme::sor)
        solve_by_sor(group);
    else
        solve_by_multigrid(group);
    // A NaN among the ghosts may not have reached the output yet.
    watch_cube(group, group.potential(), 1, group.setup.geometry.solve_side() - 1);
}

template <class V, class Real = RealOf<V>>
void run_group(const GroupSetup<Real>& setup, const Batch<Real>& batch, Real* acceleration) {
    Group<V> group{setup, batch,
                   detail::source_scale<Real>(batch.poisson_coefficient, batch.cell_size)};
    if (batch.density != nullptr) {
        const int reach = acceleration ? detail::gradient_reach(setup.settings.gradient) : 0;
        solve(group, reach > setup.geometry.gra_ghost ? reach : setup.geometry.gra_ghost);
        store_potential(group);
    } else {
        load_given_potential(group);
    }
    if (batch.fluid != nullptr) kick_fluid(group);
    if (acceleration != nullptr) store_acceleration(group, acceleration);
    store_outcomes(group);
}

template <int bytes, class Real>
inline constexpr EntryPoints<Real> entry_points{
    &run_group<typename VectorOf<Real, bytes>::Type>, &gather_patch<bytes, Real>,
    &interpolate_halo<bytes, Real>, &SweepItem<typename VectorOf<Real, bytes>::Type>::run};

template <int bytes>
constexpr InstructionSet compile_for_vectors(const char* name, const CompositeKernels& composite) {
    return {name, bytes, entry_points<bytes, float>, entry_points<bytes, double>, &composite};
}

}  // namespace poisson_gravity::cpu
