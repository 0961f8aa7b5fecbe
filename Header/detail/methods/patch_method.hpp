// GAMER's patch method: the root by FFT, then each patch alone, once from coarse to fine.
#pragma once

#include <algorithm>
#include <vector>

#include "detail/chunks.hpp"
#include "detail/methods/block_fields.hpp"
#include "detail/methods/engine.hpp"
#include "detail/methods/outcome.hpp"
#include "detail/methods/particle_load.hpp"
#include "detail/methods/patch_level.hpp"
#include "detail/methods/patch_verdict.hpp"
#include "detail/methods/submission.hpp"
#include "detail/passes/average_down.hpp"
#include "detail/passes/ghost_cells.hpp"
#include "detail/passes/mean_density.hpp"
#include "detail/passes/particles.hpp"
#include "detail/passes/refined.hpp"
#include "detail/passes/root.hpp"
#include "detail/state_access.hpp"

namespace poisson_gravity::detail {

template <class E, class Real>
concept PatchEngine = RunsPass<E, GatherRoot<Real>> &&
    requires(E& engine, const RefinedLevel<Real>& level, const LevelShape& shape, void (*work)()) {
    engine.fold(SumGroups{}, 1);
    engine.root().grid();
    engine.root().values();
    engine.convolve(engine.root());
    engine.solve_patches(level);
    engine.on_level(shape, work);  // as compute(), and keeps the level's time
};

// The levels take turns with these arrays, which are sized for the largest.
template <class Real>
struct PatchScratch {
    void fit(MemorySpace& space, const Mesh& mesh, const std::vector<PatchLevel>& levels,
             bool has_particles) {
        const auto most_cells = [&](const auto& blocks_of) {
            std::size_t most = 0;
            for (int level = 0; level <= mesh.finest(); ++level)
                most = std::max<std::size_t>(most, blocks_of(levels[level], mesh[level].shape));
            return mesh.tiling().cells_for(most);
        };
        // The potential's are also for the root's gradient.
        const auto coarse_ghosts = [&](auto&, const LevelShape& shape) {
            return mesh[std::max(shape.number - 1, 0)].shape.ghosts;
        };
        density_halos.resize(space,
                             most_cells([](auto& level, auto&) { return level.halo_slots; }));
        coarse_density.resize(space, most_cells(coarse_ghosts));
        potential_halos.resize(space, most_cells([&](auto& level, auto& shape) {
                                   return coarse_ghosts(level, shape) + level.coarse_halos.size();
                               }));
        if (!has_particles) return;
        particles.resize(space, 1);
        mass_sums.resize(space, most_cells([](auto& level, auto& shape) {
                             return shape.blocks + level.halo_slots;
                         }));
        total_density.resize(space, most_cells([](auto&, auto& shape) { return shape.blocks; }));
    }

    Buffer<Real> density_halos;
    Buffer<Real> coarse_density;  // of the coarser level's ghost patches
    Buffer<Real> potential_halos;
    Buffer<ParticleSurvey> particles;
    Buffer<MassSum> mass_sums;
    Buffer<Real> total_density;
};

template <class Real>
class PatchMethod {
public:
    using Fields = HierarchyFields<Real>;
    using Layout = PatchLayout;
    static constexpr bool is_composite = false;

    static std::vector<Reach> reach() {
        return reach_of<AverageDown<Real>, DifferentiateRoot<Real>, GatherPatches<Real>,
                        SampleClouds<Real>, FillGhostCells<Real>>();
    }

    template <class E>
    static void sample(E& engine, const SampleClouds<Real>& of_leaves, const Submission<Real>&,
                       const BlockFields<Real>&) {
        engine.run(of_leaves, of_leaves.clouds.particles.count);
    }

    PatchMethod(MemorySpace& space, const Mesh& mesh, HaloExchange& halo, const Layout& layout,
                const HierarchyConfig& config)
        : space_(space),
          mesh_(mesh),
          halo_(halo),
          config_(config),
          gas_faces_(layout.gas_faces),
          periodic_(layout.periodic),
          levels_(max_levels),
          counts_(space, max_levels, Holds::table),
          verdict_(space, mesh, halo) {}

    // For the mesh's levels from `first` on.
    template <class E>
    void lay_out(E& engine, int first) {
        if (first == 0) fit_root();
        first = std::max(first, 1);
        engine.clear(counts_.data(), max_levels);
        for (int level = first; level <= mesh_.finest(); ++level)
            levels_[level].count_halos(engine, space_, mesh_, level, counts_.data() + level);
        std::array<HaloCounts, max_levels> counts{};
        engine.read(counts.data(), counts_.data(), mesh_.finest() + 1);
        for (int level = first; level <= mesh_.finest(); ++level)
            levels_[level].list_halos(engine, space_, mesh_, level, counts[level], gas_faces_);
        scratch_.fit(space_, mesh_, levels_, config_.max_particles > 0);
        averaged_.resize(space_, averages({0, mesh_.finest()}) ? mesh_.blocks() * block_cells : 0);
        verdict_.fit();
    }

