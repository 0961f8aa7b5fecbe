// Gives each cell of the domain to a rank, by runs along the Morton curve. Any block or octant is
// one such run.
#pragma once

#include <cstddef>

#include "detail/mesh/block_coords.hpp"

namespace poisson_gravity::detail {

// The axis with the highest bit that differs decides, so no coordinate is too long for a key.
PG_INLINE bool precedes_in_morton_order(const Corner& a, const Corner& b) {
    std::int64_t highest = 0;
    bool precedes = false;
    PG_UNROLL
    for (int axis = 2; axis >= 0; --axis) {
        const std::int64_t differing = a[axis] ^ b[axis];
        if (highest >= differing || highest >= (highest ^ differing)) continue;
        highest = differing;
        precedes = a[axis] < b[axis];
    }
    return precedes;
}

// The run that starts here lasts until the next one.
struct Signpost {
    Corner first;
    int rank;
};

struct Signposts {
    const Signpost* in_order = nullptr;
    std::size_t count = 0;
    int level = 0;  // that counts the cells

    PG_INLINE int rank_at(const Corner& cell) const {
        std::size_t first = 0;
        for (std::size_t end = count; end - first > 1;) {
            const std::size_t middle = (first + end) / 2;
            (precedes_in_morton_order(cell, in_order[middle].first) ? end : first) = middle;
        }
        return in_order[first].rank;
    }
};

}  // namespace poisson_gravity::detail
