// The composite solve, as a method of a plan.
#pragma once

#include <span>

#include "detail/methods/composite_outputs.hpp"
#include "detail/methods/composite_solve.hpp"
#include "detail/methods/outcome.hpp"
#include "detail/passes/ghost_cells.hpp"

namespace poisson_gravity::detail {

// fold(pass, items) merges the Values of each item's parts in a fixed order, and gives the result
// to pass.finish(). judge(sums, verdict) folds both in turn. repeat(kind, progress, work) does
// work(is_incremental) while it is running, and prepare() may record that ahead. A state that a
// pass writes to_keep() is the kept() one once the work is done.
template <class E, class Real>
concept CompositeEngine = RunsPass<E, WriteResults<Real>> &&
    requires(E& engine, const FindResidual<Real>& residual, const SmoothCorrection& smoother,
             const PolishBlock<Real, gas_tile.halo>& polish, std::size_t items,
             const SolveProgress* progress, void (*work)(bool), SolveState* state) {
    engine.fold(residual, items);
    engine.judge(SumLevels<CycleMaxima>{}, JudgeCycle{});
    engine.smooth(smoother, items);
    engine.run_teams(polish, items);
    engine.prepare(CycleKind{}, progress, work);
    engine.repeat(CycleKind{}, progress, work);
    engine.convolve(engine.bottom());
    engine.convolve(engine.root());
    state = engine.to_keep();
    *state = engine.kept();
};

template <class Real>
class CompositeMethod {
public:
    using Layout = CompositeLayout;
    static constexpr bool is_composite = true;

    static std::vector<Reach> reach(const Layout& layout) {
        std::vector<Reach> all =
            reach_of<FindResidual<Real>, ImposeCoarseCorrection, RestrictResidual, RelaxCubes,
                     SmoothCorrection, InterpolateCorrection, RelaxCorrection, GuessFromCoarser,
                     RefineAddedCells, WriteResults<Real>, FindFaceGradients<Real>,
                     FillPadding<float>, RestrictToStretched, SampleSources<Real>,
                     FillGhostCells<Real>>();
        std::ranges::copy(reach_of_tiles(layout.tiles), std::back_inserter(all));
        return all;
    }

    CompositeMethod(MemorySpace& space, const Mesh& mesh, HaloExchange& halo, const Layout& layout,
                    const HierarchyConfig& config)
        : mesh_(mesh),
          halo_(halo),
          config_(config),
          storage_(space, halo, layout, config),
          tiles_(space, config) {}

    template <class E>
    void lay_out(E& engine, int first) {
        storage_.lay_out(engine, mesh_, first);
        tiles_.lay_out(engine, mesh_, storage_);
    }

    // Once everything has been allocated. The ranks agree first.
    template <CompositeEngine<Real> E>
    void prepare(E& engine) {
        storage_.add_up_counts(mesh_);
        storage_.clear_ghosts(engine);
        engine.clear(storage_.probes.data(), storage_.probes.size());
        storage_.clear_for_padding(engine);
        if (!halo_.alone() && tiles_.shape.halo > 0) {
            storage_.clear_for_tiles(engine);
            tiles_.clear_dipoles(engine);
        }
        storage_.source_tallies.prepare(engine);
        storage_.cycle_tallies.prepare(engine);
        const CycleKind all{{0, mesh_.finest()}, config_.max_particles > 0};
        engine.prepare(all, &storage_.state.data()->progress, [&](bool is_incremental) {
            CompositeCycle<Real>(storage_, halo_, all).run(engine, is_incremental);
        });
    }

    // Of a range above the root. A first level that fills the domain finds its own mean.
    bool needs_state(const HierarchyFields<Real>& fields, int first) const {
        return !fields.plain_source && !fixes_potential(storage_.faces) &&
               storage_.totals(first).at_coarse_leaves > 0;
    }

    template <class E>
    void sample(E& engine, const SampleClouds<Real>& of_leaves, const Submission<Real>& job,
                const BlockFields<Real>& blocks) const {
        sample_particles<Real>(
            engine, storage_.sorter,
            {of_leaves, storage_.sorter.sorted(), job.polishes() ? tiles_.kept() : KeptTiles{},
             blocks.density, storage_.state.data()});
    }

    template <class E>
    std::vector<Vector3> heavy_bodies(E& engine) const {
        return read_heavy_bodies(engine, storage_, halo_);
    }

    // Once the caller's input has been received. It may throw.
    template <class E>
    void require_same_input(E& engine, const HierarchyFields<Real>& fields) const {
        CompositeFaces<Real, E>(engine, storage_, halo_, fields).require_same_on_all_ranks();
    }

    template <CompositeEngine<Real> E>
    void solve(E& engine, const Submission<Real>& job, const BlockFields<Real>& blocks,
               const ParticleLoad& particles, const FailureWatch& watch) const {
        engine.compute([&] {
            as_finest(engine, job.levels.last, [&] {
                CompositeSolve<Real, E>(engine, storage_, tiles_, mesh_, halo_, config_, job,
                                        blocks, particles)
                    .run();
                CompositeOutputs<Real, E>(engine, storage_, tiles_, halo_, job, blocks,
                                          particles.total)
                    .write();
                CompositeMargins<Real, E>(engine, storage_, halo_, job, blocks).keep();
            });
            engine.run(ReportOutcome{storage_.state.data(), engine.to_keep(), watch}, 1);
        });
    }

    // Once the potential that the caller has got has been gathered again.
    template <class E>
    void keep_detail(E& engine, const Submission<Real>& job,
                     const BlockFields<Real>& blocks) const {
        const Levels levels = job.levels;
        for (int level = levels.first; level <= levels.last; ++level) {
            const LevelView view = storage_[level].view();
            const std::size_t first = view.shape.first * block_cells;
            engine.run(KeepDetail<Real>{mesh_.tree(levels.last), view, storage_.state.data(),
                                        blocks.potential.on(view.shape), blocks.detail + first,
                                        job.keeps_means()},
                       view.shape.blocks);
        }
    }

    template <CompositeEngine<Real> E>
    Outcome outcome(const E& engine) const {
        const SolveState& ended = engine.kept();
        const SolveProgress& progress = ended.progress;
        const auto history = std::span(ended.residual_by_cycle);
        const auto kept = history.first(std::min(history.size(), std::size_t(progress.cycles) + 1));
        return {{.status = progress.outcome(),
                 .cycles = progress.cycles,
                 .residual = progress.residual,
                 .residual_by_cycle = {kept.begin(), kept.end()},
                 .absolute_residual = progress.absolute_residual},
                ended.culprit()};
    }

private:
    // During work(), the level is all leaves.
    template <class E>
    void as_finest(E& engine, int level, const auto& work) const {
        if (level == mesh_.finest()) return work();
        const auto cover_again = [&] {
            storage_[level].mark_cover(engine, storage_.children_of(level, mesh_.finest()));
        };
        storage_[level].mark_cover(engine, nullptr);
        try {
            work();
        } catch (...) {
            cover_again();
            throw;
        }
        cover_again();
    }

    const Mesh& mesh_;
    HaloExchange& halo_;
    HierarchyConfig config_;
    CompositeStorage<Real> storage_;
    PolishStorage tiles_;
};

}  // namespace poisson_gravity::detail
