// Which rank holds which patch of a hierarchy. Patches are numbered over all levels and ranks. A
// rank's arrays hold its own in that order, and a patch's place there is its slot.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "problems/communicator.hpp"
#include "problems/hierarchy_problem.hpp"

namespace poisson_gravity::app {

struct OwnPatch {
    std::size_t number;
    std::size_t slot;
    Corner corner;
};

class Share {
public:
    Share() = default;
    // Every rank gives the same hierarchy. The communicator outlives this.
    explicit Share(const Hierarchy& whole, const Communicator& ranks = alone);

    const Communicator& ranks() const { return *ranks_; }
    const Hierarchy& own() const { return own_; }  // with this rank's patches alone
    std::size_t all_patches() const { return owners_.size(); }

    int owner(std::size_t patch) const { return owners_[patch]; }
    bool owns(std::size_t patch) const { return owner(patch) == rank_; }
    std::size_t slot(std::size_t patch) const { return slots_[patch]; }  // at its owner
    // The place on its level of the patch that `rank` has at `index` of that level. It searches.
    std::size_t place_on_level(std::size_t level, int rank, std::size_t index) const;

    // Calls visit(OwnPatch) for this rank's patches of a level, in parallel.
    template <class Visit>
    void for_patches(std::size_t level, const Visit& visit) const {
        const std::vector<Corner>& corners = own_.levels[level];
        const std::size_t first = first_patch(own_, level);
#pragma omp parallel for schedule(dynamic)
        for (std::size_t at = 0; at < corners.size(); ++at)
            visit(OwnPatch{numbers_[first + at], first + at, corners[at]});
    }

    // measure(OwnPatch) gives a Sum, which is plain data. Sum::merge() joins those of all ranks in
    // the patches' order, so neither the threads nor the ranks change a bit.
    template <class Sum, class Measure>
    Sum fold_patches(std::size_t level, const Measure& measure) const {
        static_assert(std::is_trivially_copyable_v<Sum>);
        constexpr std::size_t patches_at_once = std::size_t{1} << 14;
        const std::size_t first_slot = first_patch(own_, level);
        std::vector<Sum> sums(own_.levels[level].size());
        for_patches(level,
                    [&](const OwnPatch& patch) { sums[patch.slot - first_slot] = measure(patch); });

        Sum total{};
        const Sum* next = sums.data();
        const std::size_t end = level_starts_[level + 1];
        for (std::size_t first = level_starts_[level]; first < end; first += patches_at_once) {
            const std::span owners(&owners_[first], std::min(patches_at_once, end - first));
            const std::span own(next, std::ranges::count(owners, rank_));
            next += own.size();
            const std::vector<std::string> all = ranks().gather_bytes(
                std::string(reinterpret_cast<const char*>(own.data()), own.size_bytes()));
            std::vector<std::size_t> taken(all.size());
            for (const int owner : owners) {
                Sum sum;
                std::memcpy(&sum, &all[owner][sizeof(Sum) * taken[owner]++], sizeof(Sum));
                total.merge(sum);
            }
        }
        return total;
    }

private:
    const Communicator* ranks_ = &alone;
    int rank_ = 0;
    Hierarchy own_;
    std::vector<std::size_t> level_starts_;  // and the end of the last
    std::vector<int> owners_;                // these two by patch
    std::vector<std::uint32_t> slots_;
    std::vector<std::uint32_t> numbers_;  // by slot
};

}  // namespace poisson_gravity::app
