// A file may list its boxes in any order, and a plan takes them level by level.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace poisson_gravity::app {

class BoxOrder {
public:
    BoxOrder() = default;
    explicit BoxOrder(std::vector<std::size_t> numbers) : numbers_(std::move(numbers)) {}

    static BoxOrder unchanged(std::size_t boxes) {
        std::vector<std::size_t> numbers(boxes);
        std::iota(numbers.begin(), numbers.end(), 0);
        return BoxOrder(std::move(numbers));
    }

    // The plan's number for each row of the file.
    std::span<const std::size_t> numbers() const { return numbers_; }

    // It searches, and is for messages.
    std::size_t row_of(std::size_t number) const {
        return std::ranges::find(numbers_, number) - numbers_.begin();
    }

private:
    std::vector<std::size_t> numbers_;
};

}  // namespace poisson_gravity::app
