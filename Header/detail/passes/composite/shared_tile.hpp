// The smoother's tile in a GPU's shared memory. Its rows, seen from their ends:
//
//     - - - - - - - - - -
//   - e r r r r r r r r e -
//   - r o o o o o o o o r -       o  the block's own rows
//   - r o o o o o o o o r -       r  the ring, which is relaxed too
//          (six more)             e  its edges, of which each thread of the ring takes one cell
//   - e r r r r r r r r e -       -  rows that keep their interpolated values
//     - - - - - - - - - -
#pragma once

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

}  // namespace poisson_gravity::detail
