// The way up a cycle, in one pass: interpolates the coarser level's correction onto a tile around a
// block, relaxes it there, and adds it to the potential.
//
// This is the GPU's way through the tile, a thread to a row.
#pragma once

#include "detail/passes/composite/cell_equation.hpp"
#include "detail/passes/composite/shared_tile.hpp"
#include "detail/passes/composite/state.hpp"

namespace poisson_gravity::detail {

// What a thread keeps in registers.
template <TileKind Kind>
struct TileRow {
    RowValues values;
    RowValues right_side;
    std::array<CellEquation<Kind>, tile_side> equations;  // equal weights share a register

    PG_INLINE void find_equations(const GravityFaces& faces, const Surroundings& block,
                                  Tile::Position at) {
        PG_UNROLL
        for (int x = 1; x < tile_side - 1; ++x) {
            const int i = x - tile_ghost;
            const bool repeats = Kind != TileKind::padded && 1 < i && i < block_side - 1;
            equations[x] =
                repeats ? equations[x - 1] : CellEquation<Kind>::of(faces, block, {i, at.j, at.k});
        }
    }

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
            values[x] = relaxed(own[x], equations[x].balanced(around, right_side[x]), weight);
        }
    }
};

// The cell on an edge of the ring that a thread of the ring relaxes besides.
struct EdgeCell {
    float right_side;
    float next;  // its value after the step

    PG_INLINE static Cell of(unsigned row) {
        const unsigned edge = row / block_side;
        return {int(row % block_side), (edge & 1) == 0 ? -1 : block_side,
                (edge & 2) == 0 ? -1 : block_side};
    }

    template <bool Enclosed>
    PG_INLINE void load(const LevelView& level, const Surroundings& block, const Cell& cell) {
        const auto [i, j, k] = cell;
        const Slot slot = block.beside[direction_of(0, blocks_to(j), blocks_to(k))];
        right_side = !Enclosed && slot == no_slot
                         ? 0
                         : level.residual[Address{slot, index_within_block(i, j, k)}.index()];
    }

    template <class Equation>
    PG_INLINE void relax(float weight, Tile& tile, const Cell& cell, const Equation& equation) {
        const auto [i, j, k] = cell;
        const auto in_row = [&, i = i](int y, int z) { return tile.row_at({y, z}).own[i]; };
        const SixNeighbours<float> around{tile.cell(i - 1, {j, k}), tile.cell(i + 1, {j, k}),
                                          in_row(j - 1, k),         in_row(j + 1, k),
                                          in_row(j, k - 1),         in_row(j, k + 1)};
        next = relaxed(in_row(j, k), equation.balanced(around, right_side), weight);
    }

    PG_INLINE void write(Tile& tile, const Cell& cell) const {
        tile.row_at({cell[1], cell[2]}).own[cell[0]] = next;
    }
};

// An item is a block of the level. A Team is whatever works on one block:
//   share(first, end, visit)   calls visit(index) once for each index
//   Rows<Row>                  has each(count, visit), which calls visit(row, index) likewise
//   sync()                     orders what was written to the tile before what is read after
//   add(sum, value)            for a sum in a field, without waiting for it
struct SmoothCorrection {
    static constexpr std::array reach{Reach{Halo::beside, Region::own, tile_ghost - 1},
                                      Reach{Halo::under, Region::coarse, coarse_tile_ghost}};

    LevelStack stack;
    const SolveState* state;

    // `Padded` is that of the level.
    template <bool Padded, class Team>
    PG_INLINE void run(const Team& team, Tile& tile, const Surroundings& block) const {
        if (Padded && !block.in_domain({})) return;
        if (block.enclosed())
            smooth<TileKind::enclosed>(team, tile, block);
        else if (Padded && !block.in_domain({block_side + 1, block_side + 1, block_side + 1}))
            smooth<TileKind::padded>(team, tile, block);
        else
            smooth<TileKind::at_edge>(team, tile, block);
    }

