// The composite solve, as a method of a plan.
#pragma once

#include <span>

#include "detail/methods/composite_solve.hpp"
#include "detail/methods/outcome.hpp"

namespace poisson_gravity::detail {

// fold(pass, items) merges the Values of each item's parts in a fixed order, and gives the result
// to pass.finish(). repeat(kind, running, work) does work() for as long as *running is not 0, and
// prepare() may record that ahead. keep(state) makes it the kept() one once the work is done.
template <class E, class Real>
concept CompositeEngine = RunsPass<E, WriteResults<Real>> &&
    requires(E& engine, const FindResidual<Real>& residual, const SmoothCorrection& smoother,
             std::size_t items, const std::int32_t* running, void (*work)(), SolveState* state) {
    engine.fold(residual, items);
    engine.smooth(smoother, items);
    engine.prepare(CycleKind{}, running, work);
    engine.repeat(CycleKind{}, running, work);
    engine.convolve(engine.bottom());
    engine.convolve(engine.open());
    engine.keep(state);
    *state = engine.kept();
};

template <class Real>
class CompositeMethod {
public:
    using Layout = CompositeLayout;
    static constexpr bool reads_coarser_density = false;
    static constexpr bool deposits_on_every_level = false;

    CompositeMethod(MemorySpace& space, const Mesh& mesh, Borders& borders, const Layout& layout,
                    const HierarchyConfig& config)
        : mesh_(mesh),
          borders_(borders),
          config_(config),
          storage_(space, borders, layout, config) {}

    template <class E>
    void lay_out(E& engine, int first) {
        storage_.lay_out(engine, mesh_, first);
    }

    // Once there is room for everything.
    template <CompositeEngine<Real> E>
    void prepare(E& engine) {
        storage_.add_up_counts();
        engine.clear(storage_.probes.data(), storage_.probes.size());
        storage_.cycle_tallies.prepare(engine);
        const CycleKind all{{0, mesh_.finest()}, config_.max_particles > 0};
        engine.prepare(all, &storage_.state.data()->progress.running,
                       [&] { CompositeCycle<Real>(storage_, borders_, all).run(engine); });
    }

    // Of a range above the root. A first level that fills the box finds its own mean.
    bool needs_state(const HierarchyFields<Real>&, int first) const {
        return has_face(storage_.faces, GravityFace::open) ||
               (!fixes_potential(storage_.faces) && storage_.totals(first).at_coarse_leaves > 0);
    }

    // Once the caller's input has been received. It may throw.
    template <class E>
    void require_same_input(E& engine, const HierarchyFields<Real>& fields) const {
        CompositeFaces<Real, E>(engine, storage_, borders_, fields).require_same_on_all_ranks();
    }

    template <CompositeEngine<Real> E>
    void solve(E& engine, const HierarchyFields<Real>& fields, const ParticleLoad& particles,
               Levels levels, const FailureWatch& watch) const {
        for (int level = std::max(levels.first - 1, 0); level <= levels.last; ++level)
            engine.receive(mesh_[level].shape);
        engine.compute([&] {
            CompositeSolve<Real, E>(engine, storage_, mesh_, borders_, config_, fields, particles,
                                    levels)
                .run();
            if (watch.log != nullptr) engine.run(LogFailure{storage_.state.data(), watch}, 1);
            engine.keep(storage_.state.data());
        });
        for (int level = levels.first; level <= levels.last; ++level)
            engine.deliver(mesh_[level].shape);
    }

    template <CompositeEngine<Real> E>
    Outcome outcome(const E& engine) const {
        const SolveState& ended = engine.kept();
        const SolveProgress& progress = ended.progress;
        const auto history = std::span(ended.residual_by_cycle);
        const auto kept = history.first(std::min(history.size(), std::size_t(progress.cycles) + 1));
        return {
            {progress.outcome(), progress.cycles, progress.residual, {kept.begin(), kept.end()}},
            ended.culprit()};
    }

private:
    const Mesh& mesh_;
    Borders& borders_;
    HierarchyConfig config_;
    CompositeStorage<Real> storage_;
};

}  // namespace poisson_gravity::detail
