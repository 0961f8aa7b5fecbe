#include <algorithm>
#include <cmath>

#include "CPU_Solver/team/team.hpp"
#include "detail/arithmetic.hpp"
#include "detail/plan_access.hpp"
#include "detail/require.hpp"
#include "poisson_gravity/hierarchy.hpp"
#include "src/library/failures.hpp"
#include "src/library/field_state.hpp"
#include "src/library/kept_margins.hpp"
#include "src/library/mesh/caller_mesh.hpp"
#include "src/library/mesh/layout.hpp"
#include "src/library/ranks/agreement.hpp"
#include "src/library/ranks/divide.hpp"
#include "src/library/settings.hpp"
#include "src/library/solver_handle.hpp"
#include "src/library/submission_check.hpp"

namespace poisson_gravity {
namespace detail {
namespace {

// With the default count of threads filled in, since OpenMP's may change or differ among threads.
HierarchyConfig validated(HierarchyConfig config) {
    const DefaultArithmetic arithmetic;
    config.solver = checked_options(config.solver, Scheme::composite);
    config.execution = checked_execution(config.execution);
    require(std::isfinite(config.self_cell_weight), "self_cell_weight is not finite");
    require(std::isfinite(config.limiter) && config.limiter >= 0, "the limiter is ", config.limiter,
            "; allowed: a finite number, at least 0");
    require_within("max_particles", config.max_particles, std::size_t{0}, max_hierarchy_particles);
    validate_deposit(config.deposit);
    require(config.discretisation == Discretisation::polished ||
                config.discretisation == Discretisation::amrex,
            "unknown discretisation; allowed: polished, amrex");
    config.execution.threads = cpu::thread_count(config.execution);
    return config;
}

// On its way from double precision to the solver.
template <class Real>
std::size_t spectrum_bytes(const GreenFunction& green) {
    return green.grid.spectrum_size() * (sizeof(double) + sizeof(Real));
}

template <class Real>
std::size_t bytes_while_planning(const PatchLayout& layout) {
    return spectrum_bytes<Real>(layout.root);
}

template <class Real>
std::size_t bytes_while_planning(const CompositeLayout& layout) {
    return std::max(spectrum_bytes<float>(layout.bottom_green),
                    layout.root_green ? spectrum_bytes<double>(*layout.root_green) : 0);
}

// Calls use(layout, update) with the layout of the config's method, and with the mesh's blocks.
template <class Use>
void with_first_mesh(CallerMesh& mesh, const Hierarchy& hierarchy, const HierarchyConfig& config,
                     const Use& use) {
    cpu::with_team(cpu::thread_count(config.execution), [&] {
        // A layout has the root's size, so it waits until the boxes are known to fill that.
        mesh.replace(0, levels_of(hierarchy), [&](const MeshUpdate& update) {
            if (config.solver.scheme == Scheme::composite)
                use(composite_layout(mesh.frame().with(update.cover->margins), config), update);
            else
                use(patch_layout(hierarchy, config), update);
        });
    });
}

}  // namespace

template <class Real>
class HierarchyPlanImpl {
public:
    // The config has been validated. `ranks` is null unless the plan is distributed.
    HierarchyPlanImpl(const Hierarchy& hierarchy, const HierarchyConfig& config,
                      std::shared_ptr<Ranks> ranks)
        : config_(config),
          ranks_(std::move(ranks)),
          has_particles_((ranks_ ? ranks_->sum(config.max_particles) : config.max_particles) > 0),
          mesh_(hierarchy, config.solver.scheme, ranks_.get(), has_particles_),
          check_(hierarchy, config),
          states_(hierarchy, config),
          margins_(mesh_.frame().domain, states_.gpu(), ranks_.get()) {
        // A rank without particles of its own still gets those of others.
        config_.max_particles = std::max(config.max_particles, std::size_t{has_particles_});
        with_first_mesh(mesh_, hierarchy, config_, [&](auto layout, const MeshUpdate& update) {
            solver_ = new_solver(std::move(layout), update);
        });
        margins_.follow(solver_->cover());
    }

    Ranks* ranks() const { return ranks_.get(); }
    const HierarchySolver<Real>& solver() const { return *solver_; }
    bool is_composite() const { return config_.solver.scheme == Scheme::composite; }

