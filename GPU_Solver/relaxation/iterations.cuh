// The outer loops of SOR and multigrid. A kernel supplies its own Level, with
//   relax<colour>(step, norms)   updates one colour, with no barrier
//   sync<colour>()               a barrier, after which all threads see that colour
//   combine(norms)               a barrier that gives the patch's norms; in SOR also sync<black>()
// for SOR
//   probe()                      the potential of the cell that the stopping rule watches
// and for multigrid
//   restrict_residual(norms)     fills the bottom level's right side
//   correct()                    solves the bottom level and subtracts the error
#pragma once

#include "GPU_Solver/block/norms.cuh"
#include "GPU_Solver/patch/batch_patch.cuh"
#include "detail/numerics/stopping.hpp"

namespace poisson_gravity::gpu {

template <int colour, class Level, class Real>
PG_DEVICE void half_sweep(Level& level, Real step) {
    NoNorms none;
    level.template relax<colour>(step, none);
    level.template sync<colour>();
}

template <class Level, class Real, int Threads, int Blocks>
PG_DEVICE Outcome iterate_sor(Level& level, BatchPatch<Real, Threads, Blocks>& patch) {
    const detail::SorSettings<Real>& sor = patch.settings().sor;
    detail::SorMonitor<Real> monitor;
    for (int iteration = 1;; ++iteration) {
        half_sweep<detail::red>(level, sor.step);
        Norms<Largest<Real>> norms;
        level.template relax<detail::black>(sor.step, norms);
        norms = level.combine(norms);
        // The probe is black, so threads that run ahead into the red half do not change it.
        const bool converged =
            monitor.converged(sor, norms.residual.value(), norms.potential.value(),
                              level.probe() + patch.reference());
        if ((converged && iteration >= sor.min_iterations) || iteration == sor.max_iterations) {
            // A NaN stops the sweeps, perhaps before it has spread to the output.
            patch.watch(norms.residual.value());
            return {iteration, converged};
        }
    }
}

template <class Real, class Level>
PG_DEVICE void smooth(Level& level, int sweeps) {
    constexpr Real step = detail::relaxation_step(detail::smoothing_omega);
#pragma unroll 1
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        half_sweep<detail::red>(level, step);
        half_sweep<detail::black>(level, step);
    }
}

template <class Level, class Real, int Threads, int Blocks>
PG_DEVICE Outcome iterate_multigrid(Level& level, const BatchPatch<Real, Threads, Blocks>& patch) {
    const detail::MultigridSettings<Real>& multigrid = patch.settings().multigrid;
    detail::MultigridMonitor<Real> monitor;
    for (int cycle = 1;; ++cycle) {
        smooth<Real>(level, multigrid.pre_smoothing);
        Norms<Total<Real>> norms;
        level.restrict_residual(norms);
        norms = level.combine(norms);
        const bool converged =
            monitor.converged(multigrid, norms.residual.value(), norms.potential.value());
        level.correct();
        // A red half-sweep comes before anything reads the red cells of another block.
        level.template sync<detail::black>();
        smooth<Real>(level, multigrid.post_smoothing);
        if (converged || cycle == multigrid.max_cycles) return {cycle, converged};
    }
}

}  // namespace poisson_gravity::gpu
