// One multigrid cycle of the composite solve. It reads nothing of the caller's but through the
// state, so a backend may record it once for a range of levels.
#pragma once

#include "detail/methods/composite_storage.hpp"
#include "detail/methods/cube_cycle.hpp"
#include "detail/methods/engine.hpp"
#include "detail/methods/images.hpp"
#include "detail/methods/padding.hpp"
#include "detail/passes/composite/relaxation.hpp"
#include "detail/passes/composite/residual.hpp"
#include "detail/passes/composite/smoother.hpp"
#include "detail/passes/composite/stretched_bottom.hpp"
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
    CompositeCycle(const CompositeStorage<Real>& plan, HaloExchange& halo, CycleKind kind)
        : plan_(plan), halo_(halo), levels_(kind.levels), with_particles_(kind.with_particles) {}

    CycleKind kind() const { return {levels_, with_particles_}; }

    // Otherwise the first level fills the domain, and all coarser ones can carry its correction.
    bool ends_on_coarser_level() const { return plan_.totals(levels_.first).at_coarse_leaves > 0; }

    // The passes know from the state whether it is incremental; only the exchanges need telling.
    template <class E>
    void run(E& engine, bool is_incremental) const {
        const int coarsest = ends_on_coarser_level() ? levels_.first : plan_.coarsest;
        for (int level = levels_.first - 1; level >= coarsest; --level) {
            halo_.exchange(engine, restricted_residual(level));
            engine.run(RestrictResidual{stack(level)}, blocks(level));
        }
        if (ends_on_coarser_level())
            solve_cubes(engine, coarsest);
        else
            solve_bottom(engine);
        for (int level = coarsest; level <= levels_.last; ++level) {
            if (level > levels_.first)
                engine.run_teams(ImposeCoarseCorrection{stack(level),
                                                        plan_[level].items_at_coarse_leaves.data()},
                                 plan_[level].counts.at_coarse_leaves);
            plan_.has_cubic_cells ? smooth_in_tiles(engine, level) : smooth_in_steps(engine, level);
            halo_.exchange(engine, pull(halo_[level][Halo::beside], plan_[level].view().correction)
                                       .only_if(is_incremental && level >= levels_.first));
        }
        find_residual(engine, true);
        judge(engine, 1);
    }

    template <class E>
    void find_residual(E& engine, bool after_cycle) const {
        if (with_particles_)  // NOLINT(bugprone-branch-clone): alike only in double
            residual_of<double>(engine, after_cycle);
        else
            residual_of<Real>(engine, after_cycle);
    }

    template <class E>
    void judge(E& engine, int cycles_since) const {
        engine.run(JudgeCycle{plan_.cycle_tallies.sum(engine, halo_, levels_), cycles_since,
                              plan_.state.data()},
                   1);
    }

    LevelStack stack(int level, Slot first_item = 0) const {
        LevelStack stack = plan_.stack(level, levels_.last);
        stack.level.surroundings += first_item;
        return stack;
    }
    Slot blocks(int level) const { return plan_[level].shape.blocks; }

