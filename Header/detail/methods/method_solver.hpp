// What a plan does around its method. It stands once for all methods and backends.
#pragma once

#include "detail/failure.hpp"
#include "detail/hierarchy_solver.hpp"
#include "detail/methods/outcome.hpp"
#include "detail/methods/packing.hpp"
#include "detail/passes/clouds.hpp"
#include "detail/ranks/borrowed_outputs.hpp"
#include "detail/ranks/particle_post.hpp"
#include "detail/state_access.hpp"

namespace poisson_gravity::detail {

// Beyond what the method asks of it, the engine has:
//   regrid(work)           calls work() once the submitted work is done, and waits for what it adds
//   fit(mesh)              sizes its own buffers
//   submit(traffic, make_room, work)
//                          calls the two with the same fields in the engine's memory
//   slabs(), wait(), failure_log(), info(), level_seconds()
template <class Real, class Method, class Engine, class Space>
class MethodSolver final : public HierarchySolver<Real> {
public:
    using Layout = typename Method::Layout;

    template <class... SpaceArguments>
    static SolverPointer<Real> make(const Layout& layout, LevelCorners levels,
                                    const HierarchyConfig& config,
                                    const SpaceArguments&... arguments) {
        std::unique_ptr<MethodSolver> solver(
            new MethodSolver(layout, levels, config, arguments...));
        solver->space_.enforce_limit();
        solver->engine_.regrid([&] { solver->method_.prepare(solver->engine_); });
        return solver;
    }

    // What make() would take. Only the tables are allocated.
    static std::size_t bytes_for(const Layout& layout, LevelCorners levels,
                                 const HierarchyConfig& config) {
        return MethodSolver(layout, levels, config, std::size_t{0}).space_.used();
    }

    void regrid(int first, LevelCorners levels) override {
        engine_.regrid([&] {
            Partition former = replace_mesh(first, levels);
            const int changed = borders_.alone() ? first : 0;
            try {
                lay_out(changed);
                method_.prepare(engine_);
                if (!borders_.alone()) borders_.ranks().agree();
            } catch (...) {
                mesh_.undo();
                if (!borders_.alone()) borders_.partition = std::move(former);
                lay_out(changed);
                throw;
            }
        });
    }

    void submit(const HierarchyFields<Real>& fields, bool reports_failure) override {
        const Levels levels{int(fields.levels.first),
                            int(std::min(fields.levels.last, std::size_t(mesh_.finest())))};
        const Traffic<Real> callers{fields, mesh_.tiling().side(), levels,
                                    Method::reads_coarser_density};
        const bool has_patches = levels.first <= levels.last;
        require(levels.first == 0 || !has_patches || StateAccess::is_filled(fields.state) ||
                    !method_.needs_state(fields, levels.first),
                "a solve from level ", levels.first,
                " takes the mean density or the open faces from one that includes the root; give "
                "both the same state");
        const FailureWatch watch{reports_failure ? engine_.failure_log() : nullptr, fixed_count_};
        engine_.submit(
            callers,
            [&](const HierarchyFields<Real>& here) {
                packing_.make_room(here);
                borrowed_.make_room(engine_, here);
            },
            [&](const Traffic<Real>& here) {
                if (!has_patches) return sample_nothing(here);
                if (!borders_.alone()) return solve_with_others(here, watch);
                solve(here, {here.fields.particles, here.fields.particles.count}, watch);
            });
        was_empty_ = !has_patches;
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
    Ranks* ranks() const override { return borders_.alone() ? nullptr : &borders_.ranks(); }

private:
    template <class... SpaceArguments>
    MethodSolver(const Layout& layout, LevelCorners levels, const HierarchyConfig& config,
                 const SpaceArguments&... arguments)
        : deposit_(config.deposit),
          has_particles_(config.max_particles > 0),
          fixed_count_(has_fixed_count(config.solver)),
          space_(arguments...),
          mesh_(space_, layout.frame),
          borders_(layout.sharing, layout.added_levels),
          method_(space_, mesh_, borders_, layout, config),
          packing_(space_, mesh_),
          borrowed_(space_, mesh_, borders_),
          particle_post_(space_, mesh_, borders_),
          engine_(space_, layout, config) {
        engine_.regrid([&] {
            replace_mesh(0, levels);
            lay_out(0);
        });
    }

    // Returns the former partition. Other patches are borrowed then, so a distributed plan numbers
    // all its levels anew.
    Partition replace_mesh(int first, LevelCorners levels) {
        if (borders_.alone()) {
            mesh_.replace(engine_, first, levels);
            return {};
        }
        Partition next = borders_.divide(space_, first, levels, engine_.slabs());
        engine_.post()->reserve(next.most_bytes);
        mesh_.replace(engine_, 0, next.corners, next.shares);
        return std::exchange(borders_.partition, std::move(next));
    }

    void lay_out(int first) {
        method_.lay_out(engine_, first);
        engine_.fit(mesh_);
    }

    Clouds clouds_of(const Particles& particles, Levels levels) const {
        return {particles, deposit_, mesh_.frame().faces, mesh_.tree(levels.last)};
    }

    Convergence located(const Outcome& outcome) const {
        return outcome.located(mesh_, borders_, particle_post_.starts());
    }

    // No particle lies on a range without patches. All bits set make a NaN.
    void sample_nothing(const Traffic<Real>& traffic) {
        const HierarchyFields<Real>& fields = traffic.fields;
        engine_.receive(mesh_[traffic.first_read()].shape);
        if (fields.particle_potential != nullptr)
            engine_.clear(fields.particle_potential, fields.particles.count, -1);
        if (fields.particle_acceleration != nullptr)
            engine_.clear(fields.particle_acceleration, 3 * fields.particles.count, -1);
    }

    void solve_with_others(const Traffic<Real>& traffic, const FailureWatch& watch) {
        engine_.receive(mesh_[traffic.first_read()].shape);  // the particles come with it
        method_.require_same_input(engine_, traffic.fields);
        if (has_particles_)
            particle_post_.prepare(engine_, clouds_of(traffic.fields.particles, traffic.levels),
                                   traffic.levels.first, Method::deposits_on_every_level);
        borders_.ranks().committed([&] { solve(traffic, particle_post_.deliver(engine_), watch); });
    }

    void solve(const Traffic<Real>& traffic, const ParticleLoad& particles,
               const FailureWatch& watch) {
        const HierarchyFields<Real> packed = packing_.pack(engine_, traffic);
        method_.solve(engine_, packed, particles, traffic.levels, watch);
        borrowed_.fetch(engine_, traffic, packed);
        if (wants_samples(packed) && particles.total > 0) {
            const SampleClouds<Real> sample{clouds_of(particles.here, traffic.levels),
                                            traffic.levels.first,
                                            borrowed_.potential(packed.potential),
                                            borrowed_.acceleration(packed.acceleration),
                                            packed.particle_potential,
                                            packed.particle_acceleration};
            if (borders_.alone())
                engine_.run(sample, particles.total);
            else
                particle_post_.sample(engine_, sample);
        }
        packing_.unpack(engine_, traffic, borrowed_.potential(packed.potential));
    }

    Deposit deposit_;
    bool has_particles_;
    bool fixed_count_;
    bool was_empty_ = false;  // the latest range
    Space space_;
    Mesh mesh_;
    Borders borders_;
    Method method_;
    Packing<Real> packing_;
    BorrowedOutputs<Real> borrowed_;
    ParticlePost<Real> particle_post_;
    Engine engine_;  // last, so that it waits for its work before the buffers go
};

}  // namespace poisson_gravity::detail
