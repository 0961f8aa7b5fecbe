// The error at a level's edge is local and of short wavelength. A few Jacobi steps of the level's
// plain equation, on a tile that reaches across the edge, take it out of a block's acceleration.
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

template <int Reach>
struct PolishedTile {
    static constexpr int side = TileMap<Reach>::side;
    double values[cubed(side)];
    TileMap<Reach> map;

    PG_INLINE double& operator()(int i, int j, int k) {
        return values[i + Reach + side * (j + Reach + side * (k + Reach))];
    }
    PG_INLINE double& operator()(const Cell& cell) { return (*this)(cell[0], cell[1], cell[2]); }
};

// An item is one of the level's tiles.
template <class Real, int Halo>
struct PolishBlock {
    static constexpr int steps = 8;
    static constexpr int reach = Halo + 1;
    static constexpr int read_layers = Halo == gas_tile.halo ? 1 : sampled_reach(Deposit::tsc);
    static constexpr int relaxed_side = block_side + 2 * Halo;
    using Shared = PolishedTile<reach>;
    static constexpr int side = Shared::side;
    // The cells of a plane's relaxed rows. With the fixed ones at their ends, they are contiguous.
    static constexpr int spots = side * relaxed_side;
    static constexpr int threads = (side * side + 31) / 32 * 32;
    static constexpr int registers = 72;  // three tiles for gas are resident, or two for particles

    WriteResults<Real> results;
    BlockTree tree;
    const Slot* items;
    Slot first_tile;
    std::array<double, steps> step_weights;
    TileWalls walls;
    RimMasses rims;
    KeptTiles kept;

    template <class Team>
    PG_INLINE void run(const Team& team, Shared& tile, std::size_t item) const {
        const LevelStack& stack = results.stack;
        const int level = stack.level.shape.number;
        const Surroundings& block = stack.level.surroundings[items[item]];
        // A range may end on this level.
        if (!needs_tile(block, tree.domain, stack.faces, level)) return;
        team.share(tile.map.jobs,
                   [&](int job) { tile.map.fill(job, block, tree, stack.faces, level); });
        team.sync();

        const TileReader<reach> reader{tile.map, stack, *results.state};
        // The tile holds differences from this, which keeps the digits of a large offset.
        const double reference = stack.level.potential[Address{block.slot(), 0}.index()];
        team.share(side * side, [&](int spot) {
            const int i = spot % side - reach, j = spot / side - reach;
            reader.read_potential(i, j,
                                  [&](int k, double value) { tile(i, j, k) = value - reference; });
        });
        Equations<Team> equations;
        team.template each_spot<spots>([&](int spot) { load(equations, reader, spot); });
        team.sync();
        beside_walls(team, tile, [&](int face, const Cell& cell, const auto& beyond) {
            const double given = reader.wall(face, cell, walls, tree, block.coord) - reference;
            beyond(2) = std::isnan(given) ? extrapolated(tile.map.spans[face / 2], beyond) : given;
        });

        equations.unit = results.state->unit;
        const TileSpan& along_z = equations.along_z = tile.map.spans[2];
        const bool has_walls = tile.map.has_walls();
        if (!has_walls && along_z.relaxes(-Halo) && along_z.relaxes(block_side + Halo - 1))
            relax<false>(team, tile, equations);
        else
            relax<true>(team, tile, equations);
        if (results.own.acceleration)
            team.share(octs_per_block,
                       [&](int part) { write_acceleration(tile, Oct(block, part)); });
        if (kept.values != nullptr) keep(team, tile, block, first_tile + Slot(item), reference);
    }

private:
    template <class Team>
    using Column = typename Team::template Columns<double, spots, relaxed_side>;

    template <class Team>
    struct Equations {
        typename Team::template Columns<float, spots, relaxed_side> source;
        // Away from the walls across z, and beside one. It is 0 in a column that is fixed.
        typename Team::template Columns<double, spots, 2> per_diagonal;
        TileSpan along_z;
        double unit;  // of the source
    };

    template <class Team>
    PG_INLINE void load(Equations<Team>& equations, const TileReader<reach>& reader,
                        int spot) const {
        const TileSpan x = reader.map.spans[0], y = reader.map.spans[1];
        const int i = spot % side - reach, j = spot / side - Halo;
        const bool is_relaxed = x.relaxes(i) && y.relaxes(j);
        const Vector3& weights = results.stack.level.shape.weights;
        const double across =
            (x.touches_wall(i) ? 4 : 2) * weights[0] + (y.touches_wall(j) ? 4 : 2) * weights[1];
        equations.per_diagonal(spot, 0) = is_relaxed ? 1 / (across + 2 * weights[2]) : 0;
        equations.per_diagonal(spot, 1) = is_relaxed ? 1 / (across + 4 * weights[2]) : 0;
        PG_UNROLL
        for (int k = 0; k < relaxed_side; ++k) equations.source(spot, k) = 0;
        if (is_relaxed)
            reader.read_source(
                i, j, rims, [&](int k, float value) { equations.source(spot, k + Halo) = value; });
    }

