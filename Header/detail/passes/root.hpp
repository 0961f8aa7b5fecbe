// The patch method's root level: from its patches to the grid of a convolution, and back.
//
// An item is a patch. A part is half a column of it, so that neighbouring parts touch neighbouring
// cells in the patch and in the grid.
#pragma once

#include <array>

#include "detail/mesh/fft_grid.hpp"
#include "detail/mesh/grid_window.hpp"
#include "detail/numerics/stencils.hpp"
#include "detail/passes/halos.hpp"
#include "detail/passes/output.hpp"

namespace poisson_gravity::detail {

// Items are in the array order of their places, whatever the order of the patches. A rank has only
// some positions, so it goes by its patches, and stacks them along z in place of the grid.
struct RootLayout {
    FftGrid grid;
    BlockGrid blocks;
    GridWindow window;
    const Slot* block_at;  // of each position in the window
    const Corner* own;     // null unless the plan is distributed

    static constexpr FftGrid stacked_patches{{}, {}, block_side, 0, block_side / 2};

    PG_INLINE Slot block(std::size_t item) const {
        return own != nullptr ? Slot(item) : block_at[item];
    }
    PG_INLINE BlockCoord coord(std::size_t item) const {
        return own != nullptr ? block_of(own[item]) : blocks.coord_numbered(item);
    }

    PG_INLINE std::size_t grid_index(std::size_t item, const Cell& at) const {
        const BlockCoord in_grid =
            own != nullptr ? BlockCoord{0, 0, Slot(item)} : blocks.coord_numbered(item);
        return grid.index(in_grid[0] * block_side + at[0], in_grid[1] * block_side + at[1],
                          in_grid[2] * block_side + at[2]);
    }
};

struct HalfColumn {
    static constexpr int cells = block_side / 2;  // along z
    static constexpr int per_patch = 2 * block_area;

    // A part's k-th cell.
    PG_INLINE static Cell cell(unsigned part, int k) {
        const Cell at = cell_of<block_side>(part);
        return {at[0], at[1], at[2] * cells + k};
    }
};

template <class Real>
struct GatherRoot {
    static constexpr int parts = HalfColumn::per_patch;
    RootLayout root;
    const Real* density;
    Real background;
    const double* mean_density;  // takes its place unless null
    SourceScale<Real> scale;
    Real* grid;
    LevelOutput<Real> output;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Tiling tiling = output.tiling;
        const Cell first = HalfColumn::cell(part, 0);
        const BoxCell at = tiling.cell(root.block(item), first);
        const auto column =
            read<HalfColumn::cells>(density + tiling.index(at), tiling.offset(0, 0, 1));
        const Real subtracted = mean_density != nullptr ? Real(*mean_density) : background;
        Real* to = grid + root.grid_index(item, first);
        PG_UNROLL
        for (int k = 0; k < HalfColumn::cells; ++k)
            to[k * root.grid.plane_size()] = scale(column[k] - subtracted);
        if ((at.i | at.j | at.k) == 0) output.report_exact(at.box, false);
    }
};

template <class Real>
struct ScatterRoot {
    static constexpr int parts = HalfColumn::per_patch;
    RootLayout root;
    const Real* grid;
    LevelOutput<Real> output;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const std::size_t block = root.block(item);
        const auto column = read<HalfColumn::cells>(
            grid + root.grid_index(item, HalfColumn::cell(part, 0)), root.grid.plane_size());
        HealthCheck<Real> health;
        PG_UNROLL
        for (int k = 0; k < HalfColumn::cells; ++k)
            output.store_potential(output.tiling.cell(block, HalfColumn::cell(part, k)), column[k],
                                   health);
        output.report(output.tiling.patches(block), health);
    }
};

// Beyond a non-periodic face it sees the parabola that the refined levels see.
template <class Real>
struct DifferentiateRoot {
    static constexpr std::array reach{
        Reach{Halo::beside, Region::own, gradient_reach(Gradient::five_point), 0, 0}};
    static constexpr int parts = HalfColumn::per_patch;
    RootLayout root;
    PatchStore<Real> potential;
    LevelOutput<Real> output;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Tiling tiling = output.tiling;
        const Slot block = root.block(item);
        const Real* own = potential_of(block);
        const Cell first = HalfColumn::cell(part, 0);
        const std::array beside{nearest_neighbour(item, 0, first),
                                nearest_neighbour(item, 1, first),
                                nearest_neighbour(item, 2, first)};
        // A stencil leaves the patch along one axis at a time.
        const auto phi = [&](int i, int j, int k) {
            const Real* cells = outside(i)   ? beside[0]
                                : outside(j) ? beside[1]
                                : outside(k) ? beside[2]
                                             : own;
            return value_in(cells, own, i, j, k);
        };
        HealthCheck<Real> health;
        for (int k = 0; k < HalfColumn::cells; ++k) {
            const Cell at = HalfColumn::cell(part, k);
            output.store_acceleration(tiling.cell(block, at), phi, at, health);
        }
        output.report(tiling.patches(block), health);
    }

    PG_INLINE const Real* potential_of(Slot block) const { return potential[{block, 0}]; }

    PG_INLINE static bool outside(int cell) { return blocks_to(cell) != 0; }

    // The potential of the next patch on the cell's side; null beyond a face.
    PG_INLINE const Real* nearest_neighbour(std::size_t item, int axis, const Cell& cell) const {
        BlockCoord coord = root.coord(item);
        coord[axis] += cell[axis] < block_side / 2 ? -1 : 1;
        coord = root.blocks.wrapped(coord);
        if (coord[axis] < 0 || coord[axis] == root.blocks.extent[axis]) return nullptr;
        return potential_of(root.window.find(root.block_at, coord));
    }

    // `cells` is the patch that holds the cell, as nearest_neighbour() gives it.
    PG_INLINE Real value_in(const Real* cells, const Real* own, int i, int j, int k) const {
        if (cells == nullptr) return beyond_face(own, i, j, k);
        return cells[output.tiling.offset(within_block(i), within_block(j), within_block(k))];
    }

    PG_INLINE Real beyond_face(const Real* own, int i, int j, int k) const {
        const int along = outside(i) ? i : outside(j) ? j : k;
        const int stride = output.tiling.offset(outside(i), outside(j), outside(k));
        const int start = output.tiling.offset(i, j, k) - along * stride;
        return Real(extrapolate(along, [&](int at) { return own[start + at * stride]; }));
    }
};

}  // namespace poisson_gravity::detail
