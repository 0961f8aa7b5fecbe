// Names a block or a box among those of all levels and ranks, with no count of them. Names are
// ordered by level, then rank, then index, and a double holds one with three bits to spare.
#pragma once

#include <bit>

#include "detail/atomics.hpp"
#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::detail {

inline constexpr int max_ranks = 1 << 19;
inline constexpr Word global_names = Word{max_levels} * max_ranks * max_hierarchy_patches;
static_assert(std::bit_width(global_names - 1) + 3 <= 53);

struct GlobalName {
    int level;
    int rank;
    std::size_t index;

    PG_INLINE constexpr Word number() const {
        return (Word(level) * max_ranks + rank) * max_hierarchy_patches + index;
    }

    static constexpr GlobalName numbered(Word number) {
        const Word owner = number / max_hierarchy_patches;
        return {int(owner / max_ranks), int(owner % max_ranks), number % max_hierarchy_patches};
    }
};

}  // namespace poisson_gravity::detail
