// The composite solve, as a method of a plan.
#pragma once

#include <span>

#include "detail/methods/composite_solve.hpp"

namespace poisson_gravity::detail {

// fold(pass, items) merges the Values of each item's parts in a fixed order, and gives the result
// to pass.finish(). repeat(levels, running, work) does work() for as long as *running is not 0, and
// prepare() may record that ahead. keep(state) makes it the kept() one once the work is done.
template <class E, class Real>
concept CompositeEngine = RunsPass<E, WriteResults<Real>> &&
    requires(E& engine, const FindResidual<Real>& residual, const SmoothCorrection& smoother,
             std::size_t items, const std::int32_t* running, void (*work)(), SolveState* state) {
    engine.fold(residual, items);
    engine.smooth(smoother, items);
    engine.prepare(Levels{}, running, work);
    engine.repeat(Levels{}, running, work);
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

    CompositeMethod(MemorySpace& space, const Mesh& mesh, const Layout& layout,
                    const HierarchyConfig& config)
        : mesh_(mesh), config_(config), storage_(space, layout, config) {}

    template <class E>
    void lay_out(E& engine, int first) {
        storage_.lay_out(engine, mesh_, first);
    }

    // Once there is room for everything.
    template <CompositeEngine<Real> E>
    void prepare(E& engine) const {
        const Levels all{0, mesh_.finest()};
        engine.prepare(all, &storage_.state.data()->progress.running,
                       [&] { CompositeCycle<Real>(storage_, all).run(engine); });
    }

    // Whether solves that start above the root take anything from one that includes it.
    bool needs_root(const HierarchyFields<Real>&) const {
        return !has_face(storage_.faces, GravityFace::dirichlet);
    }

    template <CompositeEngine<Real> E>
    void solve(E& engine, const HierarchyFields<Real>& fields, Levels levels) const {
        for (int level = std::max(levels.first - 1, 0); level <= levels.last; ++level)
            engine.receive(mesh_[level].shape);
        engine.compute([&] {
            CompositeSolve<Real, E>(engine, storage_, mesh_, config_, fields, levels).run();
            engine.keep(storage_.state.data());
        });
        for (int level = levels.first; level <= levels.last; ++level) {
            if (level > 0) engine.clear(mesh_[level].fresh.data(), mesh_[level].fresh.size());
            engine.deliver(mesh_[level].shape);
        }
    }

    template <CompositeEngine<Real> E>
    Convergence convergence(const E& engine) const {
        const SolveState& ended = engine.kept();
        const SolveProgress& progress = ended.progress;
        const auto history = std::span(ended.residual_by_cycle);
        const auto kept = history.first(std::min(history.size(), std::size_t(progress.cycles) + 1));
        Convergence result{
            progress.outcome(), progress.cycles, progress.residual, {kept.begin(), kept.end()}};
        if (progress.status == SolveStatus::bad_particle)
            result.particle = ended.input.particles - std::size_t(progress.bad_particles);
        for (int level = 0; level <= mesh_.finest(); ++level) {
            if (progress.named_patch() < mesh_[level].shape.first) break;
            result.level = level;
            result.patch =
                mesh_.tiling().patches(progress.named_patch() - mesh_[level].shape.first);
        }
        return result;
    }

private:
    const Mesh& mesh_;
    HierarchyConfig config_;
    CompositeStorage<Real> storage_;
};

}  // namespace poisson_gravity::detail
