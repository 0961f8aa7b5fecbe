// Datasets whose rows are spread over the ranks. Each rank reads its own, and the first writes
// those of all, a piece at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "files/hdf5.hpp"
#include "files/patch_order.hpp"
#include "problems/share.hpp"

namespace poisson_gravity::app {

constexpr std::size_t rows_in_a_piece(std::size_t row_size) {
    return (std::size_t{1} << 18) / row_size + 1;
}

// The dataset has a row for each patch, and `own` one for each slot.
template <class T>
void read_own_patches(const hdf5::Dataset& dataset, const PatchOrder& order, const Share& share,
                      T* own) {
    const std::size_t size = dataset.row_size();
    const std::size_t rows = share.all_patches();
    const std::size_t most = std::min(rows, rows_in_a_piece(size));
    std::vector<T> piece(most * size);
    for (std::size_t first = 0, count = 0; first < rows; first += std::max<std::size_t>(count, 1)) {
        count = 0;
        while (count < std::min(most, rows - first) && share.owns(order.patch_in(first + count)))
            ++count;
        dataset.read_rows(first, count, piece.data());
        for (std::size_t row = 0; row < count; ++row)
            std::copy_n(&piece[row * size], size,
                        own + share.slot(order.patch_in(first + row)) * size);
    }
}

// Every rank calls these two. The first calls take(first_row, rows, values) with each piece.

template <class T, class Take>
void collect_patches(const PatchOrder& order, const Share& share, std::size_t row_size,
                     const T* own, const Take& take) {
    const Communicator& ranks = share.ranks();
    const std::size_t rows = share.all_patches();
    for (std::size_t first = 0; first < rows; first += rows_in_a_piece(row_size)) {
        const std::size_t end = std::min(rows, first + rows_in_a_piece(row_size));
        Parcels<T> sent(ranks.size());
        for (std::size_t row = first; row < end; ++row)
            if (const std::size_t patch = order.patch_in(row); share.owns(patch)) {
                const T* values = own + share.slot(patch) * row_size;
                sent.front().insert(sent.front().end(), values, values + row_size);
            }
        const Parcels<T> received = ranks.exchange(std::move(sent));
        if (!ranks.is_first()) continue;

        std::vector<T> piece((end - first) * row_size);
        std::vector<std::size_t> taken(ranks.size());
        for (std::size_t row = first; row < end; ++row) {
            const int owner = share.owner(order.patch_in(row));
            std::copy_n(&received[owner][row_size * taken[owner]++], row_size,
                        &piece[(row - first) * row_size]);
        }
        take(first, end - first, piece.data());
    }
}

// Of rows that follow each other in the order of the ranks.
template <class T, class Take>
void collect_parts(const Communicator& ranks, std::size_t row_size, std::span<const T> own,
                   const Take& take) {
    const std::vector<std::size_t> parts = ranks.gather(own.size() / row_size);
    if (ranks.is_first()) take(0, parts.front(), own.data());
    std::size_t first = parts.front();
    for (int sender = 1; sender < ranks.size(); first += parts[sender++])
        for (std::size_t done = 0; done < parts[sender]; done += rows_in_a_piece(row_size)) {
            const std::size_t count = std::min(rows_in_a_piece(row_size), parts[sender] - done);
            Parcels<T> sent(ranks.size());
            if (sender == ranks.rank())
                sent.front().assign(own.begin() + done * row_size,
                                    own.begin() + (done + count) * row_size);
            const Parcels<T> received = ranks.exchange(std::move(sent));
            if (ranks.is_first()) take(first + done, count, received[sender].data());
        }
}

// A new dataset, for those two to fill. Only the first rank has the file.
template <class T>
class SharedDataset {
public:
    SharedDataset(const std::optional<hdf5::File>& file, const std::string& path,
                  const hdf5::Shape& shape)
        : row_size_(hdf5::row_size(shape)) {
        if (file) dataset_ = file->create_dataset<T>(path, shape);
    }

    void write_patches(const PatchOrder& order, const Share& share, const T* own) const {
        collect_patches(order, share, row_size_, own, *this);
    }
    void write_parts(const Communicator& ranks, std::span<const T> own) const {
        collect_parts(ranks, row_size_, own, *this);
    }

    void operator()(std::size_t first, std::size_t rows, const T* values) const {
        if (dataset_) dataset_->write_rows(first, rows, values);
    }

private:
    std::size_t row_size_;
    std::optional<hdf5::Dataset> dataset_;
};

}  // namespace poisson_gravity::app
