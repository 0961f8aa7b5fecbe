// The lower part of a cycle whose coarsest level ends on given values of the level under it.
#pragma once

#include <cmath>
#include <span>
#include <utility>

#include "detail/methods/composite_level.hpp"
#include "detail/methods/lowest_eigenvalue.hpp"
#include "detail/passes/composite/cubes.hpp"
#include "detail/ranks/halo_exchange.hpp"

namespace poisson_gravity::detail {

class CubeCycle {
public:
    static std::size_t values_for(Slot blocks) {
        return std::size_t(blocks) * fields * (cubed(4) + cubed(2) + 1);
    }

    CubeCycle(const BlockTree& tree, const LevelStack& stack, const LevelTotals& totals,
              float* scratch, std::span<const float> step_weights, HaloExchange& halo)
        : tree_(tree),
          stack_(stack),
          totals_(totals),
          scratch_(scratch),
          step_weights_(step_weights),
          halo_(halo) {}

    // From the residual of the level under it to that level's correction, which is 0 elsewhere.
    template <class Engine>
    void run(Engine& engine) const {
        const Grid top = grid_at(scratch_, octant_side);
        engine.run(CopyCubes{top.cubes, top.residual, stack_.coarser.residual, false}, top.rows);
        engine.run(CopyCubes{top.cubes, solve(engine, top), stack_.coarser.correction, true},
                   top.rows);
    }

private:
    static constexpr int fields = 3;

    struct Grid {
        CubeGrid cubes;
        std::size_t rows;  // without the ghost ones
        float* residual;
        float* correction;
        float* spare;
    };

    LevelEnds ends() const { return {tree_, stack_.level.shape.number}; }

    std::size_t field_size(int side) const {
        return std::size_t(stack_.level.shape.held()) * cubed(side);
    }

    Grid grid_at(float* first, int side) const {
        return {{stack_.level.surroundings, stack_.faces, side, stack_.level.shape.is_padded},
                std::size_t(stack_.level.shape.blocks) * side * side,
                first,
                first + field_size(side),
                first + 2 * field_size(side)};
    }

    // Returns the field, with the cubes of ghost blocks filled in.
    template <class Engine>
    float* completed(Engine& engine, float* field, int side) const {
        const BlockField<float> cubes =
            blocks_in(field, {.component = 1, .patch = cubed(side)}, cubed(side));
        halo_.exchange(engine, pull(halo_[stack_.level.shape.number][Halo::cubes], cubes));
        return field;
    }

    // Returns where the correction has ended up.
    template <class Engine>
    float* solve(Engine& engine, Grid grid) const {
        if (grid.cubes.side == 1) return solve_by_chebyshev(engine, grid);
        const Grid coarser = grid_at(grid.spare + field_size(grid.cubes.side), grid.cubes.side / 2);
        engine.run(RestrictCubes{coarser.cubes, grid.residual, coarser.residual}, coarser.rows);
        const float* solved = completed(engine, solve(engine, coarser), coarser.cubes.side);
        engine.run(InterpolateCubes{grid.cubes, ends(), solved, grid.correction}, grid.rows);
        for (const float weight : step_weights_) relax(engine, grid, weight, 0);
        return grid.correction;
    }

    // With one cell a block, steps are cheap, and this many cut the error tenfold. If the lowest
    // eigenvalue is below its estimate, the cycles slow down but converge.
    template <class Engine>
    float* solve_by_chebyshev(Engine& engine, Grid grid) const {
        const double lowest = lowest_eigenvalue(stack_.level.shape, stack_.faces, totals_);
        const double spread = (12 - lowest) / (12 + lowest);
        const auto weight = float(12 / (12 + lowest));
        engine.clear(grid.correction, grid.rows);
        relax(engine, grid, weight, 0);
        double growth = 2;
        for (int step = 1; step < 5 / std::sqrt(lowest); ++step) {
            growth = 1 / (1 - spread * spread * growth / 4);
            relax(engine, grid, weight, float(growth - 1));
        }
        return grid.correction;
    }

    template <class Engine>
    void relax(Engine& engine, Grid& grid, float weight, float momentum) const {
        const float* from = completed(engine, grid.correction, grid.cubes.side);
        engine.run(RelaxCubes{grid.cubes, ends(), stack_.level.shape.weights, grid.residual, from,
                              grid.spare, weight, momentum},
                   grid.rows);
        std::swap(grid.correction, grid.spare);
    }

    const BlockTree& tree_;
    LevelStack stack_;
    LevelTotals totals_;
    float* scratch_;
    std::span<const float> step_weights_;
    HaloExchange& halo_;
};

}  // namespace poisson_gravity::detail
