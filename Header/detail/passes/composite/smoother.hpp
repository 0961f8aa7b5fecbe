// The way up a cycle, in one pass: interpolates the coarser level's correction onto a tile around a
// block, relaxes it there, and adds it to the potential.
//
// This is the GPU's way through the tile, a thread to a row. The rows, seen from their ends:
//
//       - - - - - - - -
//     - r r r r r r r r -
//   - r o o o o o o o o r -       o  the block's own rows
//   - r o o o o o o o o r -       r  the ring, which is relaxed too
//          (six more)             -  rows that keep their interpolated values
//     - r r r r r r r r -
//       - - - - - - - -
#pragma once

#include "detail/passes/composite/state.hpp"
#include "detail/passes/composite/tile.hpp"

namespace poisson_gravity::detail {

// Shared memory is what limits the smoother, so its layout avoids every bank conflict: rows lie 12
// values apart, and each plane has an odd number of them.
struct Tile {
    // Rows are numbered: the block's own, the ring, the layer around that, and the ring's corners.
    static constexpr int own_rows = block_area;
    static constexpr int layer_rows = 4 * block_side;
    static constexpr int relaxed_rows = own_rows + layer_rows;
    static constexpr int rows = relaxed_rows + layer_rows + 4;

    struct Position {
        int j;
        int k;
    };

    PG_INLINE static constexpr Position position_of(unsigned row) {
        const auto along = int(row % block_side);
        if (row < own_rows) return {along, int(row / block_side)};
        const auto outside = [](unsigned side, int layer) {
            return side % 2 == 0 ? -1 - layer : block_side + layer;
        };
        const auto layer = int((row - own_rows) / layer_rows);
        if (layer == tile_ghost) return {outside(row, 0), outside(row / 2, 0)};
        const unsigned side = (row - own_rows) / block_side % 4;
        return side < 2 ? Position{outside(side, layer), along}
                        : Position{along, outside(side, layer)};
    }

    // A row's outermost cells stay with its thread. The two next to them take turns, plane by
    // plane, in the halves of `ends`.
    struct FineRow {
        Floats<block_side> own;
        Pack<float, 2> ends[2];
    };

    struct PaddedRow {
        CoarseRow values;
        Floats<4> padding;
    };

    PG_INLINE FineRow& row_at(Position at) { return fine[at.k + tile_ghost][at.j + tile_ghost]; }

    PG_INLINE RowValues read(Position at, bool with_ends) {
        const Floats<block_side> own = row_at(at).own;
        const Pack<float, 2> ends = with_ends ? row_at(at).ends[at.k & 1] : Pack<float, 2>{};
        RowValues values{};
        PG_UNROLL
        for (int i = 0; i < block_side; ++i) values[tile_ghost + i] = own[i];
        values[tile_ghost - 1] = ends.values[0];
        values[tile_ghost + block_side] = ends.values[1];
        return values;
    }

    PG_INLINE void write(Position at, const RowValues& values, bool with_ends) {
        Floats<block_side> own;
        PG_UNROLL
        for (int i = 0; i < block_side; ++i) own[i] = values[tile_ghost + i];
        row_at(at).own = own;
        if (with_ends)
            row_at(at).ends[at.k & 1] = {values[tile_ghost - 1], values[tile_ghost + block_side]};
    }

    union {
        PaddedRow coarse[coarse_tile_side][coarse_tile_side + 1];
        FineRow fine[tile_side][tile_side + 1];
    };
    PaddedRow fine_along_y[coarse_tile_side][tile_side + 1];
};

// What a thread keeps in registers.
template <bool Enclosed>
struct TileRow {
    RowValues values;
    RowValues right_side;
    RowEquations<Enclosed> equations;

    PG_INLINE void relax(float weight, Tile& tile, Tile::Position at, bool with_ends) {
        const RowValues own = values;
        const RowValues lower_y = tile.read({at.j - 1, at.k}, with_ends);
        const RowValues upper_y = tile.read({at.j + 1, at.k}, with_ends);
        const RowValues lower_z = tile.read({at.j, at.k - 1}, with_ends);
        const RowValues upper_z = tile.read({at.j, at.k + 1}, with_ends);
        PG_UNROLL
        for (int x = 1; x < tile_side - 1; ++x) {
            const SixNeighbours<float> around{own[x - 1], own[x + 1], lower_y[x],
                                              upper_y[x], lower_z[x], upper_z[x]};
            values[x] = relaxed(own[x], equations.balanced(x, around, right_side[x]), weight);
        }
    }
};

// An item is a block of the level. A Team is whatever works on one block:
//   share(first, end, visit)   calls visit(index) once for each index
//   Rows<Row>                  has each(count, visit), which calls visit(row, index) likewise
//   sync()                     orders what was written to the tile before what is read after
//   prefetch(values, count)    may start to load them
struct SmoothCorrection {
    static constexpr std::array reach{Reach{Halo::beside, Region::own, tile_ghost - 1},
                                      Reach{Halo::under, Region::coarse, coarse_tile_ghost}};

    LevelStack stack;
    const SolveState* state;