    template <TileKind Kind, class Team>
    PG_INLINE void smooth(const Team& team, Tile& tile, const Surroundings& block) const {
        constexpr bool enclosed = Kind == TileKind::enclosed;
        struct Row : TileRow<Kind> {
            EdgeCell edge;
        };
        typename Team::template Rows<Row> rows;
        rows.each(Tile::relaxed_rows, [&](Row& own, int index) {
            const Tile::Position at = Tile::position_of(index);
            load_right_side<enclosed>(stack, block, at.j, at.k, own.right_side);
            if (index >= Tile::own_rows)
                own.edge.template load<enclosed>(stack.level, block, EdgeCell::of(index));
        });
        team.share(0, coarse_tile_side * coarse_tile_side / 2, [&](int pair) {
            if (enclosed || block.domain_faces == 0)
                refine_along_z<true>(tile, block, pair);
            else
                refine_along_z<false>(tile, block, pair);
        });
        rows.each(Tile::relaxed_rows, [&](Row& own, int index) {
            own.find_equations(stack.faces, block, Tile::position_of(index));
        });
        team.sync();

        team.share(Tile::relaxed_rows, Tile::rows,
                   [&](int index) { interpolate_row<enclosed>(tile, block, index); });
        rows.each(Tile::relaxed_rows, [&](Row& own, int index) {
            own.values = interpolate_row<enclosed>(tile, block, index);
        });
        team.sync();

        PG_UNROLL
        for (int step = 0; step < smoothing_steps; ++step) {
            // The last step serves only the block's own cells, which feel the ends of rows and the
            // edges only two steps later.
            const bool with_ring = step + 1 < smoothing_steps,
                       with_edges = step + 2 < smoothing_steps;
            const int count = with_ring ? Tile::relaxed_rows : Tile::own_rows;
            rows.each(count, [&](Row& own, int index) {
                own.relax(step_weight(step), tile, Tile::position_of(index), with_ring);
                if (!with_edges || index < Tile::own_rows) return;
                const Cell cell = EdgeCell::of(index);
                own.edge.relax(step_weight(step), tile, cell,
                               CellEquation<Kind>::of(stack.faces, block, cell));
            });
            team.sync();
            rows.each(count, [&](const Row& own, int index) {
                tile.write(Tile::position_of(index), own.values, with_edges);
                if (with_edges && index >= Tile::own_rows)
                    own.edge.write(tile, EdgeCell::of(index));
            });
            team.sync();
        }
        store(team, tile, block);
    }

    template <bool InDomain>
    PG_INLINE void refine_along_z(Tile& tile, const Surroundings& block, int pair) const {
        const int i = 2 * pair % coarse_tile_side, j = 2 * pair / coarse_tile_side;
        std::array<Pack<float, 2>, coarse_tile_side> column;
        PG_UNROLL
        for (int k = 0; k < coarse_tile_side; ++k)
            column[k] = coarse_pair<InDomain>(stack, block, i, j, k);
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

    // Neighbouring threads write neighbouring values. Adding two cycles' corrections at a time
    // saves a large solve only 2% on an H100, and costs a deep one 4%.
    template <class Team>
    PG_INLINE void store(const Team& team, Tile& tile, const Surroundings& block) const {
        const std::size_t first = Address{block.slot(), 0}.index();
        const auto correction = [&](int cell) -> const float& {
            const auto [i, j, k] = cell_of<block_side>(cell);
            return tile.row_at({j, k}).own[i];
        };
        const bool keeps = keeps_correction(block);
        const PotentialUpdate update = state->update();
        double* potential = stack.level.potential + first;
        if (block.has_leaves() && update.constant == 0)
            team.share(0, block_cells,
                       [&](int cell) { team.add(potential[cell], update(0, correction(cell))); });
        else if (block.has_leaves())
            team.share(0, block_cells, [&](int cell) {
                potential[cell] = update(potential[cell], correction(cell));
            });
        if (keeps)
            team.share(0, block_cells / 4, [&](int pack) {
                store_pack<4>(stack.level.correction + first + 4 * pack,
                              load_pack<4>(&correction(4 * pack)));
            });
    }

    PG_INLINE bool keeps_correction(const Surroundings& block) const {
        return block.feeds_finer || state->is_incremental();
    }
};

}  // namespace poisson_gravity::detail
