// One patch of a batch, as the block or cluster that solves it sees it. Solvers work on the
// potential minus a reference value; this class subtracts it on the way in and adds it on the way
// out.
#pragma once

#include "GPU_Solver/block/cluster.cuh"
#include "GPU_Solver/launch.hpp"
#include "detail/numerics/cube_view.hpp"
#include "detail/numerics/health.hpp"

namespace poisson_gravity::gpu {

// How an iterative solve ended.
struct Outcome {
    int iterations = 0;
    bool converged = true;
};

template <class Real, int Threads, int Blocks = 1>
class BatchPatch {
public:
    // `geometry` equals work.geometry; a kernel passes it to make its parts constants.
    PG_DEVICE BatchPatch(const Work<Real>& work, PatchGeometry geometry, std::size_t index)
        : work_(work),
          geometry_(geometry),
          index_(index),
          density_(work.batch.density + index * geometry.density_size(), geometry.density_side()),
          coarse_(work.batch.coarse_potential + index * geometry.coarse_size()),
          output_(work.batch.potential + index * geometry.output_size(), geometry.output_side()) {}

    PG_DEVICE PatchGeometry geometry() const { return geometry_; }
    PG_DEVICE Real reference() const { return reference_; }
    PG_DEVICE const detail::SolverSettings<Real>& settings() const { return work_.settings; }
    PG_DEVICE LineTables<Real> tables() const { return work_.tables; }

    // The right side at an unknown, counted from 0.
    PG_DEVICE Real source(int i, int j, int k) const {
        return work_.source_scale(__ldg(&density_(i, j, k)));
    }

    // Of the patch that comes this many later.
    PG_DEVICE void prefetch_inputs(int later) const {
        if (index_ + later >= work_.batch.patches) return;
        const auto prefetch = [&](const Real* own, std::size_t size) {
            prefetch_to_l2<Threads, Blocks>(own + later * size, int(size));
        };
        prefetch(coarse_, geometry_.coarse_size());
        prefetch(&density_(0, 0, 0), geometry_.density_size());
    }

    // A solve begins with this. The block passes the coarse cube to keep(index, value), or its
    // share if several blocks divide it.
    template <int Sharing = 1, bool PrefetchesFluid = true, class Keep>
    PG_DEVICE void load_coarse(Keep keep) {
        const int centre = detail::reference_cell(geometry_);
        reference_ = __ldg(&coarse_cube()(centre, centre, centre));
        for_each_index<Threads, Sharing>(int(geometry_.coarse_size()), [&](int index) {
            const Real value = __ldg(coarse_ + index) - reference_;
            health_.watch(value);
            keep(index, value);
        });
        if (PrefetchesFluid && needs_slopes())
            prefetch_to_l2<Threads, Blocks>(fluid(), int(geometry_.fluid_size()));
    }

    PG_DEVICE Real coarse(int i, int j, int k) const {
        return __ldg(&coarse_cube()(i, j, k)) - reference_;
    }

    // At a cell of the output cube.
    PG_DEVICE void store(int i, int j, int k, Real value) {
        const Real potential = value + reference_;
        health_.watch(potential);
        output_(i, j, k) = potential;
    }

    PG_DEVICE void watch(Real value) { health_.watch(value); }

    PG_DEVICE bool needs_slopes() const { return work_.batch.fluid != nullptr; }

    // `phi` has its origin at the first own cell.
    template <class View>
    PG_DEVICE void use_slopes(const View& phi) {
        for_each_cell<Threads, Blocks>(geometry_.cells,
                                       [&](int i, int j, int k) { use_slopes_at(phi, i, j, k); });
    }

    template <class View>
    PG_DEVICE void use_slopes_at(const View& phi, int i, int j, int k) {
        Real* at = &detail::CubeView(fluid(), geometry_.cells)(i, j, k);
        kick_cell(gas_at(at), at, phi, i, j, k);
    }

    // A kick with no solve before it.
    PG_DEVICE void kick_with_given_potential() {
        for_each_cell<Threads>(geometry_.output_side(),
                               [&](int i, int j, int k) { health_.watch(output_(i, j, k)); });
        use_slopes(detail::shifted(output_, geometry_.gra_ghost));
    }

    // The last step, and a barrier.
    PG_DEVICE void report(Outcome outcome) const {
        const bool failed = any_in_cluster<Blocks>(health_.failed());
        if (thread_index() != 0 || block_rank<Blocks>() != 0) return;
        if (work_.batch.iterations != nullptr) work_.batch.iterations[index_] = outcome.iterations;
        const PatchStatus status = failed              ? PatchStatus::not_finite
                                   : outcome.converged ? PatchStatus::converged
                                                       : PatchStatus::iteration_limit;
        if (work_.batch.status != nullptr) work_.batch.status[index_] = status;
        work_.watch.report(detail::as_solve_status(status), index_);
    }

protected:
    PG_DEVICE Real* fluid() const { return work_.batch.fluid + index_ * geometry_.fluid_size(); }

    PG_DEVICE detail::FluidCell<Real> gas_at(const Real* at) const {
        const int stride = cubed(geometry_.cells);
        return {at[0], {at[stride], at[2 * stride], at[3 * stride]}, at[4 * stride]};
    }

    template <class View>
    PG_DEVICE void kick_cell(detail::FluidCell<Real> cell, Real* at, const View& phi, int i, int j,
                             int k) {
        detail::kick(cell, detail::potential_slopes<Real>(phi, i, j, k, settings().gradient),
                     work_.kick_scale);
        health_.watch(cell);
        const int stride = cubed(geometry_.cells);
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) at[(1 + axis) * stride] = cell.momentum[axis];
        at[4 * stride] = cell.energy;
    }

private:
    PG_DEVICE auto coarse_cube() const {
        return detail::CubeView(coarse_, geometry_.coarse_side());
    }

    const Work<Real>& work_;
    PatchGeometry geometry_;
    std::size_t index_;
    detail::CubeView<const Real> density_;
    const Real* coarse_;
    detail::CubeView<Real> output_;
    Real reference_ = 0;
    detail::HealthCheck<Real> health_;
};

}  // namespace poisson_gravity::gpu
