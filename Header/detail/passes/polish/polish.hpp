// The error at a level's edge is local and of short wavelength. A few Jacobi steps of the level's
// plain equation, on a tile that reaches across the edge, take it out of a block's acceleration.
//
// A team works on a tile. It has share(count, visit), sync(), and Rows<Row, Count>, whose
// each(visit) keeps a Row for each index from one call to the next. Its `rows_are_contiguous` says
// whether x or y varies fastest in the tile.
#pragma once

#include "detail/passes/composite/results.hpp"
#include "detail/passes/polish/tile_reader.hpp"

namespace poisson_gravity::detail {

// The polished potential around each block, for particles.
struct KeptTiles {
    double* values;   // null if no particle is sampled
    Slot* number_of;  // by BlockTree::number_of(); no_slot for a block without a tile
    int reach;

    PG_INLINE int side() const { return block_side + 2 * reach; }
    PG_INLINE CellView<double> operator[](Slot tile) const {
        const std::ptrdiff_t row = side(), plane = row * row;
        return {values + tile * plane * row + reach * (1 + row + plane), 1, row, plane};
    }
};

template <int Reach, bool RowsAreContiguous>
struct PolishedTile {
    static constexpr int side = TileMap<Reach>::side;
    double values[cubed(side)];
    TileMap<Reach> map;

    PG_INLINE double& operator()(int i, int j, int k) {
        return RowsAreContiguous ? values[i + Reach + side * (j + Reach + side * (k + Reach))]
                                 : values[j + Reach + side * (k + Reach + side * (i + Reach))];
    }
    PG_INLINE double& operator()(const Cell& cell) { return (*this)(cell[0], cell[1], cell[2]); }
};

// An item is one of the level's tiles.
template <class Real, int Halo>
struct PolishBlock {
    static constexpr int steps = 8;
    static constexpr int reach = Halo + 1;
    static constexpr int relaxed_side = block_side + 2 * Halo;
    // With the fixed ones at the ends of each plane, whose idle threads spare a GPU bank conflicts.
    static constexpr int rows = (relaxed_side + 2) * relaxed_side;
    template <class Team>
    using Tile = PolishedTile<reach, Team::rows_are_contiguous>;

    WriteResults<Real> results;
    BlockTree tree;
    const Slot* items;
    Slot first_tile;
    std::array<double, steps> step_weights;
    TileWalls walls;
    RimMasses rims;
    KeptTiles kept;

    struct Row {
        std::array<float, relaxed_side> source;
        std::array<double, relaxed_side> next;
    };

    template <class Team>
    PG_INLINE void run(const Team& team, Tile<Team>& tile, std::size_t item) const {
        const LevelStack& stack = results.stack;
        const int level = stack.level.shape.number;
        const Surroundings& block = stack.level.surroundings[items[item]];
        // A range may end on this level.
        if (!needs_tile(block, tree.domain, stack.faces, level)) return;
        team.share(tile.map.jobs,
                   [&](int job) { tile.map.fill(job, block, tree, stack.faces, level); });
        team.sync();

        const TileReader<reach> reader{tile.map, stack, *results.state};
        team.share(tile.side * tile.side, [&](int row) {
            const int j = row % tile.side - reach, k = row / tile.side - reach;
            reader.read_potential(j, k, [&](int i, double value) { tile(i, j, k) = value; });
        });
        typename Team::template Rows<Row, rows> relaxed;
        each_row(relaxed, tile, [&](Row& row, int j, int k) {
            PG_UNROLL
            for (int i = 0; i < relaxed_side; ++i)
                row.source[i] =
                    tile.map.spans[0].relaxes(i - Halo) ? reader.source(i - Halo, j, k, rims) : 0;
        });
        team.sync();
        beside_walls(team, tile, [&](int face, const Cell& cell, const auto& beyond) {
            const double given = reader.wall(face, cell, walls, tree, block.coord);
            beyond(2) = std::isnan(given) ? extrapolated(tile.map.spans[face / 2], beyond) : given;
        });

        for (int step = 0; step < steps; ++step) {
            fill_ghosts(team, tile);
            each_row(relaxed, tile,
                     [&](Row& row, int j, int k) { relax(tile, row, j, k, step_weights[step]); });
            team.sync();
            each_row(relaxed, tile, [&](Row& row, int j, int k) {
                PG_UNROLL
                for (int i = 0; i < relaxed_side; ++i) tile(i - Halo, j, k) = row.next[i];
            });
            team.sync();
        }
        fill_ghosts(team, tile);
        if (results.own.acceleration)
            team.share(octs_per_block,
                       [&](int part) { write_acceleration(tile, Oct(block, part)); });
        if (kept.values != nullptr) keep(team, tile, block, first_tile + Slot(item));
    }

private:
    template <class Rows, class Cells, class Visit>
    PG_INLINE static void each_row(Rows& relaxed, const Cells& tile, const Visit& visit) {
        relaxed.each([&](Row& row, int number) {
            const int j = number % Cells::side - reach, k = number / Cells::side - Halo;
            if (tile.map.spans[1].relaxes(j) && tile.map.spans[2].relaxes(k)) visit(row, j, k);
        });
    }

