#pragma once

#include "detail/passes/clouds.hpp"
#include "detail/ranks/halo_exchange.hpp"

namespace poisson_gravity::detail {

// The particles of a solve. A rank has those that add mass to its blocks.
struct ParticleLoad {
    Particles here;
    std::size_t total = 0;             // on all ranks
    const double* from_end = nullptr;  // see ParticleNumbers; null if they are all here, in order
};

// Of all ranks' particles. `clouds` has those that are here.
template <class Engine>
void survey_particles(Engine& engine, HaloExchange& halo, const ParticleLoad& particles,
                      const Clouds& clouds, ParticleSurvey* survey) {
    engine.clear(survey, 1);
    engine.run(SurveyParticles{clouds, {particles.from_end, particles.total}, survey},
               particles.here.count);
    halo.reduce(engine, survey, 1, Reduction::largest);
}

}  // namespace poisson_gravity::detail
