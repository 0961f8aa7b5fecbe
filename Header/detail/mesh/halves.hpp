#pragma once

#include "detail/mesh/block_coords.hpp"

namespace poisson_gravity::detail {

// A box of a position's octants: two bits an axis, for its lower and its upper half.
struct Halves {
    static constexpr int kinds = 64;
    unsigned bits;

    // Those of the neighbour in this direction that touch a block.
    PG_INLINE static Halves facing(int direction) {
        Halves halves{0};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const int step = cell_of<3>(direction)[axis] - 1;
            halves.bits |= (step < 0 ? 2U : step > 0 ? 1U : 3U) << 2 * axis;
        }
        return halves;
    }

    PG_INLINE unsigned along(int axis) const { return bits >> 2 * axis & 3; }

    PG_INLINE std::uint8_t octants_held() const {
        unsigned held = (1U << octants) - 1;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const unsigned upper = axis == 0 ? 0xaa : axis == 1 ? 0xcc : 0xf0;
            held &= ((along(axis) & 1) != 0 ? ~upper : 0) | ((along(axis) & 2) != 0 ? upper : 0);
        }
        return std::uint8_t(held);
    }

    // A bit for each axis along which it is halved. Different boxes of one family do not overlap,
    // so the halos that have the same rank among those of their box can share a slot.
    PG_INLINE int family() const {
        return (along(0) != 3 ? 1 : 0) + (along(1) != 3 ? 2 : 0) + (along(2) != 3 ? 4 : 0);
    }
};

}  // namespace poisson_gravity::detail
