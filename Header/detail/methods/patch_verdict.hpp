// Finds the patch method's failures, whether or not the caller has asked for each patch's status.
#pragma once

#include "detail/methods/engine.hpp"
#include "detail/passes/patch_verdict.hpp"
#include "detail/ranks/halo_exchange.hpp"

namespace poisson_gravity::detail {

template <class Real>
class PatchVerdict {
public:
    PatchVerdict(MemorySpace& space, const Mesh& mesh, HaloExchange& halo)
        : space_(space), mesh_(mesh), halo_(halo), survey_(space, 1) {
        halo.reserve_for_collectives(sizeof(PatchSurvey));
    }

    void fit() { status_.resize(space_, mesh_.tiling().patches(mesh_.blocks())); }

    PatchStatus* or_own(PatchStatus* callers) const {
        return callers != nullptr ? callers : status_.data();
    }

    // `fields` has a status. `particles` is null if there are none.
    template <class Engine>
    void judge(Engine& engine, const HierarchyFields<Real>& fields, Levels levels,
               const ParticleSurvey* particles, std::size_t particle_count,
               const FailureWatch& watch) const {
        const bool may_be_imprecise = sizeof(Real) == sizeof(float) && levels.last > 0;
        if (watch.log == nullptr && !may_be_imprecise) return;
        const SolvedBlocks solved{mesh_.tiling(), levels.first, mesh_.tree().first,
                                  halo_.alone() ? 0 : halo_.ranks().rank(), levels.last};
        const std::size_t count = solved.first[levels.last + 1] - solved.first[levels.first];
        engine.clear(survey_.data(), 1);
        engine.run(
            SurveyPatches<Real>{solved, fields.potential, fields.status, watch, survey_.data()},
            count);
        halo_.reduce(engine, survey_.data(), 1, Reduction::largest);
        engine.run(
            JudgePatches{solved, survey_.data(), particles, particle_count, fields.status, watch},
            count + 1);
    }

private:
    MemorySpace& space_;
    const Mesh& mesh_;
    HaloExchange& halo_;
    Buffer<PatchSurvey> survey_;
    Buffer<PatchStatus> status_;
};

}  // namespace poisson_gravity::detail
