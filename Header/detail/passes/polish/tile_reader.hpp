// The values of a tile's cells. One that its level lacks takes them from the coarser level.
#pragma once

#include "detail/mesh/block_field.hpp"
#include "detail/passes/composite/state.hpp"
#include "detail/passes/polish/tile_map.hpp"

namespace poisson_gravity::detail {

// The particles, deposited again with clouds of the level that lacks a cell.
struct RimMasses {
    RimIndex index;
    MassSum* sums;  // null without particles
    double radix;
};

// The potential on walls, for a level and the coarser one. A block's planes are its domain faces.
struct TileWalls {
    BlockField<double> own;
    BlockField<double> coarser;
    bool lack_covered;  // no box of the level gives those
};

template <int Reach>
struct TileReader {
    static constexpr int side = TileMap<Reach>::side;
    const TileMap<Reach>& map;
    const LevelStack& stack;
    const SolveState& state;

    // Calls store(k, value) for each cell of a column along z.
    template <class Store>
    PG_INLINE void read_potential(int i, int j, const Store& store) const {
        const TileCell x = map.at(0, i), y = map.at(1, j);
        const WindowColumn own(x.own, y.own);
        const double* potential = stack.level.potential;
        unsigned lacking = 0;
        // The stores come last, so that all loads are in flight at once.
        std::array<double, side> values;
        PG_UNROLL
        for (int k = -Reach; k < block_side + Reach; ++k) {
            const Address at = map.own(own, map.at(2, k).own);
            values[k + Reach] = at.slot != no_slot ? potential[at.index()] : 0;
            lacking |= unsigned(at.slot == no_slot) << (k + Reach);
        }
        PG_UNROLL
        for (int k = -Reach; k < block_side + Reach; ++k) store(k, values[k + Reach]);
        if (lacking == 0) return;
        // Neighbours share their coarse cells, which are interpolated along x and y only once.
        const CoarseColumns coarse(x, y);
        std::array<int, 3> known{-1, -1, -1};
        std::array<double, 3> planes{};
        PG_NO_UNROLL
        for (int k = -Reach; lacking != 0; ++k, lacking >>= 1) {
            if ((lacking & 1) == 0) continue;
            const TileCell z = map.at(2, k);
            const std::array<int, 3> before = known;
            const std::array<double, 3> earlier = planes;
            PG_UNROLL
            for (int point = 0; point < 3; ++point) {
                known[point] = z.coarse[point].bits;
                planes[point] = known[point] == before[point] ? earlier[point]
                                : point < 2 && known[point] == before[(point + 1) % 3]
                                    ? earlier[(point + 1) % 3]
                                    : across(coarse, z.coarse[point]);
            }
            store(k, on_parabola(z.weights(), [&](int point) { return planes[point]; }));
        }
    }

    // Likewise for the cells inside the fixed layer: times h^2, in the cycles' units.
    template <class Store>
    PG_INLINE void read_source(int i, int j, const RimMasses& rims, const Store& store) const {
        const TileCell x = map.at(0, i), y = map.at(1, j);
        const WindowColumn own(x.own, y.own), under(x.parent, y.parent);
        const float *of_level = stack.level.residual, *of_gas = stack.coarser.correction;
        bool lacks_cells = false;
        PG_UNROLL
        for (int k = 1 - Reach; k < block_side + Reach - 1; ++k) {
            const Address at = map.own(own, map.at(2, k).own);
            const bool lacks = at.slot == no_slot;
            const float value = *(lacks ? of_gas + map.coarse(under, map.at(2, k).parent).index()
                                        : of_level + at.index());
            store(k, lacks ? value / 4 : value);
            lacks_cells |= lacks;
        }
        constexpr bool is_for_gas = Reach == gas_tile.reach();
        if (is_for_gas || !lacks_cells || rims.sums == nullptr) return;
        const LevelShape& shape = stack.level.shape;
        const double per_mass = state.input.coefficient[shape.number - 1] *
                                (state.particles.largest_mass / shape.cell_volume()) *
                                shape.cell_size * shape.cell_size * state.per_unit;
        PG_UNROLL
        for (int k = 1 - Reach; k < block_side + Reach - 1; ++k) {
            const Address at = map.own(own, map.at(2, k).own);
            if (at.slot != no_slot) continue;
            const Address parent = map.coarse(under, map.at(2, k).parent);
            const Slot rim =
                rims.index.over({shape.number - 1, parent.slot}, octant_of_cell(parent.cell));
            const double mass = rims.sums[Address{rim, at.cell}.index()].value(rims.radix);
            store(k, float(of_gas[parent.index()] / 4 + per_mass * mass));
        }
    }

    // Beside a cell that touches it; NaN if it is not known.
    PG_INLINE double wall(int face, const Cell& cell, const TileWalls& walls, const BlockTree& tree,
                          const BlockCoord& block) const {
        const int axis = face / 2, level = stack.level.shape.number;
        const std::array<TileCell, 3> on{map.at(0, cell[0]), map.at(1, cell[1]),
                                         map.at(2, cell[2])};
        const auto value = [&](int coarser_by, const std::array<WindowCell, 3>& at) {
            const Slot slot = (coarser_by == 0 ? map.own : map.coarse)({at[0], at[1]}, at[2]).slot;
            const LevelView& view = coarser_by == 0 ? stack.level : stack.coarser;
            const bool has_finer = coarser_by == 1 || view.children != nullptr;
            if (walls.lack_covered && has_finer &&
                tree.covers({level - coarser_by, slot}, {at[0].cell(), at[1].cell(), at[2].cell()}))
                return std::numeric_limits<double>::quiet_NaN();
            BlockCoord coord{};
            BlockWindow(coarser_by == 0 ? block : parent_of(block), tree.domain, level - coarser_by)
                .find(WindowColumn(at[0], at[1]).place_at(at[2]), tree.domain, coord);
            const int plane = count_bits(view.shape.grid.faces_of(coord) & ((1U << face) - 1));
            return (coarser_by == 0 ? walls.own : walls.coarser)(
                slot)(at[first_tangent(axis)].cell(), at[second_tangent(axis)].cell(), plane);
        };
        if (map.own({on[0].own, on[1].own}, on[2].own).slot != no_slot)
            return value(0, {on[0].own, on[1].own, on[2].own});
        const TileCell &first = on[first_tangent(axis)], &second = on[second_tangent(axis)];
        return on_parabola(second.weights(), [&](int b) {
            return on_parabola(first.weights(), [&](int a) {
                return value(1, oriented(axis, on[axis].parent, first.coarse[a], second.coarse[b]));
            });
        });
    }

private:
    // Those of the parabolas along x and y.
    struct CoarseColumns {
        PG_INLINE CoarseColumns(const TileCell& x, const TileCell& y)
            : along_x(x.weights()), along_y(y.weights()) {
            PG_UNROLL
            for (int point = 0; point < 9; ++point)
                columns[point] = {x.coarse[point % 3], y.coarse[point / 3]};
        }

        std::array<WindowColumn, 9> columns;
        std::array<double, 3> along_x, along_y;
    };

    PG_INLINE double across(const CoarseColumns& coarse, WindowCell z) const {
        return on_parabola(coarse.along_y, [&](int b) {
            return on_parabola(coarse.along_x, [&](int a) {
                return stack.coarser.potential[map.coarse(coarse.columns[a + 3 * b], z).index()];
            });
        });
    }
};

}  // namespace poisson_gravity::detail
