// The patches of a refined level as a solver sees them, and the passes that turn them into a batch.
#pragma once

#include <array>
#include <numeric>

#include "detail/mesh/ghost_lists.hpp"
#include "detail/numerics/cube_view.hpp"
#include "detail/passes/output.hpp"

namespace poisson_gravity::detail {

// Turns a density into the one that the solve sees.
template <class Real>
struct Contrast {
    Real floor;
    Real background;

    // The product with zero keeps the floor from hiding a value that is not finite.
    PG_INLINE Real operator()(Real value) const {
        return (value > floor ? value : floor) + (Real(0) * value - background);
    }
};

template <class Real>
struct RefinedLevel {
    std::size_t patches;           // the caller's, each of which is solved whole
    const Neighbours* neighbours;  // of their blocks
    PatchStore<Real> density;
    PatchStore<Real> coarse_potential;
    Real density_floor;
    Real background;
    const double* mean_density;  // takes its place unless null
    double cell_size;
    double poisson_coefficient;
    LevelOutput<Real> output;

    PG_INLINE Tiling tiling() const { return output.tiling; }

    PG_INLINE Contrast<Real> contrast() const {
        return {density_floor, mean_density != nullptr ? Real(*mean_density) : Real(background)};
    }

    PG_INLINE Real reference(std::size_t patch) const {
        return coarse_potential.at_index(neighbours[tiling().blocks(patch)].reference);
    }
};

// The arrays of a batch, for some consecutive patches of a level.
template <class Real>
struct Staging {
    Real* density;
    Real* coarse_potential;
    Real* potential;
};

// The batch that solves `count` patches from `first` on, once they are gathered.
template <class Real>
Batch<Real> staged_batch(const RefinedLevel<Real>& level, const Staging<Real>& staging,
                         std::size_t first, std::size_t count) {
    const LevelOutput<Real> output = level.output.from(first);
    return {.patches = count,
            .cell_size = level.cell_size,
            .poisson_coefficient = level.poisson_coefficient,
            .density = staging.density,
            .coarse_potential = staging.coarse_potential,
            .potential = staging.potential,
            .iterations = output.iterations,
            .status = output.status};
}

// The longest run of cells along a cube's row that always lies in one patch.
inline constexpr int run_cells = std::gcd(octant_side, std::gcd(density_ghost, coarse_ghost));

template <class Real, class Change>
PG_INLINE void copy_run(const Real* from, Real* to, const Change& change) {
    std::array<Real, run_cells> run = read<run_cells>(from, 1);
    PG_UNROLL
    for (int i = 0; i < run_cells; ++i) run[i] = change(run[i]);
    PG_UNROLL
    for (int i = 0; i < run_cells; ++i) to[i] = run[i];
}

// An item is a block, from that of patch `first` on. A part is a run of its density cube or of its
// coarse cube, which it copies if that is in its share.
template <class Real>
struct GatherPatches {
    // The CPU interpolates a whole halo, for which it reads one more coarse layer.
    static constexpr std::array reach{Reach{Halo::beside, Region::own, density_ghost, 1},
                                      Reach{Halo::under, Region::coarse, coarse_ghost + 1}};
    static constexpr int density_runs = hierarchy_geometry.density_size() / run_cells;
    static constexpr int parts = density_runs + hierarchy_geometry.coarse_size() / run_cells;
    RefinedLevel<Real> level;
    Staging<Real> staging;
    std::size_t first;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Neighbours& around = level.neighbours[level.tiling().blocks(first) + item];
        if (part < density_runs)
            gather_density(around, item, part);
        else
            gather_potential(around, item, part - density_runs);
    }

    PG_INLINE void gather_density(const Neighbours& around, std::size_t item, int run) const {
        const Cell at = cell_of<hierarchy_geometry.density_side()>(run * run_cells);
        if (Real* to = staged(staging.density, item, at, block_side, density_ghost))
            copy_run(level.density[around.find_density(at[0], at[1], at[2])], to, level.contrast());
    }

    PG_INLINE void gather_potential(const Neighbours& around, std::size_t item, int run) const {
        const Cell at = cell_of<hierarchy_geometry.coarse_side()>(run * run_cells);
        // Subtracted here, so that ScatterPatches differentiates before adding it back.
        const Real reference = level.reference(first + level.tiling().patches(item));
        if (Real* to = staged(staging.coarse_potential, item, at, octant_side, coarse_ghost))
            copy_run(level.coarse_potential[around.potential.find(at[0], at[1], at[2])], to,
                     [&](Real value) { return value - reference; });
    }

    // Where a cell of the block's cube lies in its patch's; null outside its share.
    PG_INLINE Real* staged(Real* cubes, std::size_t item, Cell at, int own, int ghost) const {
        const Tiling tiling = level.tiling();
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            if (!tiling.share(item, axis, ghost, own).holds(at[axis] - ghost)) return nullptr;
            at[axis] += own * tiling.position(item, axis);
        }
        const int side = own * tiling.blocks_along() + 2 * ghost;
        return &CubeView(cubes + tiling.patches(item) * cubed(side), side)(at[0], at[1], at[2]);
    }
};

// Its items are the same, and a part is a cell.
template <class Real>
struct ScatterPatches {
    static constexpr int parts = block_cells;
    RefinedLevel<Real> level;
    Staging<Real> staging;
    std::size_t first;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const PatchGeometry geometry = level.tiling().geometry();
        BoxCell at = level.tiling().cell(item, cell_of<block_side>(part));
        const CubeView<const Real> cube(staging.potential + at.box * geometry.output_size(),
                                        geometry.output_side());
        const auto phi = shifted(cube, geometry.gra_ghost);
        at.box += first;
        HealthCheck<Real> health;
        level.output.store_potential(at, phi(at.i, at.j, at.k) + level.reference(at.box), health);
        if (level.output.acceleration != nullptr)
            level.output.store_acceleration(at, phi, {at.i, at.j, at.k}, health);
        level.output.report(at.box, health);
    }
};

}  // namespace poisson_gravity::detail
