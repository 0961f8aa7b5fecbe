// A rank's own part of a field, with copies of the other ranks' patches that it needs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "problems/share.hpp"

namespace poisson_gravity::app {

template <class T>
class Borrowed {
public:
    // Every rank makes one at once. `own` outlives it, and has `size` values for each slot from
    // `first_slot` on. `wanted` lists patches of other ranks, in any order and with repeats.
    Borrowed(const Share& share, std::span<const T> own, std::size_t size,
             std::vector<std::size_t> wanted, std::size_t first_slot = 0)
        : starts_(share.all_patches()) {
        const Communicator& ranks = share.ranks();
        for (std::size_t patch = 0; patch < starts_.size(); ++patch)
            if (const std::size_t slot = share.slot(patch);
                share.owns(patch) && slot >= first_slot && (slot - first_slot) * size < own.size())
                starts_[patch] = &own[(slot - first_slot) * size];

        std::ranges::sort(wanted);
        wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
        Parcels<std::size_t> requests(ranks.size());
        for (const std::size_t patch : wanted) requests[share.owner(patch)].push_back(patch);
        const Parcels<std::size_t> asked = ranks.exchange(requests);

        Parcels<T> lent(ranks.size());
        for (int other = 0; other < ranks.size(); ++other) {
            lent[other].reserve(asked[other].size() * size);
            for (const std::size_t patch : asked[other])
                lent[other].insert(lent[other].end(), of(patch), of(patch) + size);
        }
        copies_ = ranks.exchange(std::move(lent));
        for (int other = 0; other < ranks.size(); ++other)
            for (std::size_t at = 0; at < requests[other].size(); ++at)
                starts_[requests[other][at]] = &copies_[other][at * size];
    }
    Borrowed(Borrowed&&) noexcept = default;  // a copy would point into the original

    // The values of a patch that is this rank's own, or was wanted.
    const T* of(std::size_t patch) const { return starts_[patch]; }

private:
    Parcels<T> copies_;
    std::vector<const T*> starts_;
};

}  // namespace poisson_gravity::app
