// Threads count particles apart, where a GPU's share the bins. Cores that add to the same bins
// would spend most of their time passing them to each other.
#pragma once

#include <omp.h>

#include <algorithm>
#include <span>
#include <utility>

#include "CPU_Solver/level/composite_kernels.hpp"
#include "CPU_Solver/level/particle_bins.hpp"

namespace poisson_gravity::cpu {

// The counts lie where the sorted particles will.
inline bool has_room_to_count_apart(const detail::CountParticles& pass, std::size_t particles,
                                    int threads) {
    return threads * pass.sorted.bin_count() * sizeof(detail::Word) <=
           particles * sizeof(detail::SortedParticle);
}

inline void count_apart(const detail::CountParticles pass,
                        BlockKernel<detail::CountParticles> find_bins, std::size_t particles,
                        int threads) {
    constexpr std::size_t at_once = binned_at_once;
    const detail::SortedParticles& sorted = pass.sorted;
    const std::size_t bins = sorted.bin_count();
    auto* counts = reinterpret_cast<detail::Word*>(sorted.particles);
#pragma omp parallel num_threads(threads)
    {
        detail::Word* own = counts + omp_get_thread_num() * bins;
        std::fill_n(own, bins, 0);
#pragma omp for schedule(static)
        for (std::size_t first = 0; first < particles; first += at_once) {
            find_bins(pass, first, particles);
            for (detail::Word& place :
                 std::span(sorted.places + first, std::min(at_once, particles - first)))
                place = sorted.place_in(place, own[place]++);
        }
#pragma omp for
        for (std::size_t bin = 0; bin < bins; ++bin)
            for (int thread = 0; thread < omp_get_num_threads(); ++thread) {
                detail::Word& count = counts[thread * bins + bin];
                sorted.bins[bin] += std::exchange(count, sorted.bins[bin]);
            }
#pragma omp for schedule(static) nowait
        for (std::size_t first = 0; first < particles; first += at_once)
            for (std::size_t at = first; at < std::min(first + at_once, particles); ++at)
                sorted.places[at] += own[sorted.bin_at(at)];
    }
}

}  // namespace poisson_gravity::cpu
