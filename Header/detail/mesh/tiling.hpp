// The mesh's patches all have 8^3 cells. A larger one of the caller's is cut into such pieces,
// which follow one another in array order. Only the tables see the cuts: its cells stay where they
// are.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "detail/mesh/patch.hpp"
#include "detail/numerics/cube_view.hpp"

namespace poisson_gravity::detail {

// A cell of one of the caller's patches.
struct PatchCell {
    std::size_t patch;
    int i, j, k;
};

struct Tiling {
    int bits = 0;  // that number the pieces along one side

    PG_INLINE static constexpr Tiling of(int patch_size) {
        return {std::countr_zero(unsigned(patch_size / patch_side))};
    }

    PG_INLINE constexpr int side() const { return patch_side << bits; }
    PG_INLINE constexpr int pieces_along() const { return 1 << bits; }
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
    PG_INLINE constexpr std::size_t pieces(std::size_t patches) const {
        return patches << 3 * bits;
    }
    PG_INLINE constexpr std::size_t patches(std::size_t pieces) const { return pieces >> 3 * bits; }

    // The values of an array that has room for this many pieces.
    PG_INLINE constexpr std::size_t cells_for(std::size_t count) const {
        return pieces(patches(count + pieces(1) - 1)) * patch_cells;
    }

    // Where a piece lies in its patch, in pieces.
    PG_INLINE constexpr int position(std::size_t piece, int axis) const {
        return int(unsigned(piece) >> axis * bits) & (pieces_along() - 1);
    }

    PG_INLINE constexpr std::size_t piece_at(std::size_t patch, const Cell& position) const {
        return pieces(patch) + (position[0] + ((position[1] + (position[2] << bits)) << bits));
    }

    PG_INLINE constexpr PatchCell cell(std::size_t piece, const Cell& at = {}) const {
        return {patches(piece), patch_side * position(piece, 0) + at[0],
                patch_side * position(piece, 1) + at[1], patch_side * position(piece, 2) + at[2]};
    }

    // The outer pieces look after a patch's ghost cells. On the coarser level, `own` is halved.
    PG_INLINE CellRange share(std::size_t piece, int axis, int ghost, int own = patch_side) const {
        const int at = position(piece, axis);
        return {at == 0 ? -ghost : 0, at == pieces_along() - 1 ? own + ghost : own};
    }

    // The position of the piece whose share holds a cell of the patch.
    template <int Own>
    PG_INLINE constexpr int nearest(int cell) const {
        return std::clamp(cell >> std::countr_zero(unsigned{Own}), 0, pieces_along() - 1);
    }

    // The rest is for packed arrays: [patch][component][z][y][x].
    PG_INLINE constexpr int offset(int i, int j, int k) const {
        return i + side() * (j + side() * k);
    }

    PG_INLINE constexpr std::size_t index(const PatchCell& at, int component = 0,
                                          int components = 1) const {
        return pieces(at.patch * components + component) * patch_cells + offset(at.i, at.j, at.k);
    }

    PG_INLINE constexpr std::size_t index(Address at) const {
        return index(cell(unsigned(at.slot), cell_of<patch_side>(at.cell)));
    }
};

// The caller's array, continued by one of the plan's.
template <class Real>
struct JoinedArray {
    const Real* own;
    const Real* rest;
    std::size_t own_size;

    PG_INLINE const Real& operator[](std::size_t index) const {
        const Real* const first = own;  // copies, or nvcc would select an address to load
        const Real* const second = rest;
        return index < own_size ? first[index] : second[index - own_size];
    }
};

// A field on one level: its own patches are in the caller's array, and its borrowed ones and its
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

    PG_INLINE JoinedArray<Real> joined() const {
        return {own, halos, std::size_t(own_count) * patch_cells};
    }
};

}  // namespace poisson_gravity::detail
