// Where each kernel keeps a cell in shared memory, so that a warp's accesses meet no bank twice.
#pragma once

#include <algorithm>
#include <numeric>

#include "detail/portability.hpp"

namespace poisson_gravity::gpu {

// The n^3 unknowns of a direct solve, which threads walk along each axis in turn. Rows are
// contiguous until their starts would return to the same bank, and then shift by one pair of
// values.
template <class Real, int n>
struct TransposeLayout {
    static constexpr int banks = 128 / sizeof(Real);
    static constexpr int rows_per_shift = banks / std::gcd(n, banks);
    static constexpr int plane_used = n * n + 2 * ((n - 1) / rows_per_shift);
    // A row of the next plane continues the banks where this one's ends.
    static constexpr int plane = plane_used + (banks - (plane_used - n) % banks) % banks;
    static constexpr int size = n * plane;

    PG_INLINE static constexpr int index(int i, int j, int k) {
        return i + n * j + 2 * int(unsigned(j) / rows_per_shift) + plane * k;
    }
};

// A solve cube with its two colours apart, so that a half-sweep touches consecutive values.
template <int side>
struct ColourLayout {
    static constexpr int size = side * side * side;

    PG_INLINE static constexpr int index(int i, int j, int k) {
        return ((i + j + k) & 1) * (size / 2) + (i >> 1) + side / 2 * (j + side * k);
    }
};

// How the blocks of a cluster share a cube along y. The unit is a row of tiles, which is two rows
// of unknowns and one of multigrid's bottom level. The last band may be narrower.
template <int Side, int Rows>
struct Bands {
    static constexpr int side = Side;
    static constexpr int rows = Rows;
    static constexpr int count = (Side + Rows - 1) / Rows;

    PG_INLINE static constexpr int first(int band) { return Rows * band; }
    PG_INLINE static constexpr int size(int band) {
        return Side % Rows == 0 ? Rows : std::min(Rows, Side - first(band));
    }
    // Of a row of the solve cube. The two rows of the boundary go with the outer bands.
    PG_INLINE static constexpr int owner(int j) {
        return std::min((j - 1) / (2 * Rows), count - 1);
    }
};

// The solve cube that the register kernels exchange. A thread owns 2 x 2 x depth unknowns. A pack
// is 16 bytes: alternate cells of a column, which have one colour. Even and odd x lie apart, so
// neighbouring threads touch neighbouring packs. With fewer Rows of tiles, it is one band.
template <class Real, int n, int Packs, int Rows = n / 2>
struct TileLayout {
    static constexpr int side = n + 2;
    static constexpr int rows = 2 * Rows + 2;
    static constexpr int lanes = 16 / sizeof(Real);
    static constexpr int depth = 2 * lanes * Packs;
    static constexpr int slabs = (n + depth - 1) / depth;
    static constexpr int tiles = (n / 2) * Rows * slabs;
    // The cells below the first slab and above the last share one more plane of packs.
    static constexpr int end_plane = 2 * Packs * slabs;
    static constexpr int size = (end_plane + 1) * side * rows * lanes;

    PG_INLINE static constexpr int pack_index(int i, int j, int plane) {
        return (i & 1) * (side / 2) + (i >> 1) + side * (j + rows * plane);
    }

    PG_INLINE static constexpr int index(int i, int j, int k) {
        if (k == 0) return pack_index(i, j, end_plane) * lanes + lanes - 1;
        const auto z = unsigned(k - 1);
        const int plane = int(z / (2 * lanes) * 2 + z % 2);
        return pack_index(i, j, plane) * lanes + int(z / 2 % lanes);
    }
};

template <class Real, class Layout>
struct LayoutView {
    Real* values;

    PG_INLINE Real& operator()(int i, int j, int k) const { return values[Layout::index(i, j, k)]; }
};

}  // namespace poisson_gravity::gpu
