// Polishes the acceleration beside the edges of levels. It overwrites the residual, and the
// potential of covered cells.
#pragma once

#include <numbers>

#include "detail/methods/block_fields.hpp"
#include "detail/methods/padding.hpp"
#include "detail/methods/particle_load.hpp"
#include "detail/methods/polish_storage.hpp"
#include "detail/methods/submission.hpp"
#include "detail/passes/polish/fields.hpp"

namespace poisson_gravity::detail {

inline std::vector<Reach> reach_of_tiles(TileShape shape) {
    if (shape.halo == 0) return {};
    std::vector<Reach> all = reach_of<FillCoveredCells<true>>();
    for (const Halo halo : {Halo::tiles, Halo::walls}) {
        all.push_back({halo, Region::own, shape.reach(), 0, INT_MAX, true});
        all.push_back({halo, Region::coarse, shape.coarse_reach(), 1, INT_MAX, true});
    }
    return all;
}

template <class Real, class Engine>
class CompositePolish {
public:
    CompositePolish(Engine& engine, const CompositeStorage<Real>& plan, const PolishStorage& tiles,
                    HaloExchange& halo, const Submission<Real>& job,
                    const BlockFields<Real>& blocks, std::size_t particles)
        : engine_(engine),
          plan_(plan),
          tiles_(tiles),
          halo_(halo),
          job_(job),
          blocks_(blocks),
          particles_(particles) {}

    void prepare() const {
        if (!job_.polishes()) return;
        if (is_sampled())
            engine_.clear(tiles_.tile_numbers.data(), tiles_.tile_numbers.size(), no_slot);
        for (int level = job_.levels.last; level >= job_.touched().first; --level) {
            find_sources(level);
            share(level);
            if (level > 0 && level >= job_.levels.first) fill_covered_cells(level);
        }
    }

    // After `results` has been written, whose acceleration it improves.
    void run(const WriteResults<Real>& results) const {
        if (!job_.polishes()) return;
        if (tiles_.shape.halo == gas_tile.halo) return polish<gas_tile.halo>(results);
        polish<particle_tile.halo>(results);
    }

private:
    bool is_sampled() const { return job_.wants_samples() && particles_ > 0; }
    LevelStack stack(int level) const { return plan_.stack(level, job_.levels.last); }

    void find_sources(int level) const {
        const LevelView view = stack(level).level;
        const std::size_t first = view.shape.first * block_cells;
        const bool is_solved = level >= job_.levels.first;
        float* dipoles =
            level < job_.levels.last ? tiles_.dipoles(plan_[level + 1].shape) : nullptr;
        if (is_solved && dipoles != nullptr)
            halo_.exchange(engine_,
                           pull(halo_[level + 1][Halo::fluxes], blocks_in(dipoles, flux_strides)));
        engine_.run(
            FindLeafSources<Real>{view, plan_.state.data(), blocks_.density + first,
                                  particles_ > 0 ? plan_.total_density.data() + first : nullptr,
                                  dipoles, is_solved},
            view.shape.blocks);
        if (is_solved) fill_periodic_padding(engine_, plan_, halo_, level, view.residual);
    }

    void share(int level) const {
        const LevelView view = plan_[level].view();
        const CopyPlan& cells = halo_[level][Halo::tiles];
        halo_.exchange(engine_, pull(cells, view.potential),
                       pull(cells, view.residual).only_if(level >= job_.levels.first));
        const bool has_walls =
            has_face(plan_.faces, GravityFace::dirichlet) ||
            (job_.levels.first + level == 0 && has_face(plan_.faces, GravityFace::open));
        halo_.exchange(engine_,
                       pull(halo_[level][Halo::walls], tiles_.walls(view)).only_if(has_walls),
                       pull(cells, view.correction).only_if(level < job_.levels.last));
    }

    void fill_covered_cells(int level) const {
        const LevelStack levels = stack(level);
        float* dipoles = tiles_.dipoles(levels.level.shape);
        if (plan_.has_cubic_cells)
            engine_.run(FillCoveredCells<true>{levels, plan_.state.data(), dipoles},
                        levels.level.shape.blocks);
        else
            engine_.run(FillCoveredCells<false>{levels, plan_.state.data(), dipoles},
                        levels.level.shape.blocks);
        const CopyPlan& octants = halo_[level - 1][Halo::octants];
        halo_.exchange(engine_, push(octants, levels.coarser.potential),
                       push(octants, levels.coarser.residual));
    }

    template <int TileHalo>
    void polish(const WriteResults<Real>& results) const {
        const LevelStack& levels = results.stack;
        const int level = levels.level.shape.number;
        const bool lack_covered = blocks_.walls && job_.cover.is_listed() &&
                                  (job_.cover.levels[level].lacks_cells ||
                                   job_.cover.levels[std::max(level - 1, 0)].lacks_cells);
        PolishBlock<Real, TileHalo> pass{
            .results = results,
            .tree = plan_.tree,
            .items = tiles_.items(levels.level.shape),
            .first_tile = tiles_.first_tile[level],
            .step_weights = {},
            .walls = {tiles_.walls(levels.level),
                      level > 0 ? tiles_.walls(levels.coarser) : BlockField<double>{},
                      lack_covered},
            .rims = particles_ > 0 ? tiles_.rims(MassSum::radix_for(particles_)) : RimMasses{},
            .kept = is_sampled() ? tiles_.kept() : KeptTiles{}};
        constexpr int steps = decltype(pass)::steps;
        // These damp all but the longest waves evenly, and amplify none.
        for (int step = 0; step < steps; ++step)
            pass.step_weights[step] =
                0.5 / std::pow(std::sin((step + 1) * std::numbers::pi / (2 * steps + 1)), 2);
        engine_.run_teams(pass, tiles_.tiles_on(level));
    }

    Engine& engine_;
    const CompositeStorage<Real>& plan_;
    const PolishStorage& tiles_;
    HaloExchange& halo_;
    const Submission<Real>& job_;
    const BlockFields<Real>& blocks_;
    std::size_t particles_;  // of all ranks
};

}  // namespace poisson_gravity::detail