private:
    template <class Density, class E>
    void residual_of(E& engine, bool after_cycle) const {
        for (int level = levels_.last; level >= levels_.first; --level) {
            const auto on_items = [&](Slot first, Slot end) {
                engine.fold(FindResidual<Density>{stack(level, first), plan_.state.data(),
                                                  plan_.cycle_tallies.data(), plan_.probes.data(),
                                                  after_cycle},
                            end - first);
            };
            const Slot interior = plan_[level].interior_items;
            const auto from_finer = halo_.start(engine, restricted_residual(level), fluxes(level));
            on_items(0, interior);
            halo_.finish(engine, from_finer);
            on_items(interior, blocks(level));
        }
    }

    // Half of the interior blocks hide the wait for the residual, and half that for the results.
    template <class E>
    void smooth_in_tiles(E& engine, int level) const {
        const auto on_items = [&](Slot first, Slot end) {
            engine.smooth(SmoothCorrection{stack(level, first), plan_.state.data()}, end - first);
        };
        const Slot interior = plan_[level].interior_items;
        const Slot half = halo_.alone() || plan_[level].shape.is_padded ? interior : interior / 2;
        fill_periodic_padding(engine, plan_, halo_, level, plan_[level].view().residual);
        const auto residual =
            halo_.start(engine, pull(halo_[level][Halo::beside], plan_[level].view().residual));
        on_items(0, half);
        halo_.finish(engine, residual);
        on_items(interior, blocks(level));
        const auto results = start_sharing_results(engine, level);
        on_items(half, interior);
        halo_.finish(engine, results);
    }

    template <class E>
    void smooth_in_steps(E& engine, int level) const {
        const std::vector<float>& weights = plan_.step_weights;
        float* from = plan_[level].view().correction;
        float* to = plan_.spare_correction.data();
        if (weights.size() % 2 == 1) std::swap(from, to);
        engine.run(InterpolateCorrection{stack(level), from}, blocks(level));
        for (std::size_t step = 0; step < weights.size(); ++step, std::swap(from, to)) {
            const SolveState* state = step + 1 == weights.size() ? plan_.state.data() : nullptr;
            fill_periodic_padding(engine, plan_, halo_, level, from);
            halo_.exchange(engine, pull(halo_[level][Halo::beside], from));
            engine.run(RelaxCorrection{stack(level), from, to, weights[step], state},
                       blocks(level));
        }
        halo_.finish(engine, start_sharing_results(engine, level));
    }

    template <class E>
    auto start_sharing_results(E& engine, int level) const {
        const LevelView view = plan_[level].view();
        if (level < levels_.last) fill_padding(engine, plan_, halo_, level, view.correction);
        if (level >= levels_.first) fill_padding(engine, plan_, halo_, level, view.potential, true);
        return halo_.start(
            engine, pull(halo_[level][Halo::under], view.correction).only_if(level < levels_.last),
            pull(halo_[level][Halo::beside], view.potential).only_if(level >= levels_.first));
    }

    // The finer level's blocks on other ranks leave a residual and fluxes for this level.
    Transfer<float> restricted_residual(int level) const {
        return push(halo_[level][Halo::octants], plan_[level].view().residual)
            .only_if(level < levels_.last);
    }

    Transfer<double> fluxes(int level) const {
        if (level == levels_.last) return pull(halo_[level][Halo::fluxes], BlockField<double>{});
        return pull(halo_[level + 1][Halo::fluxes],
                    blocks_in(stack(level).finer.fluxes, flux_strides));
    }

    template <class E>
    void solve_cubes(E& engine, int level) const {
        CubeCycle(plan_.tree, stack(level), plan_.totals(level), plan_.cubes.data(),
                  plan_.step_weights, halo_)
            .run(engine);
        float* correction = plan_[level - 1].view().correction;
        halo_.exchange(engine, push(halo_[level - 1][Halo::octants], correction));
        fill_padding(engine, plan_, halo_, level - 1, correction);
        halo_.exchange(engine, pull(halo_[level - 1][Halo::under], correction));
    }

    template <class E>
    void solve_bottom(E& engine) const {
        auto& fft = engine.bottom();
        const FullLevel bottom{plan_.bottom.grid, nullptr, plan_.bottom.origin};
        const SlabCopies& copies = halo_.partition.bottom;
        const Cell root_cells = plan_.tree.domain.cells;
        StretchedAxes axes{};
        for (int axis = 0; axis < 3; ++axis)
            axes[axis] = {root_cells[axis], plan_.bottom_axes[axis].cells};
        const bool stretches = is_stretched(root_cells);
        if (stretches) {
            halo_.exchange(engine, pull(halo_[0][Halo::beside], plan_[0].view().residual));
            engine.run(RestrictToStretched{stack(0), axes}, blocks(0));
        }
        // The residual is no longer needed once it has been convolved.
        float* correction = (stretches ? plan_.bottom_residual : plan_.bottom_correction).data();
        convolve_images(engine, halo_, fft, plan_.bottom_axes, bottom, copies,
                        plan_.bottom_residual.data(), 1.0F);
        if (halo_.alone())
            engine.run(ScatterBottom{bottom, fft.grid(), fft.values(), correction},
                       bottom.grid.size());
        else
            halo_.exchange(engine, pull(copies.cells, slab_of(fft), blocks_in(correction)));
        if (stretches)
            engine.run(UnstretchCorrection{plan_.bottom, halo_.partition.bottom_slots.data(), axes,
                                           correction, plan_.bottom_correction.data()},
                       bottom.grid.size());
    }

    const CompositeStorage<Real>& plan_;
    HaloExchange& halo_;
    Levels levels_;
    bool with_particles_;
};

}  // namespace poisson_gravity::detail
