// The compiler's vector types, with one patch in each lane.
//
// This folder is compiled once for each instruction set. Every function in it must therefore depend
// on the vector type V, or the linker could hand one set's copy to another.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include "detail/portability.hpp"

namespace poisson_gravity::cpu {

template <class Real, int bytes>
struct VectorOf {
    using Type [[gnu::vector_size(bytes)]] = Real;
};

template <class V>
using RealOf = std::remove_cvref_t<decltype(std::declval<V&>()[0])>;
template <class V>
using Mask = decltype(V{} < V{});
template <class V>
inline constexpr int lane_count = sizeof(V) / sizeof(RealOf<V>);

template <class V>
PG_INLINE V magnitude(V value) {
    const auto sign = std::bit_cast<Mask<V>>(-V{});
    return std::bit_cast<V>(std::bit_cast<Mask<V>>(value) & ~sign);
}

template <class V>
PG_INLINE V larger(V a, V b) {
    return a > b ? a : b;
}

// Of any alignment, and converted lane by lane.
template <class V, class Real>
PG_INLINE V load(const Real* first) {
    typename VectorOf<Real, lane_count<V> * sizeof(Real)>::Type values;
    std::memcpy(&values, first, sizeof values);
    return __builtin_convertvector(values, V);
}

template <class V, class Real>
PG_INLINE void store(Real* first, V values) {
    using Stored = typename VectorOf<Real, lane_count<V> * sizeof(Real)>::Type;
    const Stored converted = __builtin_convertvector(values, Stored);
    std::memcpy(first, &converted, sizeof converted);
}

// Lanes count through a, then b.
template <int... lanes, class V>
PG_INLINE V shuffle(V a, V b) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, lanes...);
#else
    return __builtin_shuffle(a, b, Mask<V>{lanes...});
#endif
}

// Transposes a square by exchanging off-diagonal blocks of ever smaller width.
template <int width, class V, int... lane>
PG_INLINE void transpose(V* rows, std::integer_sequence<int, lane...> lanes) {
    constexpr int count = lane_count<V>;
#pragma GCC unroll 16
    for (int row = 0; row < count; ++row) {
        if ((row & width) != 0) continue;
        const V a = rows[row];
        const V b = rows[row + width];
        rows[row] = shuffle<((lane & width) != 0 ? count + lane - width : lane)...>(a, b);
        rows[row + width] = shuffle<((lane & width) != 0 ? count + lane : lane + width)...>(a, b);
    }
    if constexpr (width > 1) transpose<width / 2>(rows, lanes);
}

template <class V>
PG_INLINE void transpose(V* rows) {
    transpose<lane_count<V> / 2>(rows, std::make_integer_sequence<int, lane_count<V>>{});
}

// One of the caller's arrays, from the first patch of a group on.
template <class Real>
struct PatchArray {
    Real* values;
    std::size_t per_patch;
    int patches;
};

// Squares cover `count` values, at least one vector's worth; the last may overlap the one before.
template <class V>
PG_INLINE int square_start(int wanted, int count) {
    return wanted + lane_count<V> <= count ? wanted : count - lane_count<V>;
}

// A group reads many short streams, which the hardware is slow to pick up.
inline constexpr int prefetch_bytes = 256;

// Reads `count` values of each patch, from `first` on. Spare lanes repeat the last patch.
template <class V>
[[gnu::noinline]] void gather(PatchArray<const RealOf<V>> array, int first, int count, V* to) {
    constexpr int lanes = lane_count<V>;
    for (int wanted = 0; wanted < count; wanted += lanes) {
        const int start = square_start<V>(wanted, count);
        const RealOf<V>* from = array.values + first + start;
        V square[lanes];
#pragma GCC unroll 16
        for (int lane = 0; lane < lanes; ++lane) {
            V row;
            std::memcpy(&row, from, sizeof(V));
            square[lane] = row;
            __builtin_prefetch(from + prefetch_bytes / sizeof(*from));
            if (lane + 1 < array.patches) from += array.per_patch;
        }
        transpose(square);
#pragma GCC unroll 16
        for (int value = 0; value < lanes; ++value) to[start + value] = square[value];
    }
}

template <class V>
[[gnu::noinline]] void scatter(const V* from, PatchArray<RealOf<V>> array, int first, int count) {
    constexpr int lanes = lane_count<V>;
    for (int wanted = 0; wanted < count; wanted += lanes) {
        const int start = square_start<V>(wanted, count);
        V square[lanes];
#pragma GCC unroll 16
        for (int value = 0; value < lanes; ++value) square[value] = from[start + value];
        transpose(square);
#pragma GCC unroll 16
        for (int lane = 0; lane < lanes; ++lane) {
            const V row = square[lane];
            if (lane < array.patches)
                std::memcpy(array.values + lane * array.per_patch + first + start, &row, sizeof(V));
        }
    }
}

}  // namespace poisson_gravity::cpu