    void regrid(std::size_t first, const GivenLevels& levels) {
        wait();  // a failure names a box of the mesh that it met
        together([&] {
            if (ranks_) require_same_regrid(*ranks_, first, count_of(levels), levels.index());
            require_within("the first level to replace", first, std::size_t{0},
                           std::size_t(solver_->cover().box_levels()));
            cpu::with_team(regrids_in_team() ? cpu::thread_count(config_.execution) : 1, [&] {
                mesh_.replace(
                    int(first), levels, [&](const MeshUpdate& update) { apply(update); },
                    [&](int level) { return solver_->own_corners(level); },
                    bodies_.follow(solver_->heavy_bodies()));
            });
            margins_.follow(solver_->cover());
        });
    }

    void submit(const HierarchyFields<Real>& fields, bool reports_failure) {
        const auto solve = [&] {
            check_.validate_settings(fields, solver_->cover());
            Submission<Real> job(fields, solver_->cover(), config_);
            job.reports_failure = reports_failure;
            if (ranks_) agree_on(job, *ranks_, check_.faces());
            check_.validate_arrays(job);
            if (fields.state != nullptr) states_.prepare(*fields.state, job.levels, job.cover);
            KeptMargins* margins = margins_.prepare(job, [&] { solver_->finish(); });
            with_team([&] { solver_->submit(job); });
            if (job.wants_samples() && !fields.evaluate_only &&
                job.box_levels.last == job.cover.finest_box_level)
                bodies_.count_solve();
            if (margins != nullptr && !fields.evaluate_only)
                MarginKeeper::mark_solved(*margins, job.cover, job.levels);
            if (fields.state != nullptr && job.levels.first == 0)
                states_.mark_filled(*fields.state);
        };
        if (!ranks_) return solve();
        ranks_->count(&Communication::solve, [&] { together(solve); });
    }

    Timings wait() {
        const std::optional<Timings> timings = solver_->wait();
        if (!timings) return {};
        if (const std::optional<Convergence> failure = solver_->take_failure())
            throw_failure(*failure, config_.solver.scheme, ranks_ != nullptr, mesh_.noun());
        return *timings;
    }

private:
    using Solver = std::unique_ptr<HierarchySolver<Real>, DestroySolver>;

    Solver new_solver(auto layout, const MeshUpdate& update) const {
        if (ranks_) share(layout, ranks_, has_particles_, cpu::thread_count(config_.execution));
        return held(config_.execution.backend == Backend::gpu
                        ? make_gpu_solver<Real>(layout, update, config_)
                        : make_cpu_solver<Real>(layout, update, config_),
                    config_.execution);
    }

    // Other margins make another root, with other transforms.
    void apply(const MeshUpdate& update) {
        if (update.cover->margins == solver_->cover().margins) return solver_->regrid(update);
        solver_->finish();
        Solver next;
        cpu::with_team(regrids_in_team() ? 1 : cpu::thread_count(config_.execution), [&] {
            next = new_solver(composite_layout(mesh_.frame().with(update.cover->margins), config_),
                              update);
        });
        if (ranks_) ranks_->agree();
        next->succeed(*solver_);
        solver_ = std::move(next);
    }

    // A single GPU regrids itself, so its host starts a team only for a new root.
    bool regrids_in_team() const { return ranks_ || config_.execution.backend == Backend::cpu; }

    void together(const auto& work) const { ranks_ ? ranks_->together(work) : work(); }

    // A GPU plan's host has nothing to share among threads, once the plan is made.
    void with_team(const auto& work) const {
        const Execution& execution = config_.execution;
        cpu::with_team(execution.backend == Backend::cpu ? cpu::thread_count(execution) : 1, work);
    }

