// Finds a block from its coordinates, by walking down from the root.
#pragma once

#include <array>
#include <cmath>
#include <compare>
#include <cstddef>

#include "detail/mesh/domain.hpp"
#include "detail/mesh/global_name.hpp"
#include "detail/mesh/grid_window.hpp"
#include "detail/mesh/tiling.hpp"

namespace poisson_gravity::detail {

// A range of levels, with both ends. It is empty if `last` is below `first`.
struct Levels {
    int first;
    int last;

    bool has(int level) const { return first <= level && level <= last; }
    bool empty() const { return last < first; }
    auto operator<=>(const Levels&) const = default;  // NOLINT(modernize-use-nullptr): misfires
};

// What every pass may know of a level. It says nothing of the finer ones. On a distributed plan,
// its blocks are the rank's own: see ranks/partition.hpp.
struct LevelShape {
    int number;
    std::size_t first;  // the number of its first block among those of all levels
    Slot blocks;
    double cell_size;  // the least of the widths
    Vector3 widths;
    Vector3 shortness;
    Vector3 weights;  // of the stencil
    BlockGrid grid;
    bool is_padded;
    Tiling tiling{};  // of the patch method
    Slot ghosts = 0;
    std::size_t first_ghost = 0;      // among those of all levels
    Word first_name = 0;              // the GlobalName of its first block
    const Word* box_names = nullptr;  // of its blocks, if the cover is listed

    // What a solve reports of an own block. Other ranks could not tell its box from its slot.
    PG_INLINE Word name_of(Slot slot) const {
        return box_names != nullptr ? box_names[slot] : first_name + slot;
    }
    PG_INLINE std::size_t end() const { return first + blocks; }
    PG_INLINE Slot held() const { return blocks + ghosts; }
    PG_INLINE double cell_volume() const { return widths[0] * widths[1] * widths[2]; }
};

// Where a refined level's index lists a block.
PG_INLINE constexpr std::size_t entry_of(Slot parent, int octant) {
    return std::size_t(parent) * octants + octant;
}

struct BlockTree {
    BlockGrid root_grid;
    GridWindow root_window;
    Domain domain;
    int finest;
    Tiling tiling;
    // The root's lists the blocks of its window, and the others are read by entry_of().
    std::array<const Slot*, max_levels> index;
    // As in LevelShape, with the end of the last level. The ghost blocks count on from there.
    std::array<std::uint32_t, max_levels + 1> first;
    std::array<std::uint32_t, max_levels> first_ghost;

    // Levels below the root fill their box, and number their blocks in array order.
    PG_INLINE BlockGrid grid(int level) const { return domain.grid(level); }

    PG_INLINE std::int64_t cells_along(int axis, int level) const {
        return domain.cells_along(axis, level);
    }

    // Of a level that has this many own blocks, and is the only one.
    LevelShape shape(int level, Slot blocks) const {
        const auto on_level = [level](double width) { return std::ldexp(width, -level); };
        const auto [x, y, z] = domain.widths;
        return {level,
                0,
                blocks,
                on_level(domain.least_width()),
                {on_level(x), on_level(y), on_level(z)},
                shortness(domain.widths),
                stencil_weights(domain.widths),
                grid(level),
                domain.is_padded(level),
                tiling};
    }

    // A block of some level.
    struct Node {
        int level;
        Slot slot;
    };

    // The block at coordinates inside the grid, or else the finest one that lies under it. It has
    // no slot if the rank knows nothing there.
    PG_INLINE Node descend(int level, const BlockCoord& coord) const {
        const auto on = [&](int coarser) {
            const int times = level - coarser;
            return BlockCoord{coord[0] >> times, coord[1] >> times, coord[2] >> times};
        };
        Node node{0, root_window.find(index[0], on(0))};
        while (node.level < level && node.level < finest && node.slot != no_slot) {
            const Slot slot = child(node, octant_of(on(node.level + 1)));
            if (slot == no_slot) break;
            node = {node.level + 1, slot};
        }
        return node;
    }

    PG_INLINE Slot child(Node node, int octant) const {
        return node.level < finest ? index[node.level + 1][entry_of(node.slot, octant)] : no_slot;
    }

    // Of a cell in that block.
    PG_INLINE bool covers(Node node, const Corner& cell) const {
        return child_over(node, cell) != no_slot;
    }
    PG_INLINE Slot child_over(Node node, const Corner& cell) const {
        return child(node, octant_of(block_of({2 * cell[0], 2 * cell[1], 2 * cell[2]})));
    }

    // The block may lie up to a domain beyond any face.
    PG_INLINE Slot find(int level, const BlockCoord& anywhere) const {
        const BlockGrid within = grid(level);
        const BlockCoord coord = within.wrapped(anywhere);
        if (!within.contains(coord)) return no_slot;
        if (level < 0) return Slot(within.number_of(coord));
        const Node node = descend(level, coord);
        return node.level == level ? node.slot : no_slot;
    }

    PG_INLINE bool owns(Node node) const {
        return first[node.level] + node.slot < first[node.level + 1];
    }

    // Among those of all levels. It is an own or a ghost one.
    PG_INLINE std::size_t number_of(Node node) const {
        const std::uint32_t if_own = first[node.level] + node.slot;
        return owns(node) ? if_own : first_ghost[node.level] + (if_own - first[node.level + 1]);
    }
};

}  // namespace poisson_gravity::detail