    // Halos beyond the domain are filled whole, even from cells of a ghost patch that never arrive.
    template <class E>
    void prepare(E& engine) const {
        const auto reaches_out = [](const PatchLevel& level) {
            return level.outer_halos.size() > 0;
        };
        if (halo_.alone() || std::ranges::none_of(levels_, reaches_out)) return;
        for (const Buffer<Real>* halos : {&scratch_.density_halos, &scratch_.potential_halos})
            engine.clear(halos->data(), halos->size());
    }

    // Of a range above the root.
    bool needs_state(const Fields& fields, int) const { return subtracts_mean(fields); }

    // The ranks share no array.
    template <class E>
    void require_same_input(E&, const Fields&) const {}

    template <PatchEngine<Real> E>
    void solve(E& engine, const Submission<Real>& job, const BlockFields<Real>& blocks,
               const ParticleLoad& particles, const FailureWatch& watch) const {
        const Levels levels = job.levels;
        Fields fields = job.fields;
        fields.density = blocks.density;
        fields.potential = blocks.potential.data();
        fields.acceleration = blocks.acceleration.data();
        const Levels read = job.touched();
        ParticleSurvey* survey = particles.total > 0 ? scratch_.particles.data() : nullptr;
        fields.status = verdict_.or_own(fields.status);
        for (int level = levels.first; level <= levels.last; ++level) {
            // Without averages, a level is solved while the next one arrives.
            for (int next = read.first; next <= (averages(read) ? read.last : level); ++next)
                engine.receive(next);
            engine.on_level(mesh_[level].shape, [&] {
                if (level == levels.first && averages(read))
                    fields.density = average_down(engine, fields.density, read);
                if (level == levels.first && survey != nullptr)
                    survey_particles(
                        engine, halo_, particles,
                        {particles.here, config_.deposit, mesh_.frame().faces, mesh_.tree()},
                        survey);
                if (level == 0)
                    solve_root(engine, fields, particles);
                else
                    solve_refined(engine, fields, particles, level);
                if (level == levels.last)
                    verdict_.judge(engine, fields, levels, survey, particles.total, watch);
            });
            engine.deliver(level);
        }
    }

    template <class E>
    Outcome outcome(const E&) const {
        return {};
    }

private:
    bool averages(Levels read) const {
        return !config_.source_as_in_gamer && read.first < read.last;
    }

    template <class E>
    const Real* average_down(E& engine, const Real* density, Levels read) const {
        Real* ghosts = scratch_.coarse_density.data();
        const auto copy_of = [&](int level) {
            return averaged_.data() + mesh_[level].shape.first * block_cells;
        };
        for (int level = read.last; level >= read.first; --level) {
            const LevelShape& shape = mesh_[level].shape;
            const int coarser = std::max(level - 1, read.first);
            if (level < read.last)
                halo_.exchange(engine, push(halo_[level][Halo::octants],
                                            patches_in(ghosts, shape.tiling, shape.blocks),
                                            patches_in(copy_of(level), shape.tiling)));
            engine.run(
                AverageDown<Real>{shape.tiling, density + shape.first * block_cells, copy_of(level),
                                  level < read.last ? mesh_[level + 1].index.data() : nullptr,
                                  coarser < level ? levels_[level].neighbours.data() : nullptr,
                                  copy_of(coarser), ghosts, mesh_[coarser].shape.blocks},
                shape.blocks);
        }
        return averaged_.data();
    }

    void fit_root() {
        const std::size_t blocks = mesh_[0].shape.blocks;
        const std::size_t ranks = halo_.alone() ? 0 : halo_.ranks().size();
        stacked_.resize(space_, halo_.alone() ? 0 : blocks * block_cells);
        if (!periodic_) return;
        density_sums_.resize(space_, density_sums_for(std::max(blocks, ranks)));
        mean_density_.resize(space_, 1);
        halo_.reserve_for_collectives(ranks * sizeof(DensitySum));
    }

