// A rank's side of a convolution in slabs. Between the passes that stay within a plane and those
// that cross the planes, each rank of a team exchanges its slab for an equal share of every plane:
//
//        slabs              outbox of member 0      shares
//     +--+--+--+                 +--+            +--+ +--+ +--+
//     |a |b |c |  member 0       |a |            |a | |b | |c |
//     +--+--+--+                 |b |            |d | |e | |f |
//   z |d |e |f |  member 1       |c |            |g | |h | |i |
//     +--+--+--+                 +--+            +--+ +--+ +--+
//     |g |h |i |  member 2                   member 0    1    2
//     +--+--+--+
//
// Slab and share take turns in one array. The slab of a team of one stays where it is.
#pragma once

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
    // The team has a member for each part, `stride` ranks apart.
    Transposition(MessageBuffers* messages, const EvenParts& slabs, int member, int stride)
        : messages_(messages), slabs_(slabs), member_(member), stride_(stride) {}

    bool is_needed() const { return slabs_.count > 1; }
    int first_plane() const { return slabs_.start(member_); }
    int planes() const { return slabs_.start(member_ + 1) - first_plane(); }

    // Of so many things in a plane. The last members may have fewer than a share, or none.
    int share_of(int things) const { return int(divide_up(things, slabs_.count)); }
    CellRange own(int things, int share) const {
        return {std::min(member_ * share, things), std::min((member_ + 1) * share, things)};
    }

    // Each of a plane's `rows` is cut into shares.
    void reserve(std::size_t rows, std::size_t row_bytes, std::size_t share_bytes) {
        if (!is_needed()) return;
        rows_ = rows * planes();
        row_bytes_ = row_bytes;
        share_bytes_ = share_bytes;
        const Ranks& ranks = messages_->ranks();
        const int first = ranks.rank() - member_ * stride_;
        for (int other = 0; other <= ranks.size(); ++other) {
            const int before = int(divide_up(std::max(other - first, 0), stride_));
            of_slab_.push_back(std::min(before, slabs_.count) * rows_ * share_bytes);
            of_share_.push_back(slabs_.start(before) * rows * share_bytes);
        }
        messages_->reserve(std::max(of_slab_.back(), of_share_.back()));
    }

    // Calls work() while `values` holds the share. Before and after, the slab is in the outbox.
    std::byte* outbox() const { return messages_->outbox(); }
    template <class Work>
    void with_share(void* values, const Work& work) const {
        if (!is_needed()) return work();
        receive_share(values);
        work();
        send_share(values);
    }

    // The same for a slab that is in `values`. It moves by copy(RowsCopy).
    template <class Copy, class Work>
    void with_share(void* values, const Copy& copy, const Work& work) const {
        to_share(values, copy);
        work();
        to_slab(values, copy);
    }

    template <class Copy>
    void to_share(void* values, const Copy& copy) const {
        if (!is_needed()) return;
        for_each_message(values, [&](std::byte* message, std::byte* in_slab, std::size_t bytes) {
            copy(RowsCopy{message, share_bytes_, in_slab, row_bytes_, bytes, rows_});
        });
        receive_share(values);
    }

    template <class Copy>
    void to_slab(void* values, const Copy& copy) const {
        if (!is_needed()) return;
        send_share(values);
        for_each_message(values, [&](std::byte* message, std::byte* in_slab, std::size_t bytes) {
            copy(RowsCopy{in_slab, row_bytes_, message, share_bytes_, bytes, rows_});
        });
    }

private:
    void receive_share(void* values) const {
        messages_->send(outbox(), of_slab_, static_cast<std::byte*>(values), of_share_);
        messages_->receive();
    }
    void send_share(const void* values) const {
        messages_->send(static_cast<const std::byte*>(values), of_share_, outbox(), of_slab_);
        messages_->receive();
    }

    template <class Visit>
    void for_each_message(void* slab, const Visit& visit) const {
        for (int other = 0; rows_ > 0 && other < slabs_.count && other * share_bytes_ < row_bytes_;
             ++other)
            visit(outbox() + other * rows_ * share_bytes_,
                  static_cast<std::byte*>(slab) + other * share_bytes_,
                  std::min(share_bytes_, row_bytes_ - other * share_bytes_));
    }

    MessageBuffers* messages_;
    EvenParts slabs_;
    int member_;
    int stride_;
    std::size_t rows_ = 0;  // of the slab
    std::size_t row_bytes_ = 0;
    std::size_t share_bytes_ = 0;
    std::vector<std::size_t> of_slab_;  // where each rank's message starts
    std::vector<std::size_t> of_share_;
};

}  // namespace poisson_gravity::detail
