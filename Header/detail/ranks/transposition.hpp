// A rank's side of a convolution in slabs along z. Between the passes that stay within a plane and
// those that cross the planes, each rank exchanges its slab for an equal share of every plane:
//
//        slabs               outbox of rank 0       shares
//     +--+--+--+                 +--+            +--+ +--+ +--+
//     |a |b |c |  rank 0         |a |            |a | |b | |c |
//     +--+--+--+                 |b |            |d | |e | |f |
//   z |d |e |f |  rank 1         |c |            |g | |h | |i |
//     +--+--+--+                 +--+            +--+ +--+ +--+
//     |g |h |i |  rank 2                     rank  0    1    2
//     +--+--+--+
//
// Slab and share take turns in one array. A grid of a single slab stays where it is.
#pragma once

#include "detail/chunks.hpp"
#include "detail/ranks/message_buffers.hpp"
#include "detail/ranks/slabs.hpp"

namespace poisson_gravity::detail {

// Equally long runs of bytes, to be copied from one spacing to another.
struct RowsCopy {
    void* to;
    std::size_t to_pitch;
    const void* from;
    std::size_t from_pitch;
    std::size_t bytes;
    std::size_t rows;
};

class Transposition {
public:
    // Without messages there is one process.
    Transposition(const FftGrid& grid, MessageBuffers* messages, std::size_t least_points)
        : messages_(messages),
          rank_(messages != nullptr ? messages->ranks().rank() : 0),
          slabs_(grid, messages != nullptr ? messages->ranks().size() : 1, least_points) {}

    const Slabs& slabs() const { return slabs_; }
    bool is_needed() const { return slabs_.count() > 1; }
    int planes() const { return slabs_.of(rank_).end - slabs_.of(rank_).first; }

    // All ranks call it, with what decides their layouts and bits.
    void require_alike(int kind, const char* what) const {
        if (messages_ == nullptr) return;
        const std::vector<int> kinds = messages_->ranks().gather(kind);
        for (std::size_t other = 1; other < kinds.size(); ++other)
            if (kinds[other] != kinds[0])
                fail(ErrorKind::unavailable, "ranks 0 and ", other, " have ", what,
                     "; all ranks of a plan need the same");
    }

    // Only the source's planes are in memory.
    FftGrid slab_of(FftGrid grid) const {
        grid.cells[2] = grid.planes = planes();
        return grid;
    }

    // Of so many things in a plane. The last ranks may have fewer than a share, or none.
    int share_of(int things) const { return int(divide_up(things, slabs_.count())); }
    CellRange own(int things, int share) const {
        return {std::min(rank_ * share, things), std::min((rank_ + 1) * share, things)};
    }

    // Each of a plane's `rows` is cut into shares.
    void reserve(std::size_t rows, std::size_t row_bytes, std::size_t share_bytes) {
        if (!is_needed()) return;
        rows_ = rows * planes();
        row_bytes_ = row_bytes;
        share_bytes_ = share_bytes;
        for (int other = 0; other <= messages_->ranks().size(); ++other) {
            of_slab_.push_back(std::min(other, slabs_.count()) * rows_ * share_bytes);
            of_share_.push_back(slabs_.of(other).first * rows * share_bytes);
        }
        messages_->reserve(std::max(of_slab_.back(), of_share_.back()));
    }

    // Calls work() while `values` holds the share. Before and after, the slab is in the outbox.
    std::byte* outbox() const { return messages_->outbox(); }
    template <class Work>
    void with_share(void* values, const Work& work) const {
        if (!is_needed()) return work();
        messages_->send(outbox(), of_slab_, static_cast<std::byte*>(values), of_share_);
        messages_->receive();
        work();
        messages_->send(static_cast<std::byte*>(values), of_share_, outbox(), of_slab_);
        messages_->receive();
    }

    // The same for a slab that is in `values`. It moves by copy(RowsCopy).
    template <class Copy, class Work>
    void with_share(void* values, const Copy& copy, const Work& work) const {
        for_each_message(values, [&](std::byte* message, std::byte* in_slab, std::size_t bytes) {
            copy(RowsCopy{message, share_bytes_, in_slab, row_bytes_, bytes, rows_});
        });
        with_share(values, work);
        for_each_message(values, [&](std::byte* message, std::byte* in_slab, std::size_t bytes) {
            copy(RowsCopy{in_slab, row_bytes_, message, share_bytes_, bytes, rows_});
        });
    }

private:
    template <class Visit>
    void for_each_message(void* slab, const Visit& visit) const {
        for (int other = 0; other < slabs_.count() && other * share_bytes_ < row_bytes_; ++other)
            visit(outbox() + of_slab_[other], static_cast<std::byte*>(slab) + other * share_bytes_,
                  std::min(share_bytes_, row_bytes_ - other * share_bytes_));
    }

    MessageBuffers* messages_;
    int rank_;
    Slabs slabs_;
    std::size_t rows_ = 0;  // of the slab
    std::size_t row_bytes_ = 0;
    std::size_t share_bytes_ = 0;
    std::vector<std::size_t> of_slab_;  // where each rank's message starts
    std::vector<std::size_t> of_share_;
};

}  // namespace poisson_gravity::detail
