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
            gather(engine, level);
            descend(engine, level, [&](Slot first, Slot end) {
                engine.run(RestrictResidual{stack(level, first)}, end - first);
            });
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
            if (plan_.has_cubic_cells)
                smooth_in_tiles(engine, level, is_incremental);
            else
                smooth_in_steps(engine, level, is_incremental);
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
        const Tallies<CycleMaxima>& tallies = plan_.cycle_tallies;
        engine.judge(tallies.begin_sum(engine, halo_, levels_),
                     JudgeCycle{tallies.sums(levels_), cycles_since, plan_.state.data()});
    }

    LevelStack stack(int level, Slot first_item = 0) const {
        LevelStack stack = plan_.stack(level, levels_.last);
        stack.level.surroundings += first_item;
        return stack;
    }
    Slot blocks(int level) const { return plan_[level].shape.blocks; }

private:
    // Calls on_items(first, end) for the blocks of which something travels, and for the others
    // while it does.
    template <class E, class OnItems, class... Transfers>
    void around_exchange(E& engine, int level, const OnItems& on_items,
                         const Transfers&... transfers) const {
        const Slot interior = plan_[level].interior_items;
        on_items(interior, blocks(level));
        if (interior == 0) return halo_.exchange(engine, transfers...);
        halo_.exchange_during(
            engine, [&] { on_items(0, interior); }, transfers...);
    }

    // on_items() completes the level's residual, and restricts it. One message takes all that other
    // ranks need of that, both further down and on the way up.
    template <class E, class OnItems>
    void descend(E& engine, int level, const OnItems& on_items) const {
        const LevelStack levels = stack(level);
        const bool goes_on = level > levels_.first || !ends_on_coarser_level();
        if (goes_on) clear_if_gathered(engine, level - 1);
        around_exchange(
            engine, level, on_items,
            pull(halo_[level][Halo::fluxes], blocks_in(levels.level.fluxes, flux_strides))
                .only_if(level > levels_.first),
            push(halo_[level - 1][Halo::octants], levels.coarser.residual).only_if(goes_on),
            pull(halo_[level][Halo::beside], levels.level.residual)
                .only_if(plan_.sends_residual_ahead(level)));
    }

    template <class E>
    void clear_if_gathered(E& engine, int level) const {
        if (level != halo_.sharing().gathered) return;
        engine.clear(plan_.gathered_residual().data(), plan_.gathered_residual().size());
    }

    template <class E>
    void gather(E& engine, int level) const {
        if (level != halo_.sharing().gathered) return;
        const std::span<float> residual = plan_.gathered_residual();
        halo_.reduce(engine, residual.data(), residual.size(), Reduction::sum);
    }

    template <class Density, class E>
    void residual_of(E& engine, bool after_cycle) const {
        for (int level = levels_.last; level >= levels_.first; --level)
            descend(engine, level, [&](Slot first, Slot end) {
                engine.fold(FindResidual<Density>{stack(level, first), plan_.state.data(),
                                                  plan_.cycle_tallies.data(), plan_.probes.data(),
                                                  after_cycle},
                            end - first);
            });
    }

    template <class E>
    void smooth_in_tiles(E& engine, int level, bool is_incremental) const {
        if (!plan_.sends_residual_ahead(level)) {
            float* residual = plan_[level].view().residual;
            fill_periodic_padding(engine, plan_, halo_, level, residual);
            halo_.exchange(engine, pull(halo_[level][Halo::beside], residual));
        }
        ascend(engine, level, is_incremental, [&](Slot first, Slot end) {
            engine.smooth(SmoothCorrection{stack(level, first), plan_.state.data()}, end - first);
        });
    }

    template <class E>
    void smooth_in_steps(E& engine, int level, bool is_incremental) const {
        const std::vector<float>& weights = plan_.step_weights;
        float* from = plan_[level].view().correction;
        float* to = plan_.spare_correction.data();
        if (weights.size() % 2 == 1) std::swap(from, to);
        engine.run(InterpolateCorrection{stack(level), from}, blocks(level));
        for (std::size_t step = 0; step < weights.size(); ++step, std::swap(from, to)) {
            const bool is_last = step + 1 == weights.size();
            const auto on_items = [&](Slot first, Slot end) {
                engine.run(RelaxCorrection{stack(level, first), from, to, weights[step],
                                           is_last ? plan_.state.data() : nullptr},
                           end - first);
            };
            fill_periodic_padding(engine, plan_, halo_, level, from);
            halo_.exchange(engine, pull(halo_[level][Halo::beside], from));
            is_last ? ascend(engine, level, is_incremental, on_items) : on_items(0, blocks(level));
        }
    }

    // on_items() completes the level's correction. The residual will need that or the potential.
    template <class E, class OnItems>
    void ascend(E& engine, int level, bool is_incremental, const OnItems& on_items) const {
        const LevelView view = plan_[level].view();
        const bool has_finer = level < levels_.last, is_solved = level >= levels_.first;
        const auto under = pull(halo_[level][Halo::under], view.correction).only_if(has_finer);
        const CopyPlan& beside = halo_[level][Halo::beside];
        const auto potential = pull(beside, view.potential).only_if(is_solved && !is_incremental);
        if (!view.shape.is_padded)
            return around_exchange(
                engine, level, on_items, potential, under,
                pull(beside, view.correction).only_if(is_solved && is_incremental));
        on_items(0, blocks(level));
        if (has_finer) fill_padding(engine, plan_, halo_, level, view.correction);
        if (is_solved) fill_padding(engine, plan_, halo_, level, view.potential, true);
        halo_.exchange(engine, potential, under);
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
        const FullLevel bottom{plan_.bottom.grid, nullptr, plan_.bottom.origin};
        const Cell root_cells = plan_.tree.domain.cells;
        StretchedAxes axes{};
        for (int axis = 0; axis < 3; ++axis)
            axes[axis] = {root_cells[axis], plan_.bottom_axes[axis].cells};
        const bool stretches = is_stretched(root_cells);
        if (stretches) {
            halo_.exchange(engine, pull(halo_[0][Halo::beside], plan_[0].view().residual));
            clear_if_gathered(engine, plan_.coarsest - 1);
            engine.run(RestrictToStretched{stack(0), axes}, blocks(0));
        }
        gather(engine, plan_.coarsest - 1);
        // The residual is no longer needed once it has been transformed.
        float* correction = (stretches ? plan_.bottom_residual : plan_.bottom_correction).data();
        if (plan_.bottom_modes.size() > 0)
            solve_by_products(engine, bottom, correction);
        else
            solve_by_fft(engine, bottom, correction);
        if (stretches)
            engine.run(UnstretchCorrection{plan_.bottom, halo_.partition.bottom->slots, axes,
                                           correction, plan_.bottom_correction.data()},
                       bottom.grid.size());
    }

    // Every rank has all of so small a bottom.
    template <class E>
    void solve_by_products(E& engine, const FullLevel& bottom, float* correction) const {
        for (const Way way : {Way::there, Way::both, Way::back}) {
            const SolveSmallBottom pass{bottom,
                                        plan_.bottom_axes,
                                        plan_.bottom_modes.data(),
                                        plan_.bottom_residual.data(),
                                        plan_.bottom_planes.data(),
                                        correction,
                                        way};
            engine.run_teams(pass, pass.items());
        }
    }

    template <class E>
    void solve_by_fft(E& engine, const FullLevel& bottom, float* correction) const {
        auto& fft = engine.bottom();
        const SlabCopies& copies = *halo_.partition.bottom;
        convolve_images(engine, halo_, fft, plan_.bottom_axes, bottom, copies,
                        plan_.bottom_residual.data(), 1.0F);
        if (halo_.has_whole(plan_.coarsest - 1))
            engine.run(ScatterBottom{bottom, fft.grid(), fft.values(), correction},
                       bottom.grid.size());
        else
            halo_.exchange(engine, pull(copies.cells, slab_of(fft), blocks_in(correction)));
    }

    const CompositeStorage<Real>& plan_;
    HaloExchange& halo_;
    Levels levels_;
    bool with_particles_;
};

}  // namespace poisson_gravity::detail