    // Calls visit(face, cell, beyond), where beyond(n) is the value n cells further out.
    template <class Team, class Visit>
    PG_INLINE static void beside_walls(const Team& team, Shared& tile, const Visit& visit) {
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
    PG_INLINE static void fill_ghosts(const Team& team, Shared& tile) {
        beside_walls(team, tile, [](int, const Cell&, const auto& beyond) {
            constexpr GhostRule<double> rule = beside_wall<double>(GravityFace::dirichlet);
            beyond(1) = beyond(0) + rule.outward(beyond(2), beyond(0), beyond(-1));
        });
    }

    // Without `Ends`, the tile has no wall, and all its planes.
    template <bool Ends, class Team>
    PG_INLINE void relax(const Team& team, Shared& tile, Equations<Team>& equations) const {
        Column<Team> next;
        // With `Ends`, other threads are about to write ghost cells, so nothing is recalled.
        team.template each_cell<spots, relaxed_side>(
            [&](int spot, int k) { next(spot, k) = Ends ? 0 : *cell_at(tile, spot, k); });
        // The last steps leave out the outer layers, which no longer reach those that are read.
        constexpr int narrowed = Ends ? 0 : Halo - read_layers;
        PG_NO_UNROLL
        for (int step = 0; step < steps - narrowed; ++step) {
            if (Ends) fill_ghosts(team, tile);
            take_step<Ends, 0>(team, tile, equations, next, step_weights[step]);
        }
        if constexpr (narrowed > 0)
            take_step<Ends, 1>(team, tile, equations, next, step_weights[steps - narrowed]);
        if constexpr (narrowed > 1)
            take_step<Ends, 2>(team, tile, equations, next, step_weights[steps - narrowed + 1]);
        static_assert(narrowed <= 2);
        if (Ends) fill_ghosts(team, tile);
    }

    PG_INLINE static double* cell_at(Shared& tile, int spot, int k) {
        return &tile(-reach, -Halo, k - Halo) + spot;
    }

    template <bool Ends, int Inset, class Team>
    PG_INLINE void take_step(const Team& team, Shared& tile, Equations<Team>& equations,
                             Column<Team>& next, double weight) const {
        const TileSpan along_z = equations.along_z;
        const Vector3 stencil = results.stack.level.shape.weights;
        const double unit = equations.unit, diagonal = 2 * (stencil[0] + stencil[1] + stencil[2]);
        auto written = next;
        team.template each_cell<spots, relaxed_side, Inset * side, Inset>([&](int spot, int k) {
            const double* cell = cell_at(tile, spot, k);
            const auto beside = [&](int by) { return cell[-by] + cell[by]; };
            const auto in_column = [&](int by) {
                const double& value = cell[by * side * side];
                const bool is_own = !Ends && 0 <= k + by && k + by < relaxed_side;
                return is_own ? team.recall(value, written(spot, k + by)) : value;
            };
            const double defect = -unit * equations.source(spot, k) - diagonal * in_column(0) +
                                  stencil[0] * beside(1) + stencil[1] * beside(side) +
                                  stencil[2] * (in_column(-1) + in_column(1));
            const double inside = equations.per_diagonal(spot, 0),
                         at_wall = equations.per_diagonal(spot, 1);
            const double share = (!Ends || along_z.relaxes(k - Halo) ? weight : 0) *
                                 (Ends && along_z.touches_wall(k - Halo) ? at_wall : inside);
            next(spot, k) = in_column(0) + share * defect;
        });
        team.sync();
        team.template each_cell<spots, relaxed_side, Inset * side, Inset>(
            [&](int spot, int k) { *cell_at(tile, spot, k) = next(spot, k); });
        team.sync();
    }

    PG_INLINE void write_acceleration(Shared& tile, const Oct& oct) const {
        if (oct.covered() || !oct.block.in_domain(oct.first_cell())) return;
        std::array<OctValues<double>, 3> acceleration;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const double per_difference = results.per_difference(axis);
            const auto [x, y, z] = oriented(axis, 1, 0, 0);
            PG_UNROLL
            for (int cell = 0; cell < 8; ++cell) {
                const int i = 2 * oct.at[0] + cell % 2, j = 2 * oct.at[1] + cell / 2 % 2,
                          k = 2 * oct.at[2] + cell / 4;
                acceleration[axis][cell] =
                    per_difference * (tile(i + x, j + y, k + z) - tile(i - x, j - y, k - z));
            }
        }
        results.write(oct, results.own.acceleration, results.coarser.acceleration, acceleration);
    }

    template <class Team>
    PG_INLINE void keep(const Team& team, Shared& tile, const Surroundings& block, Slot number,
                        double reference) const {
        const CellView<double> to = kept[number];
        const int row = kept.side(), around = kept.reach;
        const double offset = results.state->offset_of_results() - reference;
        team.share(row * row, [&](int spot) {
            const int i = spot % row - around, j = spot / row - around;
            for (int k = -around; k < block_side + around; ++k)
                to(i, j, k) = tile(i, j, k) - offset;
            if (spot == 0) kept.number_of[results.stack.level.shape.first + block.slot()] = number;
        });
    }
};

}  // namespace poisson_gravity::detail