    // `Padded` is that of the level.
    template <bool Padded, class Team>
    PG_INLINE void run(const Team& team, Tile& tile, std::size_t item) const {
        const Surroundings& block = stack.level.surroundings[item];
        if (Padded && !block.in_domain({})) return;
        if (block.enclosed())
            smooth<true, false>(team, tile, block);
        else
            smooth<false, Padded>(team, tile, block);
    }

    template <bool Enclosed, bool Padded, class Team>
    PG_INLINE void smooth(const Team& team, Tile& tile, const Surroundings& block) const {
        using Row = TileRow<Enclosed>;
        const std::size_t first = Address{block.slot(), 0}.index();
        if (block.has_leaves()) team.prefetch(stack.level.potential + first, block_cells);

        typename Team::template Rows<Row> rows;
        rows.each(Tile::relaxed_rows, [&](Row& own, int index) {
            const Tile::Position at = Tile::position_of(index);
            load_right_side<Enclosed>(stack, block, at.j, at.k, own.right_side);
            own.equations.template find<Padded>(stack.faces, block, at.j, at.k);
        });
        team.share(0, coarse_tile_side * coarse_tile_side, [&](unsigned index) {
            const auto j = int(index % coarse_tile_side);
            const auto k = int(index / coarse_tile_side);
            tile.coarse[k][j].values = coarse_row<Enclosed>(stack, block, j, k);
        });
        team.sync();
        team.share(0, coarse_tile_side * tile_side, [&](unsigned index) {
            const auto j = int(index / coarse_tile_side);
            const auto k = int(index % coarse_tile_side);
            tile.fine_along_y[k][j].values =
                blend(j - tile_ghost, [&](int parent) { return tile.coarse[k][parent].values; });
        });
        team.sync();

        team.share(Tile::relaxed_rows, Tile::rows,
                   [&](int index) { interpolate_row<Enclosed>(tile, block, index); });
        rows.each(Tile::relaxed_rows, [&](Row& own, int index) {
            own.values = interpolate_row<Enclosed>(tile, block, index);
        });
        team.sync();

        PG_UNROLL
        for (int step = 0; step < smoothing_steps; ++step) {
            // The last step serves only the block's own cells.
            const bool with_ring = step + 1 < smoothing_steps;
            const int count = with_ring ? Tile::relaxed_rows : Tile::own_rows;
            rows.each(count, [&](Row& own, int index) {
                own.relax(step_weight(step), tile, Tile::position_of(index), with_ring);
            });
            team.sync();
            rows.each(count, [&](const Row& own, int index) {
                tile.write(Tile::position_of(index), own.values, step + 2 < smoothing_steps);
            });
            team.sync();
        }
        store(team, tile, block);
    }

    // Interpolates whole rows along one axis, to this fine cell.
    template <class RowAt>
    PG_INLINE static CoarseRow blend(int cell, const RowAt& row_at) {
        const CoarseCells from = parents_of(cell);
        const CoarseRow near = row_at(from.near);
        const CoarseRow parent = row_at(from.parent);
        const CoarseRow far = row_at(from.far);
        CoarseRow blended;
        PG_UNROLL
        for (int i = 0; i < coarse_tile_side; ++i)
            blended[i] = correction_rule()(near[i], parent[i], far[i]);
        return blended;
    }

    template <bool Enclosed>
    PG_INLINE static RowValues interpolate_row(Tile& tile, const Surroundings& block, int index) {
        const Tile::Position at = Tile::position_of(index);
        const CoarseRow line = blend(
            at.k, [&](int parent) { return tile.fine_along_y[parent][at.j + tile_ghost].values; });

        const int middle = direction_of(0, blocks_to(at.j), blocks_to(at.k));
        const std::array present{Enclosed || block.has(middle - 1), Enclosed || block.has(middle),
                                 Enclosed || block.has(middle + 1)};
        RowValues values;
        PG_UNROLL
        for (int i = -tile_ghost; i < block_side + tile_ghost; ++i) {
            const CoarseCells x = parents_of(i);
            const float value = correction_rule()(line[x.near], line[x.parent], line[x.far]);
            values[tile_ghost + i] = present[1 + blocks_to(i)] ? value : 0;
        }
        tile.write(at, values, true);
        return values;
    }

    // A pair of cells at a time, so that neighbouring threads write neighbouring values.
    template <class Team>
    PG_INLINE void store(const Team& team, Tile& tile, const Surroundings& block) const {
        const std::size_t first = Address{block.slot(), 0}.index();
        const auto correction = [&](int pair) {
            const Cell at = cell_of<block_side>(2 * pair);
            return load_pack<2>(&tile.row_at({at[1], at[2]}).own[at[0]]);
        };
        const bool feeds_finer = block.feeds_finer;
        if (block.has_leaves()) {
            const PotentialUpdate update = state->update();
            double* potential = stack.level.potential + first;
            team.share(0, block_cells / 2, [&](int pair) {
                const Pack<double, 2> old = load_pack<2>(potential + 2 * pair);
                const Pack<float, 2> step = correction(pair);
                store_pack<2>(potential + 2 * pair, {update(old.values[0], step.values[0]),
                                                     update(old.values[1], step.values[1])});
            });
        }
        if (feeds_finer)
            team.share(0, block_cells / 2, [&](int pair) {
                store_pack<2>(stack.level.correction + first + 2 * pair, correction(pair));
            });
    }
};

}  // namespace poisson_gravity::detail