    template <class E>
    void solve_root(E& engine, const Fields& fields, const ParticleLoad& particles) const {
        const LevelShape& shape = mesh_[0].shape;
        auto& fft = engine.root();
        const bool alone = halo_.alone();
        const RootLayout root{alone ? fft.grid() : RootLayout::stacked_patches, shape.grid,
                              mesh_[0].window, mesh_[0].index.data(),
                              alone ? nullptr : mesh_[0].corners.data()};
        Real* grid = alone ? fft.values() : stacked_.data();
        const auto scale = source_scale<Real>(poisson_coefficient(fields, 0), shape.cell_size);
        const LevelOutput<Real> output = output_of(fields, shape);
        const CopyPlan& in_slabs = halo_.partition.root->cells;

        const Real* density = with_particles(engine, fields, particles, shape).own;
        if (periodic_ && fields.state != nullptr)
            find_mean(engine, density, &StateAccess::mean(*fields.state)->mean);
        else if (subtracts_mean(fields))
            find_mean(engine, density, mean_density_.data());
        // The transform drops the mean too, but keeps its round-off.
        const double* mean = config_.source_as_in_gamer ? nullptr : mean_density(fields);
        engine.run(GatherRoot<Real>{root, density, Real(fields.background_density), mean, scale,
                                    grid, output},
                   shape.blocks);
        halo_.exchange(engine, push(in_slabs, blocks_in(grid), slab_of(fft)));
        engine.convolve(fft);
        halo_.exchange(engine, pull(in_slabs, slab_of(fft), blocks_in(grid)));
        engine.run(ScatterRoot<Real>{root, grid, output}, shape.blocks);
        if (fields.acceleration == nullptr) return;
        const PatchStore<Real> potential = potential_of(fields, shape);
        halo_.exchange(engine,
                       fetch_ghosts(halo_[0][Halo::beside], potential, scratch_.potential_halos));
        engine.run(DifferentiateRoot<Real>{root, potential, output}, shape.blocks);
    }

    template <class E>
    void find_mean(E& engine, const Real* density, double* mean) const {
        const LevelShape& root = mesh_[0].shape;
        DensitySum* sums = density_sums_.data();
        engine.fold(SumDensity<Real>{density, root.tiling, sums}, root.blocks);
        const DensitySum* sum = add_up(engine, sums, root.blocks);
        if (!halo_.alone()) {
            halo_.gather(engine, sum, sums);
            sum = add_up(engine, sums, halo_.ranks().size());
        }
        engine.run(StoreMean<Real>{sum, double(root.grid.size()) * block_cells, mean}, 1);
    }

    template <class E>
    void fill_density_halos(E& engine, const Fields& fields, int number) const {
        const PatchLevel& level = levels_[number];
        const PatchStore<Real> gas = gas_of(fields, mesh_[number].shape);
        const LevelShape& coarser = mesh_[number - 1].shape;
        Real* halos = scratch_.density_halos.data();
        engine.run(
            InterpolateHalos<Real>{level.inner_halos.data(), gas_of(fields, coarser).own,
                                   coarser.ghosts > 0 ? scratch_.coarse_density.data() : nullptr,
                                   coarser.blocks, halos, gas.own_count, gas.tiling,
                                   Real(config_.limiter)},
            level.inner_halos.size());
        engine.run(FillOuterHalos<Real, CopyRule>{level.outer_halos.data(), gas, halos},
                   level.outer_halos.size());
    }

    template <class E>
    void solve_refined(E& engine, const Fields& fields, const ParticleLoad& particles,
                       int number) const {
        const PatchLevel& level = levels_[number];
        const LevelShape& shape = mesh_[number].shape;
        const LevelShape& coarser = mesh_[number - 1].shape;
        const CopyPlan& under = halo_[number - 1][Halo::under];
        const PatchStore<Real> coarse_potential = potential_of(fields, coarser);

        // Particles are added to whole slots, of which the halos may leave parts unfilled.
        if (particles.total > 0 && level.halo_slots > 0)
            engine.clear(scratch_.density_halos.data(), shape.tiling.cells_for(level.halo_slots));
        halo_.exchange(engine,
                       fetch_ghosts(halo_[number][Halo::beside], gas_of(fields, shape),
                                    scratch_.density_halos),
                       fetch_ghosts(under, gas_of(fields, coarser), scratch_.coarse_density));
        PatchStore<Real> density{};
        const auto prepare_density = [&] {
            fill_density_halos(engine, fields, number);
            density = with_particles(engine, fields, particles, shape);
        };
        halo_.exchange_during(engine, prepare_density,
                              fetch_ghosts(under, coarse_potential, scratch_.potential_halos));
        engine.run(FillOuterHalos<Real, ParabolaRule>{level.coarse_halos.data(), coarse_potential,
                                                      scratch_.potential_halos.data()},
                   level.coarse_halos.size());
        if (shape.blocks == 0) return;
        engine.solve_patches(
            RefinedLevel<Real>{.patches = shape.tiling.patches(shape.blocks),
                               .neighbours = level.neighbours.data(),
                               .density = density,
                               .coarse_potential = coarse_potential,
                               .density_floor = Real(fields.density_floor),
                               .background = Real(fields.background_density),
                               .mean_density = mean_density(fields),
                               .cell_size = shape.cell_size,
                               .poisson_coefficient = poisson_coefficient(fields, shape.number),
                               .output = output_of(fields, shape)});
    }

