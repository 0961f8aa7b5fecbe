// Which blocks a regrid has brought since a field was last solved. They have no guess.
#pragma once

#include <atomic>
#include <cmath>
#include <cstdint>

#include "detail/mesh/block.hpp"

namespace poisson_gravity::detail {

// Regrids count from 1 over all plans, since a field's state may pass from one plan to another.
using RegridNumber = std::uint32_t;

// The same as one plan counts them, from 0 for its first mesh. Its ranks agree on these.
using RegridAge = std::uint32_t;
inline constexpr RegridAge brought_just_now = ~RegridAge{0};

inline RegridNumber next_regrid_number() {
    static std::atomic<RegridNumber> count = 0;
    return ++count;
}

// For each level, the latest regrid before it was last solved. They lie with the side that
// computes, so that a replayed graph moves them on.
struct LastSolves {
    double* of_plan;
    double* of_field;  // null without a state, and NaN until the level is solved with it

    PG_INLINE double on(int level) const {
        const bool is_known = of_field != nullptr && !std::isnan(of_field[0]);
        return is_known ? std::fmax(of_field[level], 0.0) : of_plan[level];
    }
};

// An item is a level, counted from `first`.
struct MarkSolved {
    static constexpr int parts = 1;
    LastSolves last;
    int first;
    RegridNumber regrid;

    PG_INLINE void operator()(std::size_t item, int) const {
        last.of_plan[first + item] = regrid;
        if (last.of_field != nullptr) last.of_field[first + item] = regrid;
    }
};

struct FreshBlocks {
    const RegridNumber* brought_by = nullptr;  // null unless the solve starts warm
    LastSolves last{};
    int level = 0;

    PG_INLINE bool is_warm() const { return brought_by != nullptr; }
    PG_INLINE bool has(std::size_t block) const { return brought_by[block] > last.on(level); }
};

}  // namespace poisson_gravity::detail
