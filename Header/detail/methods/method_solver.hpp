// What a plan does around its method. It stands once for all methods and backends.
#pragma once

#include "detail/hierarchy_solver.hpp"
#include "detail/methods/packing.hpp"
#include "detail/passes/clouds.hpp"

namespace poisson_gravity::detail {

// Beyond what the method asks of it, the engine has:
//   regrid(work)           calls work() once the submitted work is done, and waits for what it adds
//   fit(mesh)              sizes its own buffers
//   submit(traffic, make_room, work)
//                          calls the two with the same fields in the engine's memory
//   wait(), info(), level_seconds()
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
            mesh_.replace(engine_, first, levels);
            try {
                lay_out(first);
                method_.prepare(engine_);
            } catch (...) {
                mesh_.undo();
                lay_out(first);
                throw;
            }
        });
    }

    void submit(const HierarchyFields<Real>& fields) override {
        const Levels levels{int(fields.levels.first),
                            int(std::min(fields.levels.last, std::size_t(mesh_.finest())))};
        if (levels.first > levels.last) return;
        const bool needs_root = method_.needs_root(fields);
        require(levels.first == 0 || !needs_root || root_is_known_, "a solve from level ",
                levels.first,
                " takes the mean density or the open faces from one that includes the root, and "
                "there has been none");
        engine_.submit(
            Traffic<Real>{fields, mesh_.tiling().side(), levels, Method::reads_coarser_density},
            [&](const HierarchyFields<Real>& here) { packing_.make_room(here); },
            [&](const Traffic<Real>& here) { solve(here); });
        if (levels.first == 0) root_is_known_ = needs_root;
    }

    Timings wait() override { return engine_.wait(); }
    PlanInfo info() const override { return engine_.info(); }
    std::vector<double> level_seconds() const override {
        return engine_.level_seconds(mesh_.levels());
    }
    Convergence convergence() const override { return method_.convergence(engine_); }

private:
    template <class... SpaceArguments>
    MethodSolver(const Layout& layout, LevelCorners levels, const HierarchyConfig& config,
                 const SpaceArguments&... arguments)
        : deposit_(config.deposit),
          space_(arguments...),
          mesh_(space_, layout.frame),
          method_(space_, mesh_, layout, config),
          packing_(space_, mesh_),
          engine_(space_, layout, config) {
        engine_.regrid([&] {
            mesh_.replace(engine_, 0, levels);
            lay_out(0);
        });
    }

    void lay_out(int first) {
        method_.lay_out(engine_, first);
        engine_.fit(mesh_);
    }

    void solve(const Traffic<Real>& traffic) {
        const HierarchyFields<Real> packed = packing_.pack(engine_, traffic);
        method_.solve(engine_, packed, traffic.levels);
        if (packed.particle_potential != nullptr || packed.particle_acceleration != nullptr)
            engine_.run(SampleClouds<Real>{{packed.particles, deposit_, mesh_.frame().faces,
                                            mesh_.tree(traffic.levels.last)},
                                           traffic.levels.first,
                                           packed.potential,
                                           packed.acceleration,
                                           packed.particle_potential,
                                           packed.particle_acceleration},
                        packed.particles.count);
        packing_.unpack(engine_, traffic);
    }

    Deposit deposit_;
    bool root_is_known_ = false;
    Space space_;
    Mesh mesh_;
    Method method_;
    Packing<Real> packing_;
    Engine engine_;  // last, so that it waits for its work before the buffers go
};

}  // namespace poisson_gravity::detail
