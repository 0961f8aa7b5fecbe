// What a composite solve does about the margins beyond open faces. Without any, it does nothing.
#pragma once

#include "detail/methods/block_fields.hpp"
#include "detail/methods/composite_storage.hpp"
#include "detail/methods/submission.hpp"
#include "detail/passes/composite/face_gradients.hpp"
#include "detail/passes/composite/margins.hpp"

namespace poisson_gravity::detail {

template <class Real, class Engine>
class CompositeMargins {
public:
    CompositeMargins(Engine& engine, const CompositeStorage<Real>& plan, HaloExchange& halo,
                     const Submission<Real>& job, const BlockFields<Real>& blocks)
        : engine_(engine), plan_(plan), halo_(halo), job_(job), blocks_(blocks) {}

    void empty(Levels levels, double background) const {
        for (int level = levels.first; level <= levels.last; ++level)
            engine_.run(
                EmptyMargins<Real>{list(level), Real(background),
                                   blocks_.density + plan_[level].shape.first * block_cells},
                count(level));
    }

    // Once the level has the caller's potential.
    void load(int level) const {
        if (job_.kept_margins == nullptr) return;
        const bool is_guess = level >= job_.levels.first;
        engine_.run(
            LoadMargins<Real>{
                list(level), job_.kept_margins, !job_.cover.levels[level].lacks_cells, is_guess,
                plan_.state.data(), plan_[level].view().potential,
                is_guess ? BlockField<Real>{} : blocks_.potential.on(plan_[level].shape)},
            count(level));
    }

    // After the polish, since covered cells keep their means, as the caller's do.
    void keep() const {
        if (job_.kept_margins == nullptr || job_.fields.evaluate_only) return;
        const auto [first, last] = job_.levels;
        for (int level = last; level >= first; --level) {
            double* potential = plan_[level].view().potential;
            if (job_.keeps_means() && level < last) {
                engine_.run(AveragePotential{plan_.stack(level + 1, last)},
                            plan_[level + 1].shape.blocks);
                halo_.exchange(engine_, push(halo_[level][Halo::octants], potential));
            }
            engine_.run(KeepMargins{list(level), potential, job_.kept_margins}, count(level));
        }
    }

private:
    MarginList list(int level) const {
        return {blocks_.margin_blocks, job_.cover.margin_blocks_on(level).first, plan_.tree.domain};
    }
    std::size_t count(int level) const { return job_.cover.margin_blocks_on(level).second; }

    Engine& engine_;
    const CompositeStorage<Real>& plan_;
    HaloExchange& halo_;
    const Submission<Real>& job_;
    const BlockFields<Real>& blocks_;
};

}  // namespace poisson_gravity::detail
