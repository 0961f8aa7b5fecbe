// A plane of the smoother's tile, laid out so that no lane of a vector idles. It is compiled for
// each instruction set.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "CPU_Solver/group/lanes.hpp"
#include "detail/passes/composite/tile.hpp"

namespace poisson_gravity::cpu {

// The eight cells of each row that lie over the block come first. Then come the rows' ends, as a
// pair for each row, and the pairs of cells below and above those along x.
template <int vector_bytes>
struct alignas(32) TilePlane {
    static constexpr int cells = detail::block_side;
    static constexpr int width = std::min<int>(vector_bytes / sizeof(float), cells);
    using Vector = typename VectorOf<float, width * sizeof(float)>::Type;

    // A whole row, in the same order. The last two lanes are spare.
    static constexpr int lanes = 16;
    static constexpr std::array<int, lanes> cell_in_lane{0, 1,  2, 3,  4, 5, 6,
                                                         7, -1, 8, -2, 7, 0, 9};
    using Line = detail::Floats<lanes>;

    using Pairs = std::array<float, 2 * detail::tile_side>;
    static constexpr int ends = detail::tile_side * cells;
    static constexpr int below_ends = ends + std::tuple_size_v<Pairs>;
    static constexpr int above_ends = below_ends + std::tuple_size_v<Pairs>;
    static constexpr int size = above_ends + std::tuple_size_v<Pairs>;

    PG_INLINE static constexpr int row_of(int j) { return cells * (j + detail::tile_ghost); }
    PG_INLINE static constexpr int pair_of(int j) { return 2 * (j + detail::tile_ghost); }

    PG_INLINE static void copy_pair(const Line& line, int pair, float* to) {
        std::memcpy(to, line.values + cells + 2 * pair, 2 * sizeof(float));
    }

    PG_INLINE void set_row(int j, const Line& line) {
        for (int i = 0; i < cells; i += width)
            store(&values[row_of(j) + i], load<Vector>(line.values + i));
        copy_pair(line, 0, &values[ends + pair_of(j)]);
        copy_pair(line, 1, &values[below_ends + pair_of(j)]);
        copy_pair(line, 2, &values[above_ends + pair_of(j)]);
    }

    // The first and the last of a row's eight cells have a second place.
    PG_INLINE void repeat_edges(int j) {
        values[above_ends + pair_of(j)] = values[row_of(j)];
        values[below_ends + pair_of(j) + 1] = values[row_of(j) + cells - 1];
    }

    PG_INLINE Vector from(int first) const { return load<Vector>(values + first); }

    // The neighbours on one side along x, of the vector that starts with cell i of row j.
    template <int Side>
    PG_INLINE Vector beside(int i, int j) const {
        const Vector shifted = from(row_of(j) + i + 2 * Side - 1);
        if (i != Side * (cells - width)) return shifted;
        std::uint64_t pair = 0;
        std::memcpy(&pair, values + ends + pair_of(j), sizeof pair);
        return [&]<int... lane>(std::integer_sequence<int, lane...>) {
            using Words = typename VectorOf<std::uint64_t, sizeof(Vector)>::Type;
            const auto pairs = std::bit_cast<Vector>(pair | Words{});
            return shuffle<(lane == Side * (width - 1) ? width + lane : lane)...>(shifted, pairs);
        }
        (std::make_integer_sequence<int, width>{});
    }

    float values[size];
};

}  // namespace poisson_gravity::cpu
