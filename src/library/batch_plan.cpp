#include <cmath>

#include "CPU_Solver/team/team_copy.hpp"
#include "detail/arithmetic.hpp"
#include "detail/batch_solver.hpp"
#include "detail/numerics/kick.hpp"
#include "detail/require.hpp"
#include "poisson_gravity/batch.hpp"
#include "src/library/arrays.hpp"
#include "src/library/failures.hpp"
#include "src/library/settings.hpp"
#include "src/library/solver_handle.hpp"

namespace poisson_gravity {
namespace {

using detail::kicks;
using detail::present;
using detail::require;
using detail::require_within;
using detail::solves;

void validate_geometry(PatchGeometry geometry) {
    detail::validate_patch_size(geometry.cells);
    require_within("pot_ghost", geometry.pot_ghost, 1, 5);
    require_within("gra_ghost", geometry.gra_ghost, 0, geometry.pot_ghost == 1 ? 1 : 2);
}

template <class Real>
void validate_batch(const Batch<Real>& batch, const BatchConfig& config) {
    require(batch.patches <= config.max_patches, "the batch has ", batch.patches,
            " patches; the plan was made for at most ", config.max_patches);
    require(std::isfinite(batch.cell_size) && batch.cell_size > 0, "cell_size is ", batch.cell_size,
            "; allowed: a finite number above 0");
    require(batch.potential != nullptr, "the batch has no potential array");
    if (solves(config.operation)) {
        require(std::isfinite(batch.poisson_coefficient), "poisson_coefficient is not finite");
        require(batch.density != nullptr && batch.coarse_potential != nullptr,
                "a solve needs the density and coarse_potential arrays");
    }
    if (kicks(config.operation)) {
        require(std::isfinite(batch.time_step), "time_step is not finite");
        require(batch.fluid != nullptr, "a kick needs the fluid array");
    }
}

// The backends then tell the operation from the arrays that remain.
template <class Real>
Batch<Real> without_unused_arrays(Batch<Real> batch, Operation operation) {
    if (!solves(operation)) batch.density = batch.coarse_potential = nullptr;
    if (!kicks(operation)) batch.fluid = nullptr;
    return batch;
}

// With its defaults filled in.
BatchConfig checked_config(BatchConfig config) {
    const detail::DefaultArithmetic arithmetic;
    validate_geometry(config.geometry);
    require_within("max_patches", config.max_patches, std::size_t{1}, max_batch_patches);
    require(config.operation == Operation::solve || config.operation == Operation::kick ||
                config.operation == Operation::solve_and_kick,
            "unknown operation; allowed: solve, kick, solve_and_kick");
    config.solver = detail::checked_options(config.solver, Scheme::direct);
    require(config.solver.scheme != Scheme::composite,
            "the composite scheme solves hierarchies; allowed for a batch: sor, mg, direct");
    config.execution = detail::checked_execution(config.execution);
    const int reach = detail::gradient_reach(config.solver.gradient);
    require(!kicks(config.operation) || config.geometry.gra_ghost >= reach, "a kick with ",
            static_cast<int>(config.solver.gradient), " points needs a gra_ghost of at least ",
            reach, ", not ", config.geometry.gra_ghost);
    return config;
}

}  // namespace

void validate(const BatchConfig& config) { checked_config(config); }

template <class Real>
BatchPlan<Real>::BatchPlan(const BatchConfig& config) : config_(checked_config(config)) {
    const detail::DefaultArithmetic arithmetic;
    const Execution& execution = config_.execution;
    solver_ =
        detail::held(execution.backend == Backend::gpu
                         ? detail::make_gpu_batch_solver<Real>(config_, cpu::team_copy(execution))
                         : detail::make_cpu_batch_solver<Real>(config_),
                     execution);
}

template <class Real>
BatchPlan<Real>::BatchPlan(BatchPlan&&) noexcept = default;
template <class Real>
BatchPlan<Real>& BatchPlan<Real>::operator=(BatchPlan&&) noexcept = default;
template <class Real>
BatchPlan<Real>::~BatchPlan() = default;

template <class Real>
void BatchPlan<Real>::submit(const Batch<Real>& batch) {
    submit(batch, batch.status == nullptr);
}

template <class Real>
void BatchPlan<Real>::submit(const Batch<Real>& batch, bool reports_failure) {
    const detail::DefaultArithmetic arithmetic;
    detail::BatchSolver<Real>& solver = present(solver_);
    if (batch.patches == 0) return;
    validate_batch(batch, config_);
    const Batch<Real> used = without_unused_arrays(batch, config_.operation);
    detail::validate_arrays(used, config_);
    solver.submit(used, {reports_failure ? solver.failure_log() : nullptr,
                         detail::has_fixed_count(config_.solver)});
}

template <class Real>
Timings BatchPlan<Real>::wait() {
    return detail::wait_for_patches(present(solver_));
}

template <class Real>
PlanInfo BatchPlan<Real>::info() const {
    return present(solver_).info();
}

template class BatchPlan<float>;
template class BatchPlan<double>;

}  // namespace poisson_gravity
