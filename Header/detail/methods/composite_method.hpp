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
        const Levels all{0, mesh_.finest()};
        engine.prepare(all, &storage_.state.data()->progress.running,
                       [&] { CompositeCycle<Real>(storage_, borders_, all).run(engine); });
    }

    // Whether solves that start above the root take anything from one that includes it.
    bool needs_root(const HierarchyFields<Real>&) const {
        return !has_face(storage_.faces, GravityFace::dirichlet);
    }

    template <CompositeEngine<Real> E>
    void solve(E& engine, const HierarchyFields<Real>& fields, const ParticleLoad& particles,
               Levels levels) const {
        for (int level = std::max(levels.first - 1, 0); level <= levels.last; ++level)
            engine.receive(mesh_[level].shape);
        engine.compute([&] {
            CompositeSolve<Real, E>(engine, storage_, mesh_, borders_, config_, fields, particles,
                                    levels)
                .run();
            engine.keep(storage_.state.data());
        });
        for (int level = levels.first; level <= levels.last; ++level) {
            if (level > 0) engine.clear(mesh_[level].fresh.data(), mesh_[level].fresh.size());
            engine.deliver(mesh_[level].shape);
        }
    }

    // On a distributed plan, `particle_starts` says where each rank's particles start.
    template <CompositeEngine<Real> E>
    Convergence convergence(const E& engine, Cuts particle_starts) const {
        const SolveState& ended = engine.kept();
        const SolveProgress& progress = ended.progress;
        const auto history = std::span(ended.residual_by_cycle);
        const auto kept = history.first(std::min(history.size(), std::size_t(progress.cycles) + 1));
        Convergence result{
            progress.outcome(), progress.cycles, progress.residual, {kept.begin(), kept.end()}};
        std::size_t piece = progress.named_patch();
        int level = 0;
        while (level < mesh_.finest() && piece >= std::size_t(mesh_[level].known()))
            piece -= mesh_[level++].known();
        result.level = level;
        result.patch =
            mesh_.tiling().patches(on_its_rank(piece, borders_[level].starts, result.rank));
        if (progress.status == SolveStatus::bad_particle)
            result.particle =
                on_its_rank(ended.input.particles - std::size_t(progress.bad_particles),
                            particle_starts, result.rank);
        return result;
    }

private:
    // From a number among those of all ranks.
    static std::size_t on_its_rank(std::size_t number, Cuts starts, int& rank) {
        if (starts.empty()) return number;
        rank = rank_of(number, starts);
        return number - starts[rank];
    }

    const Mesh& mesh_;
    Borders& borders_;
    HierarchyConfig config_;
    CompositeStorage<Real> storage_;
};

}  // namespace poisson_gravity::detail
