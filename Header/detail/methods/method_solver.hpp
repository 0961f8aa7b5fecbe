// What a plan does around its method. It stands once for all methods and backends.
#pragma once

#include "detail/failure.hpp"
#include "detail/hierarchy_solver.hpp"
#include "detail/methods/box_transfer.hpp"
#include "detail/methods/outcome.hpp"
#include "detail/passes/clouds.hpp"
#include "detail/ranks/particle_exchange.hpp"
#include "detail/state_access.hpp"

namespace poisson_gravity::detail {

// Beyond what the method asks of it, the engine has:
//   regrid(work)                calls work() once the submitted work is done, and waits for it
//   fit(mesh, cover)            sizes its own buffers
//   submit(job, prepare, work)  calls the two with the same job, its fields in the engine's memory
//   succeed(former)             outdates the graphs that another engine has captured
//   slabs(), wait(), failure_log(), info(), level_seconds()
template <class Real, class Method, class Engine, class Space>
class MethodSolver final : public HierarchySolver<Real> {
public:
    using Layout = typename Method::Layout;
    using Job = Submission<Real>;

    template <class... SpaceArguments>
    static SolverPointer<Real> make(const Layout& layout, const MeshUpdate& mesh,
                                    const HierarchyConfig& config,
                                    const SpaceArguments&... arguments) {
        std::unique_ptr<MethodSolver> solver(new MethodSolver(layout, mesh, config, arguments...));
        solver->space_.enforce_limit();
        solver->engine_.regrid([&] { solver->method_.prepare(solver->engine_); });
        return solver;
    }

    // What make() would take. Only the tables are allocated.
    static std::size_t bytes_for(const Layout& layout, const MeshUpdate& mesh,
                                 const HierarchyConfig& config) {
        return MethodSolver(layout, mesh, config, std::size_t{0}).space_.used();
    }

    void regrid(const MeshUpdate& update) override {
        engine_.regrid([&] {
            particle_exchange_.forget_mesh();
            std::optional<Partition> former = replace_mesh(update);
            const int changed = halo_.alone() ? update.first : halo_.partition.first_changed;
            try {
                inherit_ages();
                name_boxes(*update.cover);
                lay_out(changed, *update.cover);
                for (std::size_t level = 0; level < update.cover->levels.size(); ++level)
                    mesh_.renew(engine_, int(level), update.cover->levels[level].renewed);
                if (!Method::is_composite && !halo_.alone()) halo_.ranks().agree();
                method_.prepare(engine_);
            } catch (...) {
                mesh_.undo();
                if (former) halo_.partition = std::move(*former);
                lay_out(changed, *cover_);
                throw;
            }
            cover_ = update.cover;
            if (!halo_.alone()) mesh_.count_regrid();
        });
    }

    void succeed(HierarchySolver<Real>& former) override {
        auto& other = static_cast<MethodSolver&>(former);
        engine_.regrid([&] { mesh_.renew_all(engine_); });
        mesh_.count_regrid();
        engine_.succeed(other.engine_);
        space_.succeed(other.space_);
    }

    void finish() override {
        engine_.regrid([] {});
    }

    std::vector<Vector3> heavy_bodies() override {
        std::vector<Vector3> bodies;
        if constexpr (Method::is_composite)
            if (has_particles_) engine_.regrid([&] { bodies = method_.heavy_bodies(engine_); });
        return bodies;
    }

    const BoxCover& cover() const override { return *cover_; }

    std::vector<Corner> own_corners(int level) override {
        std::vector<Corner> corners;
        engine_.regrid([&] { corners = mesh_.own_corners(engine_, level); });
        return corners;
    }

    void submit(const Job& callers) override {
        const bool has_boxes = !callers.box_levels.empty();
        require(
            callers.levels.first == 0 || !has_boxes ||
                StateAccess::is_filled(callers.fields.state) ||
                !method_.needs_state(callers.fields, callers.levels.first),
            "a solve from level ", callers.box_levels.first,
            " takes the mean density from one that includes the root; give both the same state");
        SolverOptions options = options_;
        if (callers.fields.tolerance) options.composite.tolerance = callers.fields.tolerance;
        const FailureWatch watch{callers.reports_failure ? engine_.failure_log() : nullptr,
                                 has_fixed_count(options)};
        engine_.submit(
            callers,
            [&](const Job& job) {
                if (has_boxes) transfer_.prepare(engine_, job);
            },
            [&](const Job& job) {
                if (!has_boxes) return sample_nothing(job);
                if (!halo_.alone()) return solve_with_others(job, watch);
                solve(job, {job.fields.particles, job.fields.particles.count}, watch);
            });
        was_empty_ = !has_boxes;
    }

    std::optional<Timings> wait() override { return engine_.wait(); }

    std::optional<Convergence> take_failure() override {
        const FailureLog log = std::exchange(*engine_.failure_log(), {});
        if (log.empty()) return std::nullopt;
        return located({{log.status(), log.cycles, log.residual, {}}, log.index()});
    }