    HierarchyConfig config_;
    std::shared_ptr<Ranks> ranks_;
    bool has_particles_;  // on any rank
    CallerMesh mesh_;
    SubmissionCheck<Real> check_;
    StateKeeper states_;
    MarginKeeper margins_;
    BodyTracker bodies_;
    Solver solver_;
};

template <class Real>
void PlanAccess::submit(HierarchyPlan<Real>& plan, const HierarchyFields<Real>& fields,
                        bool reports_failure) {
    present(plan.impl_).submit(fields, reports_failure);
}

template <class Real>
Ranks* PlanAccess::ranks(const HierarchyPlan<Real>& plan) {
    return plan.impl_ != nullptr ? plan.impl_->ranks() : nullptr;
}

template void PlanAccess::submit(HierarchyPlan<float>&, const HierarchyFields<float>&, bool);
template void PlanAccess::submit(HierarchyPlan<double>&, const HierarchyFields<double>&, bool);
template Ranks* PlanAccess::ranks(const HierarchyPlan<float>&);
template Ranks* PlanAccess::ranks(const HierarchyPlan<double>&);

}  // namespace detail

using detail::present;

template <class Real>
HierarchyPlan<Real>::HierarchyPlan(const Hierarchy& hierarchy, const HierarchyConfig& config)
    : impl_(std::make_unique<detail::HierarchyPlanImpl<Real>>(hierarchy, detail::validated(config),
                                                              nullptr)) {}

template <class Real>
HierarchyPlan<Real>::HierarchyPlan(const Hierarchy& own, const HierarchyConfig& config,
                                   std::unique_ptr<detail::Network> network) {
    const auto ranks = std::make_shared<detail::Ranks>(std::move(network));
    ranks->together([&] {
        const HierarchyConfig valid = detail::validated(config);
        detail::require_same_plan(*ranks, own, valid, sizeof(Real));
        impl_ = std::make_unique<detail::HierarchyPlanImpl<Real>>(own, valid, ranks);
    });
}

template <class Real>
std::size_t HierarchyPlan<Real>::host_bytes(const Hierarchy& hierarchy,
                                            const HierarchyConfig& config) {
    const HierarchyConfig valid = detail::validated(config);
    const bool on_cpu = valid.execution.backend == Backend::cpu;
    if (!on_cpu) validate(hierarchy, valid.solver.scheme);
    detail::CallerMesh mesh(hierarchy, valid.solver.scheme, nullptr, valid.max_particles > 0);
    std::size_t bytes = 0;
    detail::with_first_mesh(mesh, hierarchy, valid, [&](const auto& layout, const auto& update) {
        bytes = detail::bytes_while_planning<Real>(layout);
        if (on_cpu)
            bytes += detail::cpu_solver_bytes<Real>(layout, update, valid) +
                     detail::MarginKeeper::bytes_for(*update.cover);
    });
    return bytes;
}

template <class Real>
HierarchyPlan<Real>::HierarchyPlan(HierarchyPlan&&) noexcept = default;
template <class Real>
HierarchyPlan<Real>& HierarchyPlan<Real>::operator=(HierarchyPlan&&) noexcept = default;
template <class Real>
HierarchyPlan<Real>::~HierarchyPlan() = default;

template <class Real>
void HierarchyPlan<Real>::regrid(std::size_t first,
                                 const std::vector<std::vector<Corner>>& levels) {
    present(impl_).regrid(first, std::span(levels));
}

template <class Real>
void HierarchyPlan<Real>::regrid_boxes(std::size_t first,
                                       const std::vector<std::vector<Box>>& levels) {
    present(impl_).regrid(first, std::span(levels));
}

template <class Real>
void HierarchyPlan<Real>::submit(const HierarchyFields<Real>& fields) {
    present(impl_).submit(fields, fields.status == nullptr);
}

template <class Real>
Timings HierarchyPlan<Real>::wait() {
    return present(impl_).wait();
}

template <class Real>
PlanInfo HierarchyPlan<Real>::info() const {
    return present(impl_).solver().info();
}

template <class Real>
std::vector<double> HierarchyPlan<Real>::level_seconds() const {
    return present(impl_).solver().level_seconds();
}

template <class Real>
Convergence HierarchyPlan<Real>::convergence() const {
    detail::require(
        present(impl_).is_composite(),
        "only the composite scheme converges as a whole; the others give each patch a status");
    return impl_->solver().convergence();
}

template <class Real>
Communication HierarchyPlan<Real>::communication() const {
    const detail::Ranks* ranks = present(impl_).ranks();
    return ranks != nullptr ? ranks->latest() : Communication{};
}

template class HierarchyPlan<float>;
template class HierarchyPlan<double>;

}  // namespace poisson_gravity
