// The particles of a composite solve: their density, their samples, and the heavy ones among them.
#pragma once

#include "detail/methods/block_fields.hpp"
#include "detail/methods/particle_load.hpp"
#include "detail/methods/polish_storage.hpp"
#include "detail/passes/composite/deposit.hpp"
#include "detail/passes/composite/sampling.hpp"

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
    const RimMasses rims = tiles != nullptr ? tiles->rims(radix) : RimMasses{};
    const ParticleSorter& sorter = plan.sorter;
    for (int level = levels.first; level <= levels.last; ++level)
        engine.fold(FindPlainOctants{plan.stack(level, levels.last).level, plan.tree.domain, rims,
                                     sorter.blocks()},
                    plan[level].shape.blocks);
    const MassTargets targets{clouds, sorter.sorted(),       levels.first, &survey->largest_mass,
                              radix,  plan.mass_sums.data(), rims};
    sorter.sort(engine, clouds, levels.first, [&](std::size_t, std::size_t count) {
        engine.run_teams(DepositPlainClouds{targets}, sorter.most_chunks(count));
        engine.run_teams(DepositOtherClouds{targets}, sorter.most_chunks(count));
    });
    for (int level = levels.first; level <= levels.last; ++level) {
        const LevelShape& shape = plan[level].shape;
        const std::size_t first = shape.first * block_cells;
        engine.run(AddParticles<Real, double>{gas + first, plan.mass_sums.data() + first,
                                              &survey->largest_mass, radix, shape.cell_volume(),
                                              plan.total_density.data() + first},
                   shape.blocks);
    }
}

// After add_particles(), which has left them sorted if they are one batch.
template <class Real, class Engine>
void sample_particles(Engine& engine, const ParticleSorter& sorter,
                      const SampleSources<Real>& sources) {
    const auto sample = [&](std::size_t first, std::size_t count) {
        engine.run_teams(SamplePlainClouds<Real>{sources}, sorter.most_chunks(count));
        engine.run_teams(SampleOtherClouds<Real>{sources}, sorter.most_chunks(count));
        engine.run(ReturnSamples<Real>{sources.outputs, sources.sorted, first}, count);
    };
    const Particles& all = sources.clouds.particles;
    sorter.takes_at_once(all) ? sample(0, all.count)
                              : sorter.sort(engine, sources.clouds, sources.coarsest, sample);
}

// After add_particles().
template <class Real, class Engine>
void find_heavy_bodies(Engine& engine, const CompositeStorage<Real>& plan, Levels levels,
                       const Clouds& clouds) {
    if (plan.heavy_bodies.size() == 0) return;
    engine.clear(plan.heavy_bodies.data() + levels.first * HeavyBodies::classes,
                 std::size_t(levels.last + 1 - levels.first) * HeavyBodies::classes);
    for (int level = levels.first; level <= levels.last; ++level) {
        const LevelShape& shape = plan[level].shape;
        engine.fold(
            WeighBlocks{plan[level].view(), plan.total_density.data() + shape.first * block_cells,
                        plan.block_masses.data() + shape.first},
            shape.blocks);
    }
    engine.run(
        FindHeavyBodies{clouds, levels.first, plan.tree, plan.block_masses.data(),
                        &plan.state.data()->particles.largest_mass, plan.heavy_bodies.data()},
        clouds.particles.count);
}

// Those that the latest solves have found on all ranks, in an order that does not depend on the
// ranks. The heaviest classes come first, and one that would make them too many is left out.
template <class Real, class Engine>
std::vector<Vector3> read_heavy_bodies(Engine& engine, const CompositeStorage<Real>& plan,
                                       const HaloExchange& halo) {
    if (plan.heavy_bodies.size() == 0) return {};
    constexpr int classes = HeavyBodies::classes;
    std::vector<HeavyBodies> lists(std::size_t(plan.tree.finest + 1) * classes);
    engine.read(lists.data(), plan.heavy_bodies.data(), lists.size());
    std::array<std::size_t, classes> own{}, totals{};
    for (std::size_t list = 0; list < lists.size(); ++list)
        own[list % classes] += std::uint32_t(lists[list].count);
    for (const auto& of_rank : halo.alone() ? std::vector(1, own) : halo.ranks().gather(own))
        std::ranges::transform(totals, of_rank, totals.begin(), std::plus{});

    std::vector<Vector3> bodies;
    std::size_t room = HeavyBodies::most;
    for (int mass_class = 0; mass_class < classes; ++mass_class) {
        if (totals[mass_class] > room) continue;
        room -= totals[mass_class];
        for (std::size_t list = mass_class; list < lists.size(); list += classes)
            std::copy_n(lists[list].positions.begin(), lists[list].count,
                        std::back_inserter(bodies));
    }
    if (!halo.alone()) bodies = halo.ranks().allgatherv(bodies);
    std::ranges::sort(bodies);
    return bodies;
}

}  // namespace poisson_gravity::detail
