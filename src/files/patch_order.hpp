// A file may list its patches in any order, and a plan takes them level by level.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "files/hdf5.hpp"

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

    // The dataset has a row for each patch, and `values` are in the plan's order.
    template <class T>
    void read(const hdf5::Dataset& dataset, T* values) const {
        const std::size_t size = dataset.row_size();
        in_blocks<T>(size, [&](std::size_t first, std::size_t count, T* block) {
            dataset.read_rows(first, count, block);
            for (std::size_t row = 0; row < count; ++row)
                std::copy_n(block + row * size, size, values + patch_in_row_[first + row] * size);
        });
    }

    template <class T>
    void write(const hdf5::Dataset& dataset, const T* values) const {
        const std::size_t size = dataset.row_size();
        in_blocks<T>(size, [&](std::size_t first, std::size_t count, T* block) {
            for (std::size_t row = 0; row < count; ++row)
                std::copy_n(values + patch_in_row_[first + row] * size, size, block + row * size);
            dataset.write_rows(first, count, block);
        });
    }

private:
    template <class T, class Work>
    void in_blocks(std::size_t size, const Work& work) const {
        constexpr std::size_t values_at_once = std::size_t{1} << 20;
        const std::size_t rows_at_once = values_at_once / size + 1;
        const std::size_t rows = patch_in_row_.size();
        std::vector<T> block(std::min(rows, rows_at_once) * size);
        for (std::size_t first = 0; first < rows; first += rows_at_once)
            work(first, std::min(rows_at_once, rows - first), block.data());
    }

    std::vector<std::size_t> patch_in_row_;
};

}  // namespace poisson_gravity::app
