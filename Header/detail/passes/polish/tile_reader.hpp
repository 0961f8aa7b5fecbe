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

    // Calls store(i, value) for each cell of a row along x.
    template <class Store>
    PG_INLINE void read_potential(int j, int k, const Store& store) const {
        const TileCell &y = map.at(1, j), &z = map.at(2, k);
        bool lacks_cells = false;
        PG_UNROLL
        for (int i = -Reach; i < block_side + Reach; ++i) {
            const Address at = map.own(map.at(0, i).own, y.own, z.own);
            store(i, at.slot != no_slot ? stack.level.potential[at.index()] : 0);
            lacks_cells |= at.slot == no_slot;
        }
        // Neighbours share their coarse cells, which are interpolated along y and z only once.
        std::array<int, 3> known{-1, -1, -1};
        std::array<double, 3> lines{};
        for (int i = -Reach; lacks_cells && i < block_side + Reach; ++i) {
            const TileCell& x = map.at(0, i);
            if (map.own(x.own, y.own, z.own).slot != no_slot) continue;
            const std::array<int, 3> before = known;
            const std::array<double, 3> earlier = lines;
            PG_UNROLL
            for (int point = 0; point < 3; ++point) {
                known[point] = x.coarse[point].bits;
                lines[point] = known[point] == before[point] ? earlier[point]
                               : point < 2 && known[point] == before[(point + 1) % 3]
                                   ? earlier[(point + 1) % 3]
                                   : across(x.coarse[point], y, z);
            }
            store(i, on_parabola(x.weights(), [&](int point) { return lines[point]; }));
        }
    }

    // Times h^2, in the cycles' units.
    PG_INLINE float source(int i, int j, int k, const RimMasses& rims) const {
        const TileCell &x = map.at(0, i), &y = map.at(1, j), &z = map.at(2, k);
        const Address at = map.own(x.own, y.own, z.own);
        if (at.slot != no_slot) return stack.level.residual[at.index()];
        const Address parent = map.coarse(x.parent, y.parent, z.parent);
        const float gas = stack.coarser.correction[parent.index()] / 4;
        if (rims.sums == nullptr) return gas;
        const LevelShape& shape = stack.level.shape;
        const int octant = octant_of({x.parent.cell() / octant_side, y.parent.cell() / octant_side,
                                      z.parent.cell() / octant_side});
        const Slot rim = rims.index.over({shape.number - 1, parent.slot}, octant);
        const double density = rims.sums[Address{rim, at.cell}.index()].value(rims.radix) *
                               state.particles.largest_mass / shape.cell_volume();
        return float(gas + state.input.coefficient[shape.number - 1] * density * shape.cell_size *
                               shape.cell_size * state.per_unit);
    }

    // Beside a cell that touches it; NaN if it is not known.
    PG_INLINE double wall(int face, const Cell& cell, const TileWalls& walls, const BlockTree& tree,
                          const BlockCoord& block) const {
        const int axis = face / 2, level = stack.level.shape.number;
        const std::array<TileCell, 3> on{map.at(0, cell[0]), map.at(1, cell[1]),
                                         map.at(2, cell[2])};
        const auto value = [&](int coarser_by, const std::array<WindowCell, 3>& at) {
            const Slot slot = (coarser_by == 0 ? map.own : map.coarse)(at[0], at[1], at[2]).slot;
            const LevelView& view = coarser_by == 0 ? stack.level : stack.coarser;
            const bool has_finer = coarser_by == 1 || view.children != nullptr;
            if (walls.lack_covered && has_finer &&
                tree.covers({level - coarser_by, slot}, {at[0].cell(), at[1].cell(), at[2].cell()}))
                return std::numeric_limits<double>::quiet_NaN();
            BlockCoord coord{};
            BlockWindow(coarser_by == 0 ? block : parent_of(block), tree.domain, level - coarser_by)
                .find(WindowSlots::place_at(at[0], at[1], at[2]), tree.domain, coord);
            const int plane = count_bits(view.shape.grid.faces_of(coord) & ((1U << face) - 1));
            return (coarser_by == 0 ? walls.own : walls.coarser)(
                slot)(at[first_tangent(axis)].cell(), at[second_tangent(axis)].cell(), plane);
        };
        if (map.own(on[0].own, on[1].own, on[2].own).slot != no_slot)
            return value(0, {on[0].own, on[1].own, on[2].own});
        const TileCell &first = on[first_tangent(axis)], &second = on[second_tangent(axis)];
        return on_parabola(second.weights(), [&](int b) {
            return on_parabola(first.weights(), [&](int a) {
                return value(1, oriented(axis, on[axis].parent, first.coarse[a], second.coarse[b]));
            });
        });
    }

private:
    PG_INLINE double across(WindowCell x, const TileCell& y, const TileCell& z) const {
        return on_parabola(z.weights(), [&](int c) {
            return on_parabola(y.weights(), [&](int b) {
                return stack.coarser.potential[map.coarse(x, y.coarse[b], z.coarse[c]).index()];
            });
        });
    }
};

}  // namespace poisson_gravity::detail
