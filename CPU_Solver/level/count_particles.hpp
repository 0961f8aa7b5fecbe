// Threads count particles apart, where a GPU's share the bins. Cores that add to the same bins
// would spend most of their time passing them to each other.
#pragma once

#include <omp.h>

#include <algorithm>
#include <utility>

#include "detail/passes/composite/sorting.hpp"

namespace poisson_gravity::cpu {

// The counts lie where the sorted particles will.
inline bool has_room_to_count_apart(const detail::CountParticles& pass, std::size_t particles,
                                    int threads) {
    return threads * pass.sorted.bin_count() * sizeof(detail::Word) <=
           particles * sizeof(detail::SortedParticle);
}

inline constexpr std::size_t located_at_once = 64;
using Locations = std::array<detail::Clouds::Location, located_at_once>;

// As Clouds::locate(), but a level at a time and without a branch, so that the loads overlap.
inline void locate_all(const detail::Clouds& clouds, std::size_t first, int count,
                       Locations& found) {
    const detail::BlockTree& tree = clouds.tree;
    std::array<detail::BlockCoord, located_at_once> finest;
    std::array<detail::Slot, located_at_once> slots;  // on the latest level
    for (int n = 0; n < count; ++n) {
        found[n] = {{detail::Clouds::nowhere, detail::no_slot}, clouds.position_of(first + n)};
        const bool is_good = !std::isnan(found[n].position[0]);
        finest[n] =
            is_good ? detail::block_of(clouds.holder(found[n], tree.finest)) : detail::BlockCoord{};
        if (is_good) found[n].leaf = tree.descend(0, clouds.coarsened(finest[n], tree.finest));
        slots[n] = found[n].leaf.slot;
    }
    static_assert(detail::no_slot == -1);
    const auto if_none = [](detail::Slot slot) { return slot >> 31; };  // all bits, or else none
    const auto any_goes_on = [&] {
        return std::any_of(slots.begin(), slots.begin() + count,
                           [](detail::Slot slot) { return slot != detail::no_slot; });
    };
    for (int level = 1; level <= tree.finest && any_goes_on(); ++level) {
        for (int n = 0; n < count; ++n) {
            const int octant = detail::octant_of(clouds.coarsened(finest[n], tree.finest - level));
            const detail::Slot parent = slots[n] & ~if_none(slots[n]);
            slots[n] = tree.index[level][detail::entry_of(parent, octant)] | if_none(slots[n]);
            const int ended = if_none(slots[n]);
            detail::BlockTree::Node& leaf = found[n].leaf;
            leaf = {leaf.level + 1 + ended, (leaf.slot & ended) | (slots[n] & ~ended)};
        }
    }
}

inline void count_apart(const detail::CountParticles pass, std::size_t particles, int threads) {
    const detail::SortedParticles& sorted = pass.sorted;
    const std::size_t bins = sorted.bin_count();
    auto* counts = reinterpret_cast<detail::Word*>(sorted.particles);
#pragma omp parallel num_threads(threads)
    {
        detail::Word* own = counts + omp_get_thread_num() * bins;
        std::fill_n(own, bins, 0);
#pragma omp for schedule(static)
        for (std::size_t first = 0; first < particles; first += located_at_once) {
            const auto count = int(std::min(located_at_once, particles - first));
            Locations found;
            locate_all(pass.clouds, first, count, found);
            detail::Word* places = sorted.places + first;
            for (int n = 0; n < count; ++n) places[n] = pass.bin_of(found[n]);
            for (int n = 0; n < count; ++n)
                places[n] = sorted.place_in(places[n], own[places[n]]++);
        }
#pragma omp for
        for (std::size_t bin = 0; bin < bins; ++bin)
            for (int thread = 0; thread < omp_get_num_threads(); ++thread) {
                detail::Word& count = counts[thread * bins + bin];
                sorted.bins[bin] += std::exchange(count, sorted.bins[bin]);
            }
#pragma omp for schedule(static) nowait
        for (std::size_t first = 0; first < particles; first += located_at_once)
            for (std::size_t at = first; at < std::min(first + located_at_once, particles); ++at)
                sorted.places[at] += own[sorted.bin_at(at)];
    }
}

}  // namespace poisson_gravity::cpu
