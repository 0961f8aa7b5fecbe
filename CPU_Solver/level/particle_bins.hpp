// Finds the bins of many particles at once, a step at a time and without a branch, so that the
// arithmetic fills vectors and the loads overlap. It is compiled for each instruction set.
#pragma once

#include <algorithm>

#include "detail/passes/composite/sorting.hpp"

namespace poisson_gravity::cpu {

inline constexpr int binned_at_once = 64;

// It leaves the bin of each, from `first` on, in the particle's place.
template <int bytes>
[[gnu::flatten]] void find_bins(const detail::CountParticles& pass, std::size_t first,
                                std::size_t particles) {
    using detail::Slot;
    const detail::Clouds& clouds = pass.clouds;
    const detail::BlockTree& tree = clouds.tree;
    const auto count = int(std::min<std::size_t>(binned_at_once, particles - first));
    std::array<std::array<std::int64_t, binned_at_once>, 3> holders;  // on the finest level
    std::array<int, binned_at_once> levels;                           // of the leaves
    std::array<Slot, binned_at_once> leaves, slots, octants;          // slots of the latest level
    const auto holder = [&](int n, int level) PG_INLINED {
        return clouds.coarsened({holders[0][n], holders[1][n], holders[2][n]}, tree.finest - level);
    };

    levels.fill(0);
    for (int axis = 0; axis < 3; ++axis)
        for (int n = 0; n < count; ++n) {
            double position = 0;
            const bool is_good = clouds.position_in_domain(first + n, axis, position);
            holders[axis][n] = clouds.holder_along(axis, position, tree.finest);
            levels[n] = is_good ? levels[n] : detail::Clouds::nowhere;
        }
    const std::size_t ahead = std::min(first + 2 * binned_at_once, particles);
    for (std::size_t next = first + count; next < ahead; next += 64 / sizeof(double))
        for (const double* along : clouds.particles.position) __builtin_prefetch(along + next);

    static_assert(detail::no_slot == -1);
    const auto if_none = [](Slot slot) { return slot >> 31; };  // all bits, or else none
    // A bad particle has the nearest holder but no slot, and so stays nowhere.
    for (int n = 0; n < count; ++n) {
        const Slot root = tree.descend(0, detail::block_of(holder(n, 0))).slot;
        leaves[n] = slots[n] = levels[n] == 0 ? root : detail::no_slot;
    }

    for (int level = 1; level <= tree.finest; ++level) {
        Slot all_ended = detail::no_slot;
        for (int n = 0; n < count; ++n) {
            octants[n] = detail::octant_of(detail::block_of(holder(n, level)));
            all_ended &= if_none(slots[n]);
        }
        if (all_ended != 0) break;
        for (int n = 0; n < count; ++n)
            slots[n] =
                tree.index[level][detail::entry_of(slots[n] & ~if_none(slots[n]), octants[n])] |
                if_none(slots[n]);
        for (int n = 0; n < count; ++n) {
            levels[n] = slots[n] != detail::no_slot ? level : levels[n];
            leaves[n] = slots[n] != detail::no_slot ? slots[n] : leaves[n];
        }
    }

    std::array<detail::OctantsAround, binned_at_once> reached;
    for (int n = 0; n < count; ++n) reached[n] = pass.reached_from(holder(n, levels[n]));
    for (int n = 0; n < count; ++n)
        pass.sorted.places[first + n] =
            pass.bin_of({levels[n], leaves[n]}, [&] { return reached[n]; });
}

}  // namespace poisson_gravity::cpu
