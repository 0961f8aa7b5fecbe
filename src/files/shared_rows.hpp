// Datasets whose rows are spread over the ranks. Each rank reads its own, and the first writes
// those of all, a piece at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "files/box_order.hpp"
#include "files/hdf5.hpp"
#include "problems/share.hpp"

namespace poisson_gravity::app {

inline constexpr std::size_t values_in_a_piece = std::size_t{1} << 18;

// The dataset holds the boxes' cells in the file's order, and each box is whole rows of it.
template <class T>
void read_own_boxes(const hdf5::Dataset& dataset, const BoxOrder& order, const Share& share,
                    T* own) {
    const std::size_t row_size = dataset.row_size();
    std::vector<const MeshBox*> run;  // of own boxes, from value `first` to `end` of the dataset
    std::size_t first = 0;
    std::size_t end = 0;
    std::vector<T> piece;
    const auto read_run = [&] {
        piece.resize(end - first);
        dataset.read_rows(first / row_size, piece.size() / row_size, piece.data());
        const T* next = piece.data();
        for (const MeshBox* box : run) {
            std::copy_n(next, count_cells(*box), own + box->first_cell);
            next += count_cells(*box);
        }
        run.clear();
        first = end;
    };
    for (const std::size_t number : order.numbers()) {
        const MeshBox& box = share.boxes()[number];
        if (!share.owns(box) || end - first >= values_in_a_piece) read_run();
        end += count_cells(box);
        if (share.owns(box))
            run.push_back(&box);
        else
            first = end;
    }
    read_run();
}

// Every rank calls it. The first calls take(first_value, values) with each piece of whole boxes, in
// the file's order.
template <class T, class Take>
void collect_boxes(const BoxOrder& order, const Share& share, const FieldLayout& layout,
                   const T* own, const Take& take) {
    const Communicator& ranks = share.ranks();
    std::size_t first = 0;
    for (std::span<const std::size_t> rest = order.numbers(); !rest.empty();) {
        Parcels<T> sent(ranks.size());
        std::size_t boxes = 0;
        for (std::size_t values = 0; boxes < rest.size() && values < values_in_a_piece; ++boxes) {
            const MeshBox& box = share.boxes()[rest[boxes]];
            values += layout.size(box);
            if (share.owns(box))
                sent.front().insert(sent.front().end(), own + layout.start(box),
                                    own + layout.start(box) + layout.size(box));
        }
        const Parcels<T> received = ranks.exchange(std::move(sent));
        const std::span numbers = rest.first(boxes);
        rest = rest.subspan(boxes);
        if (!ranks.is_first()) continue;

        std::vector<T> piece;
        std::vector<std::size_t> taken(ranks.size());
        for (const std::size_t number : numbers) {
            const MeshBox& box = share.boxes()[number];
            const T* values = &received[box.owner][taken[box.owner]];
            piece.insert(piece.end(), values, values + layout.size(box));
            taken[box.owner] += layout.size(box);
        }
        take(first, std::span<const T>(piece));
        first += piece.size();
    }
}

// The same for rows that follow each other in the order of the ranks.
template <class T, class Take>
void collect_parts(const Communicator& ranks, std::size_t row_size, std::span<const T> own,
                   const Take& take) {
    const std::size_t most = (values_in_a_piece / row_size + 1) * row_size;
    const std::vector<std::size_t> parts = ranks.gather(own.size());
    if (ranks.is_first()) take(0, own);
    std::size_t first = parts.front();
    for (int sender = 1; sender < ranks.size(); first += parts[sender++])
        for (std::size_t done = 0; done < parts[sender]; done += most) {
            Parcels<T> sent(ranks.size());
            if (sender == ranks.rank())
                sent.front().assign(own.begin() + done,
                                    own.begin() + std::min(done + most, own.size()));
            const Parcels<T> received = ranks.exchange(std::move(sent));
            if (ranks.is_first()) take(first + done, std::span<const T>(received[sender]));
        }
}

// The values are whole rows.
template <class T>
void write_values(const hdf5::Dataset& dataset, std::size_t first, std::span<const T> values) {
    const std::size_t row_size = dataset.row_size();
    dataset.write_rows(first / row_size, values.size() / row_size, values.data());
}

// A new dataset, which all ranks fill together. Only the first has the file.
template <class T>
class SharedDataset {
public:
    SharedDataset(const std::optional<hdf5::File>& file, const std::string& path,
                  const hdf5::Shape& shape)
        : row_size_(hdf5::row_size(shape)) {
        if (file) dataset_ = file->create_dataset<T>(path, shape);
    }

    void write_boxes(const BoxOrder& order, const Share& share, const FieldLayout& layout,
                     const T* own) const {
        collect_boxes(order, share, layout, own, *this);
    }
    void write_parts(const Communicator& ranks, std::span<const T> own) const {
        collect_parts(ranks, row_size_, own, *this);
    }

    void operator()(std::size_t first, std::span<const T> values) const {
        if (dataset_) write_values(*dataset_, first, values);
    }

private:
    std::size_t row_size_;
    std::optional<hdf5::Dataset> dataset_;
};

}  // namespace poisson_gravity::app