    // Calls visit(face, cell, beyond), where beyond(n) is the value n cells further out.
    template <class Team, class Visit>
    PG_INLINE static void beside_walls(const Team& team, Tile<Team>& tile, const Visit& visit) {
        const std::array<TileSpan, 3>& spans = tile.map.spans;
        for (int face = 0; face < 6; ++face) {
            const int axis = face / 2, outward = face % 2 * 2 - 1;
            if (!spans[axis].has_wall(face % 2)) continue;
            team.share(relaxed_side * relaxed_side, [&](int spot) {
                const int a = spot % relaxed_side - Halo, b = spot / relaxed_side - Halo;
                if (!spans[first_tangent(axis)].holds(a) || !spans[second_tangent(axis)].holds(b))
                    return;
                const int last = spans[axis].last(face % 2);
                visit(face, oriented(axis, last, a, b), [&](int cells) -> double& {
                    return tile(oriented(axis, last + cells * outward, a, b));
                });
            });
            team.sync();
        }
    }

    template <class Beyond>
    PG_INLINE static double extrapolated(const TileSpan& span, const Beyond& beyond) {
        const double rise = beyond(0) - beyond(-1);
        const double bend = span.end - span.first > 2 ? rise - (beyond(-1) - beyond(-2)) : 0;
        return face_value_for(beyond(0) + rise + bend, beyond(0), beyond(-1));
    }

    template <class Team>
    PG_INLINE static void fill_ghosts(const Team& team, Tile<Team>& tile) {
        beside_walls(team, tile, [](int, const Cell&, const auto& beyond) {
            constexpr GhostRule<double> rule = beside_wall<double>(GravityFace::dirichlet);
            beyond(1) = beyond(0) + rule.outward(beyond(2), beyond(0), beyond(-1));
        });
    }

    template <class Cells>
    PG_INLINE void relax(Cells& tile, Row& row, int j, int k, double weight) const {
        const TileSpan &along_x = tile.map.spans[0], &along_y = tile.map.spans[1],
                       &along_z = tile.map.spans[2];
        const Vector3& weights = results.stack.level.shape.weights;
        const double wx = weights[0], wy = weights[1], wz = weights[2];
        const double unit = results.state->unit;
        const double diagonal = 2 * wx + (along_y.touches_wall(j) ? 4 : 2) * wy +
                                (along_z.touches_wall(k) ? 4 : 2) * wz;
        const auto step = [&](const auto& share_at) {
            PG_UNROLL
            for (int at = 0; at < relaxed_side; ++at) {
                const int i = at - Halo;
                const double own = tile(i, j, k);
                const double left_side =
                    wx * ((tile(i - 1, j, k) - own) + (tile(i + 1, j, k) - own)) +
                    wy * ((tile(i, j - 1, k) - own) + (tile(i, j + 1, k) - own)) +
                    wz * ((tile(i, j, k - 1) - own) + (tile(i, j, k + 1) - own));
                row.next[at] = own + share_at(i) * (left_side - unit * row.source[at]);
            }
        };
        const double inside = weight / diagonal;
        if (along_x.relaxes(-Halo) && along_x.relaxes(block_side + Halo - 1))
            return step([&](int) { return inside; });
        const double at_wall = weight / (diagonal + 2 * wx);
        step([&](int i) {
            return along_x.touches_wall(i) ? at_wall : along_x.relaxes(i) ? inside : 0;
        });
    }

    template <class Cells>
    PG_INLINE void write_acceleration(Cells& tile, const Oct& oct) const {
        if (oct.covered() || !oct.block.in_domain(oct.first_cell())) return;
        std::array<OctValues<double>, 3> acceleration;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const double per_difference = 0.5 / results.stack.level.shape.widths[axis];
            const auto [x, y, z] = oriented(axis, 1, 0, 0);
            PG_UNROLL
            for (int cell = 0; cell < 8; ++cell) {
                const int i = 2 * oct.at[0] + cell % 2, j = 2 * oct.at[1] + cell / 2 % 2,
                          k = 2 * oct.at[2] + cell / 4;
                acceleration[axis][cell] =
                    per_difference * (tile(i - x, j - y, k - z) - tile(i + x, j + y, k + z));
            }
        }
        results.write(oct, results.own.acceleration, results.coarser.acceleration, acceleration);
    }

    template <class Team>
    PG_INLINE void keep(const Team& team, Tile<Team>& tile, const Surroundings& block,
                        Slot number) const {
        const CellView<double> to = kept[number];
        const int side = kept.side();
        const double offset = results.state->offset_of_results();
        team.share(cubed(side), [&](int index) {
            const int i = index % side - kept.reach, j = index / side % side - kept.reach,
                      k = index / (side * side) - kept.reach;
            to(i, j, k) = tile(i, j, k) - offset;
            if (index == 0) kept.number_of[results.stack.level.shape.first + block.slot()] = number;
        });
    }
};

}  // namespace poisson_gravity::detail
