// One multigrid cycle of the composite solve. It reads nothing of the caller's but through the
// state, so a backend may record it once for a range of levels.
#pragma once

#include "detail/methods/composite_storage.hpp"
#include "detail/methods/cube_cycle.hpp"
#include "detail/methods/engine.hpp"
#include "detail/methods/images.hpp"
#include "detail/passes/composite/residual.hpp"
#include "detail/passes/composite/smoother.hpp"
#include "detail/passes/composite/verdict.hpp"

namespace poisson_gravity::detail {

// Cycles of one kind make the same calls.
struct CycleKind {
    Levels levels;
    bool with_particles;  // the density is then in double

    auto operator<=>(const CycleKind&) const = default;  // NOLINT(modernize-use-nullptr): misfires
};

template <class Real>
class CompositeCycle {
public:
    CompositeCycle(const CompositeStorage<Real>& plan, Borders& borders, CycleKind kind)
        : plan_(plan),
          borders_(borders),
          levels_(kind.levels),
          with_particles_(kind.with_particles) {}

    CycleKind kind() const { return {levels_, with_particles_}; }

    // Otherwise the first level fills the box, and all coarser ones can carry its correction.
    bool ends_on_coarser_level() const { return plan_.totals(levels_.first).at_coarse_leaves > 0; }

    template <class E>
    void run(E& engine) const {
        const int coarsest = ends_on_coarser_level() ? levels_.first : plan_.coarsest;
        for (int level = levels_.first - 1; level >= coarsest; --level) {
            borders_.exchange(engine, restricted_residual(level));
            engine.run(RestrictResidual{stack(level)}, patches(level));
        }
        if (ends_on_coarser_level())
            CubeCycle(stack(coarsest), plan_.totals(coarsest), plan_.cubes.data(), borders_)
                .run(engine);
        else
            solve_bottom(engine);
        for (int level = coarsest; level <= levels_.last; ++level) {
            if (level > levels_.first)
                engine.run(
                    ImposeCoarseCorrection{stack(level), plan_[level].rows_at_coarse_leaves.data()},
                    plan_[level].counts.at_coarse_leaves);
            smooth(engine, level);
        }
        find_residual(engine, 1);
    }

    template <class E>
    void find_residual(E& engine, int cycles_since) const {
        if (with_particles_)  // NOLINT(bugprone-branch-clone): alike only in double
            residual_of<double>(engine, cycles_since > 0);
        else
            residual_of<Real>(engine, cycles_since > 0);
        engine.run(JudgeCycle{plan_.cycle_tallies.sum(engine, borders_, levels_), cycles_since,
                              plan_.state.data()},
                   1);
    }

    LevelStack stack(int level, Slot first_row = 0) const {
        LevelStack stack = plan_.stack(level, levels_.last);
        stack.level.rows += first_row;
        return stack;
    }
    Slot patches(int level) const { return plan_[level].shape.patches; }

private:
    template <class Density, class E>
    void residual_of(E& engine, bool after_cycle) const {
        for (int level = levels_.last; level >= levels_.first; --level) {
            const auto on_rows = [&](Slot first, Slot end) {
                engine.fold(FindResidual<Density>{stack(level, first), plan_.state.data(),
                                                  plan_.cycle_tallies.data(), plan_.probes.data(),
                                                  after_cycle},
                            end - first);
            };
            const Slot inner = plan_[level].inner_rows;
            borders_.overlap(
                engine, [&] { on_rows(0, inner); }, restricted_residual(level), fluxes(level));
            on_rows(inner, patches(level));
        }
    }

    // Half of the inner rows hide the wait for the residual, and half that for the results.
    template <class E>
    void smooth(E& engine, int level) const {
        const auto on_rows = [&](Slot first, Slot end) {
            engine.smooth(SmoothCorrection{stack(level, first), plan_.state.data()}, end - first);
        };
        const SharedLevel& shared = borders_[level];
        const LevelView view = plan_[level].view();
        const Slot inner = plan_[level].inner_rows;
        const Slot half = borders_.alone() ? inner : inner / 2;
        borders_.overlap(
            engine, [&] { on_rows(0, half); }, pull(shared.beside, view.residual));
        on_rows(inner, patches(level));
        borders_.overlap(
            engine, [&] { on_rows(half, inner); },
            pull(shared.under, view.correction, level < levels_.last),
            pull(shared.beside, view.potential, level >= levels_.first));
    }

    // These two are what the finer level's patches on other ranks leave for this level.
    Parcel<float> restricted_residual(int level) const {
        return push(borders_[level].octants, plan_[level].view().residual, level < levels_.last);
    }

    Parcel<double> fluxes(int level) const {
        const PartField<double> field{stack(level).finer.fluxes, 0, flux_strides};
        return pull(borders_[level].fluxes, field, field, level < levels_.last ? 1 : 0);
    }

    template <class E>
    void solve_bottom(E& engine) const {
        auto& fft = engine.bottom();
        const FullLevel bottom{plan_.bottom.box, nullptr, plan_.bottom.origin};
        const SlabPatterns& patterns = borders_.partition.bottom;
        float* correction = plan_.bottom_correction.data();
        convolve_images(engine, borders_, fft, plan_.bottom_axes, bottom, patterns,
                        plan_.bottom_residual.data(), 1.0F);
        if (borders_.alone())
            engine.run(ScatterBottom{bottom, fft.grid(), fft.values(), correction},
                       bottom.box.size());
        else
            borders_.exchange(engine,
                              pull<float, float>(patterns.cells, slab_of(fft), {correction}));
    }

    const CompositeStorage<Real>& plan_;
    Borders& borders_;
    Levels levels_;
    bool with_particles_;
};

}  // namespace poisson_gravity::detail
