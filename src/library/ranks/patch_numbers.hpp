// A number for some of a level's patches. It keeps a table for each region, and remembers the
// latest, so patches that follow one another cost no hashing.
#pragma once

#include "src/library/ranks/patch_set.hpp"

namespace poisson_gravity::detail {

class PatchNumbers {
public:
    using Table = std::array<Slot, block_cells>;  // with no_slot for a patch that has none

    Table& in(const BlockCoord& region) {
        if (latest_ >= tables_.size() || !same_coord(tables_[latest_].first, region)) {
            const auto [entry, is_new] = places_.try_emplace(region, tables_.size());
            if (is_new) tables_.emplace_back(region, Table()).second.fill(no_slot);
            latest_ = entry->second;
        }
        return tables_[latest_].second;
    }
    Slot& operator[](const BlockCoord& patch) {
        return in(region_of(patch))[index_in_region(patch)];
    }

    // Null if no patch there has one.
    const Table* table_of(const BlockCoord& region) const {
        const auto entry = places_.find(region);
        return entry != places_.end() ? &tables_[entry->second].second : nullptr;
    }
    Slot find(const BlockCoord& patch) const {
        const Table* table = table_of(region_of(patch));
        return table != nullptr ? (*table)[index_in_region(patch)] : no_slot;
    }

    const std::vector<std::pair<BlockCoord, Table>>& tables() const { return tables_; }

private:
    std::vector<std::pair<BlockCoord, Table>> tables_;
    ByRegion<std::size_t> places_;
    std::size_t latest_ = 0;
};

}  // namespace poisson_gravity::detail