    bool subtracts_mean(const Fields& fields) const {
        return periodic_ && !(config_.source_as_in_gamer && fields.background_density != 0);
    }

    // Null unless the refined levels subtract it.
    const double* mean_density(const Fields& fields) const {
        if (!subtracts_mean(fields)) return nullptr;
        return fields.state != nullptr ? &StateAccess::mean(*fields.state)->mean
                                       : mean_density_.data();
    }

    // The level's density, halos included. Those change in place: the next level reads none.
    template <class E>
    PatchStore<Real> with_particles(E& engine, const Fields& fields, const ParticleLoad& load,
                                    const LevelShape& shape) const {
        const PatchLevel& level = levels_[shape.number];
        const PatchStore<Real> gas = gas_of(fields, shape);
        const Particles& particles = load.here;
        if (load.total == 0) return gas;
        const double radix = MassSum::radix_for(load.total);
        const double h = shape.cell_size;
        const double* largest_mass = &scratch_.particles.data()->largest_mass;
        MassSum* sums = scratch_.mass_sums.data();
        Real* total = scratch_.total_density.data();

        engine.clear(sums, shape.tiling.cells_for(shape.blocks + level.halo_slots));
        engine.run(DepositParticles{particles, config_.deposit, !config_.source_as_in_gamer, h,
                                    level.lookup(mesh_, shape.number), largest_mass, radix, sums},
                   particles.count);
        engine.run(AddParticles<Real>{gas.own, sums, largest_mass, radix, h * h * h, total},
                   gas.own_count);
        Real* halos = scratch_.density_halos.data();
        const MassSum* halo_sums = sums + std::size_t(gas.own_count) * block_cells;
        engine.run(AddParticles<Real>{halos, halo_sums, largest_mass, radix, h * h * h, halos},
                   shape.tiling.cells_for(level.halo_slots) / block_cells);
        return {total, halos, gas.own_count, gas.tiling};
    }

    PatchStore<Real> gas_of(const Fields& fields, const LevelShape& shape) const {
        return {fields.density + shape.first * block_cells, scratch_.density_halos.data(),
                shape.blocks, shape.tiling};
    }

    PatchStore<Real> potential_of(const Fields& fields, const LevelShape& shape) const {
        return {output_of(fields, shape).potential, scratch_.potential_halos.data(), shape.blocks,
                shape.tiling};
    }

    static Transfer<Real> fetch_ghosts(const CopyPlan& plan, const PatchStore<Real>& field,
                                       const Buffer<Real>& ghosts) {
        return pull(plan, patches_in(const_cast<Real*>(field.own), field.tiling),
                    patches_in(ghosts.data(), field.tiling, field.own_count));
    }

    LevelOutput<Real> output_of(const Fields& fields, const LevelShape& shape) const {
        const LevelOutput<Real> whole{fields.potential,
                                      fields.acceleration,
                                      fields.iterations,
                                      fields.status,
                                      shape.tiling,
                                      config_.solver.gradient,
                                      kick_scale<Real>(1, shape.cell_size)};
        return whole.from(shape.tiling.patches(shape.first));
    }

    MemorySpace& space_;
    const Mesh& mesh_;
    HaloExchange& halo_;
    HierarchyConfig config_;
    std::array<Boundary, 6> gas_faces_;
    bool periodic_;
    std::vector<PatchLevel> levels_;  // the root's stays empty
    Buffer<HaloCounts> counts_;
    PatchScratch<Real> scratch_;
    Buffer<Real> stacked_;             // see RootLayout
    Buffer<DensitySum> density_sums_;  // these two for a periodic root
    Buffer<double> mean_density_;
    Buffer<Real> averaged_;  // the density, with the covered cells averaged down
    PatchVerdict<Real> verdict_;
};

// One way to solve_patches: as batches of at most `chunk_patches`, which solve_batch(batch) solves.
template <class Real, class E, class SolveBatch>
void solve_as_batches(E& engine, const RefinedLevel<Real>& level, const Staging<Real>& staging,
                      std::size_t chunk_patches, const SolveBatch& solve_batch) {
    const Chunks chunks(level.patches, chunk_patches, 1);
    for (std::size_t index = 0; index < chunks.count(); ++index) {
        const auto [first, patches] = chunks[index];
        engine.run(GatherPatches<Real>{level, staging, first}, level.tiling().blocks(patches));
        solve_batch(staged_batch(level, staging, first, patches));
        engine.run(ScatterPatches<Real>{level, staging, first}, level.tiling().blocks(patches));
    }
}

}  // namespace poisson_gravity::detail
