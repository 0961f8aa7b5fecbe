// A file may list its patches in any order, and a plan takes them level by level.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

namespace poisson_gravity::app {

class PatchOrder {
public:
    PatchOrder() = default;
    explicit PatchOrder(std::vector<std::size_t> patch_in_row)
        : patch_in_row_(std::move(patch_in_row)) {}

    static PatchOrder unchanged(std::size_t patches) {
        std::vector<std::size_t> numbers(patches);
        std::iota(numbers.begin(), numbers.end(), 0);
        return PatchOrder(std::move(numbers));
    }

    // The file's number for a patch of the plan. It searches, and is for messages.
    std::size_t row_of(std::size_t patch) const {
        return std::find(patch_in_row_.begin(), patch_in_row_.end(), patch) - patch_in_row_.begin();
    }

    std::size_t patch_in(std::size_t row) const { return patch_in_row_[row]; }

private:
    std::vector<std::size_t> patch_in_row_;
};

}  // namespace poisson_gravity::app
