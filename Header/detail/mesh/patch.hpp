// The cells of a mesh's patches. Every extent derives from hierarchy_geometry.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "detail/portability.hpp"
#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::detail {

inline constexpr int patch_side = hierarchy_geometry.cells;
inline constexpr int patch_area = patch_side * patch_side;
inline constexpr int patch_cells = cubed(patch_side);
inline constexpr int octant_side = patch_side / 2;  // the coarse cells under a patch

// The layers that the cubes of a patch's solve add around its own cells.
inline constexpr int density_ghost = (hierarchy_geometry.density_side() - patch_side) / 2;
inline constexpr int coarse_ghost = (hierarchy_geometry.coarse_side() - octant_side) / 2;

using Cell = std::array<int, 3>;

// Numbers a level's patches, and after them its halos: the places next to them that it lacks.
using Slot = std::int32_t;
inline constexpr Slot no_slot = -1;

// Along one axis: how many patches away a cell lies, rounded down, and where in that patch.
template <class Integer>
PG_INLINE constexpr Integer patches_to(Integer cell) {
    constexpr int bits = std::countr_zero(unsigned{patch_side});
    return cell >> bits;
}

template <class Integer>
PG_INLINE constexpr int within_patch(Integer cell) {
    return int(cell & (patch_side - 1));
}

PG_INLINE constexpr int cell_index(int i, int j, int k) {
    return i + patch_side * (j + patch_side * k);
}

// Of a cell that is counted from the first cell of any patch of its level.
template <class Integer>
PG_INLINE constexpr int index_within_patch(Integer i, Integer j, Integer k) {
    return cell_index(within_patch(i), within_patch(j), within_patch(k));
}

// The inverse of numbering a cube in array order.
template <unsigned Side>
PG_INLINE constexpr Cell cell_of(unsigned index) {
    return {int(index % Side), int(index / Side % Side), int(index / (Side * Side))};
}

// Reading several values before writing any lets their loads overlap, or become one vector.
template <int Count, class Real>
PG_INLINE std::array<Real, Count> read(const Real* first, std::size_t stride) {
    std::array<Real, Count> values;
    PG_UNROLL
    for (int index = 0; index < Count; ++index) values[index] = first[index * stride];
    return values;
}

struct Address {
    Slot slot;
    int cell;

    // Within one of the plan's own fields. Tiling::index is for the caller's.
    PG_INLINE std::size_t index() const { return std::size_t(slot) * patch_cells + cell; }
};

// Cell (i, j, k) of a block of patches, `Side` a side.
template <int Side>
PG_INLINE Address address_in(const std::array<Slot, cubed(Side)>& slots, int i, int j, int k) {
    return {slots[patches_to(i) + Side * (patches_to(j) + Side * patches_to(k))],
            index_within_patch(i, j, k)};
}

}  // namespace poisson_gravity::detail
