// A patch of more than 8^3 cells is cut into blocks, which follow one another in array order. The
// patch method solves such a patch whole, so its passes index their fields through a Tiling.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "detail/mesh/block.hpp"
#include "detail/numerics/cube_view.hpp"

namespace poisson_gravity::detail {

// A cell of one of the caller's boxes.
struct BoxCell {
    std::size_t box;
    int i, j, k;
};

struct Tiling {
    int bits = 0;  // that number the blocks along one side

    PG_INLINE static constexpr Tiling of(int patch_size) {
        return {std::countr_zero(unsigned(patch_size / block_side))};
    }

    PG_INLINE constexpr int side() const { return block_side << bits; }
    PG_INLINE constexpr int blocks_along() const { return 1 << bits; }
    PG_INLINE constexpr PatchGeometry geometry() const {
        return {side(), hierarchy_geometry.pot_ghost, hierarchy_geometry.gra_ghost};
    }

    // A copy of something that has an equal tiling. If this is a constant, so are its strides.
    template <class Tiled>
    PG_INLINE Tiled imposed_on(Tiled tiled) const {
        tiled.tiling = *this;
        return tiled;
    }

    // These two turn counts and numbers of the one kind into the other.
    PG_INLINE constexpr std::size_t blocks(std::size_t patches) const {
        return patches << 3 * bits;
    }
    PG_INLINE constexpr std::size_t patches(std::size_t blocks) const { return blocks >> 3 * bits; }

    // The values of an array that has room for this many blocks.
    PG_INLINE constexpr std::size_t cells_for(std::size_t count) const {
        return blocks(patches(count + blocks(1) - 1)) * block_cells;
    }

    // Where a block lies in its patch, in blocks.
    PG_INLINE constexpr int position(std::size_t block, int axis) const {
        return int(unsigned(block) >> axis * bits) & (blocks_along() - 1);
    }

    PG_INLINE constexpr std::size_t block_at(std::size_t patch, const Cell& position) const {
        return blocks(patch) + (position[0] + ((position[1] + (position[2] << bits)) << bits));
    }

    PG_INLINE constexpr BoxCell cell(std::size_t block, const Cell& at = {}) const {
        return {patches(block), block_side * position(block, 0) + at[0],
                block_side * position(block, 1) + at[1], block_side * position(block, 2) + at[2]};
    }

    // The outer blocks look after a patch's ghost cells. On the coarser level, `own` is halved.
    PG_INLINE CellRange share(std::size_t block, int axis, int ghost, int own = block_side) const {
        const int at = position(block, axis);
        return {at == 0 ? -ghost : 0, at == blocks_along() - 1 ? own + ghost : own};
    }

    // The position of the block whose share holds a cell of the patch.
    template <int Own>
    PG_INLINE constexpr int nearest(int cell) const {
        return std::clamp(cell >> std::countr_zero(unsigned{Own}), 0, blocks_along() - 1);
    }

    // The rest is for packed arrays: [patch][component][z][y][x].
    PG_INLINE constexpr int offset(int i, int j, int k) const {
        return i + side() * (j + side() * k);
    }

    PG_INLINE constexpr std::size_t index(const BoxCell& at, int component = 0,
                                          int components = 1) const {
        return blocks(at.box * components + component) * block_cells + offset(at.i, at.j, at.k);
    }

    PG_INLINE constexpr std::size_t index(Address at) const {
        return index(cell(unsigned(at.slot), cell_of<block_side>(at.cell)));
    }
};

// A field on one level: its own patches are in the caller's array, and its ghost ones and its
// halos in the plan's, which is laid out alike.
template <class Real>
struct PatchStore {
    const Real* own;
    const Real* halos;
    Slot own_count;
    Tiling tiling;

    PG_INLINE const Real* operator[](Address at) const {
        const bool is_own = at.slot < own_count;
        const Real* const own_patches = own;  // copies, or nvcc would select an address to load
        const Real* const halo_patches = halos;
        return (is_own ? own_patches : halo_patches) +
               tiling.index(Address{is_own ? at.slot : at.slot - own_count, at.cell});
    }

    // As if the two arrays were one.
    PG_INLINE const Real& at_index(std::size_t index) const {
        const Real* const own_patches = own;
        const Real* const halo_patches = halos;
        const std::size_t own_size = std::size_t(own_count) * block_cells;
        return index < own_size ? own_patches[index] : halo_patches[index - own_size];
    }
};

}  // namespace poisson_gravity::detail