    PlanInfo info() const override { return engine_.info(); }
    std::vector<double> level_seconds() const override {
        return engine_.level_seconds(mesh_.levels());
    }
    Convergence convergence() const override {
        return was_empty_ ? Convergence{} : located(method_.outcome(engine_));
    }

private:
    template <class... SpaceArguments>
    MethodSolver(const Layout& layout, const MeshUpdate& mesh, const HierarchyConfig& config,
                 const SpaceArguments&... arguments)
        : options_(config.solver),
          deposit_(config.deposit),
          has_particles_(config.max_particles > 0),
          cover_(mesh.cover),
          space_(arguments...),
          mesh_(space_, layout.frame),
          halo_(layout.sharing, layout.added_levels),
          method_(space_, mesh_, halo_, layout, config),
          transfer_(space_, mesh_, halo_, Method::is_composite),
          particle_exchange_(space_, mesh_, halo_),
          engine_(space_, layout, config) {
        engine_.regrid([&] {
            replace_mesh(mesh);
            name_boxes(*cover_);
            lay_out(0, *cover_);
        });
    }

    void solve(const Job& job, const ParticleLoad& particles, const FailureWatch& watch) {
        transfer_.gather(engine_, job);
        method_.solve(engine_, job, transfer_.blocks(), particles, watch);
        transfer_.fetch_ghost_results(engine_, job);
        if (job.wants_samples() && particles.total > 0) sample(job, particles);
        transfer_.scatter(engine_, job);
        if constexpr (Method::is_composite) {
            if (!transfer_.keeps_detail(job)) return;
            transfer_.gather_returned_potential(engine_, job);
            method_.keep_detail(engine_, job, transfer_.blocks());
        }
    }

    void solve_with_others(const Job& job, const FailureWatch& watch) {
        receive_particles(job);
        method_.require_same_input(engine_, job.fields);
        if (has_particles_)
            particle_exchange_.prepare(engine_, clouds_of(job.fields.particles, job.levels),
                                       job.levels.first, !Method::is_composite, job.polishes());
        halo_.ranks().committed([&] { solve(job, particle_exchange_.deliver(engine_), watch); });
    }

    void sample(const Job& job, const ParticleLoad& particles) {
        const BlockFields<Real>& blocks = transfer_.blocks();
        const auto find = [&](const SampleOutputs<Real>& outputs) {
            method_.sample(engine_,
                           {clouds_of(particles.here, job.levels), job.levels.first,
                            blocks.potential, blocks.acceleration, outputs},
                           job, blocks);
        };
        const SampleOutputs<Real> callers{job.fields.particle_potential,
                                          job.fields.particle_acceleration};
        halo_.alone() ? find(callers) : particle_exchange_.sample(engine_, callers, find);
    }

    // No particle lies on a range without boxes. All bits set make a NaN.
    void sample_nothing(const Job& job) {
        const HierarchyFields<Real>& fields = job.fields;
        receive_particles(job);
        if (fields.particle_potential != nullptr)
            engine_.clear(fields.particle_potential, fields.particles.count, -1);
        if (fields.particle_acceleration != nullptr)
            engine_.clear(fields.particle_acceleration, 3 * fields.particles.count, -1);
    }

    // They come with the first level that is received.
    void receive_particles(const Job& job) {
        engine_.receive(std::max(job.box_levels.first - 1, 0));
    }

    // Returns the former partition.
    std::optional<Partition> replace_mesh(const MeshUpdate& update) {
        if (halo_.alone()) {
            mesh_.replace(engine_, update.first, update.corners);
            return std::nullopt;
        }
        std::vector<std::vector<RegridAge>> ages;
        for (int level = update.first; Method::is_composite && level < mesh_.levels(); ++level)
            ages.push_back(mesh_.ages(engine_, level));
        Partition next =
            halo_.sharing().divide(space_, {update.first, update.corners, halo_.partition, ages,
                                            engine_.slabs(), update.cover->exported});
        engine_.messages()->reserve(next.most_bytes);
        next.replace_levels_of(mesh_, engine_, halo_.ranks().rank());
        return std::exchange(halo_.partition, std::move(next));
    }

    // A block that has only moved to another rank keeps its guess.
    void inherit_ages() {
        std::vector<std::vector<RegridAge>>& ages = halo_.partition.ages;
        for (std::size_t level = 0; level < ages.size(); ++level)
            if (!ages[level].empty()) mesh_.set_ages(engine_, int(level), std::move(ages[level]));
    }

    void name_boxes(const BoxCover& cover) {
        for (std::size_t level = 0; level < cover.levels.size(); ++level)
            mesh_.name_boxes(int(level), cover.levels[level].box_names);
    }

    void lay_out(int first, const BoxCover& cover) {
        method_.lay_out(engine_, first);
        transfer_.fit(cover);
        engine_.fit(mesh_, cover);
        if (!halo_.alone()) engine_.messages()->reserve_for_collectives(halo_.collective_bytes());
    }

    Clouds clouds_of(const Particles& particles, Levels levels) const {
        return {particles, deposit_, mesh_.frame().faces, mesh_.tree(levels.last)};
    }

    Convergence located(const Outcome& outcome) const {
        return outcome.located(*cover_, particle_exchange_.starts());
    }

    SolverOptions options_;
    Deposit deposit_;
    bool has_particles_;
    bool was_empty_ = false;  // the latest range
    std::shared_ptr<const BoxCover> cover_;
    Space space_;
    Mesh mesh_;
    HaloExchange halo_;
    Method method_;
    BoxTransfer<Real> transfer_;
    ParticleExchange<Real> particle_exchange_;
    Engine engine_;  // last, so that it waits for its work before the buffers go
};

}  // namespace poisson_gravity::detail
