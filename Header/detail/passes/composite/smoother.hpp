// The way up a cycle, in one pass: interpolates the coarser level's correction onto a tile around a
// block, relaxes it there, and adds it to the potential.
//
// This is the GPU's way through the tile, a thread to a row. The rows, seen from their ends:
//
//     - - - - - - - - - -
//   - e r r r r r r r r e -
//   - r o o o o o o o o r -       o  the block's own rows
//   - r o o o o o o o o r -       r  the ring, which is relaxed too
//          (six more)             e  its edges, of which each thread of the ring takes one cell
//   - e r r r r r r r r e -       -  rows that keep their interpolated values
//     - - - - - - - - - -
#pragma once

#include "detail/passes/composite/state.hpp"
#include "detail/passes/composite/tile.hpp"

namespace poisson_gravity::detail {

// Shared memory is what limits the smoother, so its layout avoids every bank conflict: rows lie 12
// values apart, and each plane has an odd number of them.
struct Tile {
    // Rows are numbered: the block's own, the ring, the layer around that, the ring's edges, and
    // those beside the edges.
    static constexpr int own_rows = block_area;
    static constexpr int layer_rows = 4 * block_side;
    static constexpr int relaxed_rows = own_rows + layer_rows;
    static constexpr int first_edge = relaxed_rows + layer_rows;
    static constexpr int rows = first_edge + 12;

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
        if (layer == tile_ghost)
            return {outside(row, row / 4 % 4 == 1 ? 1 : 0),
                    outside(row / 2, row / 4 % 4 == 2 ? 1 : 0)};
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

    PG_INLINE FineRow& row_at(Position at) { return fine[at.k + tile_ghost][at.j + tile_ghost]; }

    // Any but a row's outermost.
    PG_INLINE float& cell(int i, Position at) {
        return blocks_to(i) == 0 ? row_at(at).own[i]
                                 : row_at(at).ends[at.k & 1].values[i < 0 ? 0 : 1];
    }

    // The coarse tile once it is refined along z, where (i, j) count from its first cell.
    PG_INLINE float* half_fine(int i, int j, int k) {
        return &half_fine_planes[k + tile_ghost][i / 4 * second_half + j][i % 4];
    }

    PG_INLINE CoarseRow half_fine_row(int j, int k) {
        const auto [a, b, c, d] = load_pack<4>(half_fine(0, j, k)).values;
        const auto [e, f, g, h] = load_pack<4>(half_fine(4, j, k)).values;
        return {a, b, c, d, e, f, g, h};
    }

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

    FineRow fine[tile_side][tile_side + 1];
    static constexpr int second_half = 12;  // of the rows, which lies apart from the first
    Floats<4> half_fine_planes[tile_side][second_half + coarse_tile_side + 1];
};

// What a thread keeps in registers.
template <bool Enclosed>
struct TileRow {
    RowValues values;
    RowValues right_side;
    RowEquations<Enclosed> equations;
    float on_edge;  // the new value of its cell there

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
        team.share(0, coarse_tile_side * coarse_tile_side / 2,
                   [&](int pair) { refine_along_z<Enclosed>(tile, block, pair); });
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
            // The block feels the ends of rows and the edges only two steps later.
            const bool with_edges = step + 2 < smoothing_steps;
            const auto edge_of = [](int index) {
                return Tile::position_of(Tile::first_edge + (index - Tile::own_rows) / block_side);
            };
            rows.each(count, [&](Row& own, int index) {
                own.relax(step_weight(step), tile, Tile::position_of(index), with_ring);
                if (with_edges && index >= Tile::own_rows)
                    own.on_edge = relaxed_cell<Enclosed, Padded>(tile, block, index % block_side,
                                                                 edge_of(index), step_weight(step));
            });
            team.sync();
            rows.each(count, [&](const Row& own, int index) {
                tile.write(Tile::position_of(index), own.values, with_edges);
                if (with_edges && index >= Tile::own_rows)
                    tile.row_at(edge_of(index)).own[index % block_side] = own.on_edge;
            });
            team.sync();
        }
        store(team, tile, block);
    }

    template <bool Enclosed>
    PG_INLINE void refine_along_z(Tile& tile, const Surroundings& block, int pair) const {
        const int i = 2 * pair % coarse_tile_side, j = 2 * pair / coarse_tile_side;
        std::array<Pack<float, 2>, coarse_tile_side> column;
        PG_UNROLL
        for (int k = 0; k < coarse_tile_side; ++k)
            column[k] = coarse_pair<Enclosed>(stack, block, i, j, k);
        PG_UNROLL
        for (int k = -tile_ghost; k < block_side + tile_ghost; ++k) {
            const auto refined = [&](int cell) {
                return refined_at(k, [&](int parent) { return column[parent].values[cell]; });
            };
            store_pack<2>(tile.half_fine(i, j, k), {refined(0), refined(1)});
        }
    }

    template <bool Enclosed>
    PG_INLINE static RowValues interpolate_row(Tile& tile, const Surroundings& block, int index) {
        const Tile::Position at = Tile::position_of(index);
        RowValues values = refined_row(
            blend_rows(at.j, [&](int parent) { return tile.half_fine_row(parent, at.k); }));
        const int middle = direction_of(0, blocks_to(at.j), blocks_to(at.k));
        PG_UNROLL
        for (int x = 0; x < tile_side; ++x)
            if (!Enclosed && !block.has(middle + blocks_to(x - tile_ghost))) values[x] = 0;
        tile.write(at, values, true);
        return values;
    }

    // The cell lies over the block along x.
    template <bool Enclosed, bool Padded>
    PG_INLINE float relaxed_cell(Tile& tile, const Surroundings& block, int i, Tile::Position at,
                                 float weight) const {
        const auto [j, k] = at;
        const int direction = direction_of(0, blocks_to(j), blocks_to(k));
        if (!Enclosed && !block.has(direction)) return 0;
        const float right_side =
            stack.level
                .residual[Address{block.beside[direction], index_within_block(i, j, k)}.index()];
        const auto in_row = [&](int y, int z) { return tile.row_at({y, z}).own[i]; };
        const SixNeighbours<float> around{tile.cell(i - 1, at), tile.cell(i + 1, at),
                                          in_row(j - 1, k),     in_row(j + 1, k),
                                          in_row(j, k - 1),     in_row(j, k + 1)};
        if (Enclosed) return relaxed(in_row(j, k), balanced_inside(around, right_side), weight);
        const auto along = [&](int axis, int cell) {
            return line_weights_in<Padded>(stack.faces, block, direction, axis, cell);
        };
        const LineWeights x = along(0, i), y = along(1, j), z = along(2, k);
        return relaxed(in_row(j, k),
                       balanced_by({x.lower, x.upper, y.lower, y.upper, z.lower, z.upper}, around,
                                   right_side, inverse_or_zero(x.own + y.own + z.own)),
                       weight);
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
