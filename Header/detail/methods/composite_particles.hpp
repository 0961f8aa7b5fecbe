// The particles of a composite solve: their density, and the heavy ones among them.
#pragma once

#include "detail/methods/block_fields.hpp"
#include "detail/methods/particle_load.hpp"
#include "detail/methods/polish_storage.hpp"
#include "detail/passes/composite/deposit.hpp"

namespace poisson_gravity::detail {

// Leaves the density of gas and particles in the plan. `tiles` is null unless they will be
// polished.
template <class Real, class Engine>
void add_particles(Engine& engine, const CompositeStorage<Real>& plan, const PolishStorage* tiles,
                   HaloExchange& halo, Levels levels, const Clouds& clouds,
                   const ParticleLoad& particles, const Real* gas) {
    const double radix = MassSum::radix_for(particles.total);
    ParticleSurvey* survey = &plan.state.data()->particles;
    survey_particles(engine, halo, particles, clouds, survey);
    const std::size_t start = plan[levels.first].shape.first * block_cells;
    engine.clear(plan.mass_sums.data() + start,
                 plan[levels.last].shape.end() * block_cells - start);
    if (tiles != nullptr) engine.clear(tiles->rim_sums.data(), tiles->rim_sums.size());
    engine.run(
        DepositClouds{clouds, levels.first, &survey->largest_mass, radix, plan.mass_sums.data(),
                      tiles != nullptr ? tiles->rims(radix) : RimMasses{}},
        clouds.particles.count);
    for (int level = levels.first; level <= levels.last; ++level) {
        const LevelShape& shape = plan[level].shape;
        const std::size_t first = shape.first * block_cells;
        engine.run(AddParticles<Real, double>{gas + first, plan.mass_sums.data() + first,
                                              &survey->largest_mass, radix, shape.cell_volume(),
                                              plan.total_density.data() + first},
                   shape.blocks);
    }
}

// After add_particles(). Each range has its list, and outdates those of finer ranges.
template <class Real, class Engine>
void find_heavy_bodies(Engine& engine, const CompositeStorage<Real>& plan, Levels levels,
                       const Clouds& clouds) {
    if (plan.heavy_bodies.size() == 0) return;
    engine.clear(plan.heavy_bodies.data() + levels.first, max_levels - levels.first);
    for (int level = levels.first; level <= levels.last; ++level) {
        const LevelShape& shape = plan[level].shape;
        engine.fold(
            WeighBlocks{plan[level].view(), plan.total_density.data() + shape.first * block_cells,
                        plan.block_masses.data() + shape.first},
            shape.blocks);
    }
    engine.run(FindHeavyBodies{clouds, levels.first, plan.block_masses.data(),
                               plan.heavy_bodies.data() + levels.first},
               clouds.particles.count);
}

// Those that the latest solves have found on all ranks, in an order that does not depend on the
// ranks.
template <class Real, class Engine>
std::vector<Vector3> read_heavy_bodies(Engine& engine, const CompositeStorage<Real>& plan,
                                       const HaloExchange& halo) {
    std::vector<HeavyBodies> lists(plan.heavy_bodies.size());
    engine.read(lists.data(), plan.heavy_bodies.data(), lists.size());
    if (!halo.alone())
        lists = halo.ranks().allgatherv(lists, Ranks::starts_of(halo.ranks().gather(lists.size())));
    std::array<std::size_t, max_levels> totals{};
    for (std::size_t list = 0; list < lists.size(); ++list)
        totals[list % max_levels] += std::uint32_t(lists[list].count);
    std::vector<Vector3> bodies;
    for (std::size_t list = 0; list < lists.size(); ++list)
        if (totals[list % max_levels] <= HeavyBodies::most)
            bodies.insert(bodies.end(), lists[list].positions.begin(),
                          lists[list].positions.begin() + lists[list].count);
    std::ranges::sort(bodies);
    return bodies;
}

}  // namespace poisson_gravity::detail
