// Carries messages between the memories of the sides that compute. This class is for the host's; a
// backend may override it.
#pragma once

#include <algorithm>

#include "detail/mesh/buffer.hpp"
#include "detail/ranks/ranks.hpp"

namespace poisson_gravity::detail {

class MessageBuffers {
public:
    MessageBuffers(MemorySpace& space, Ranks& ranks) : space_(space), ranks_(ranks) {}
    MessageBuffers(const MessageBuffers&) = delete;
    MessageBuffers& operator=(const MessageBuffers&) = delete;
    virtual ~MessageBuffers() = default;

    Ranks& ranks() const { return ranks_; }

    // No exchange may send or receive more than has been reserved. All users share the two boxes,
    // which move when they grow. If that fails, they stay as they were.
    void reserve(std::size_t bytes) {
        if (bytes <= inbox_.size()) return;
        // While the plan is made, the old boxes must not count against the new. Later, one growth
        // tends to follow another.
        if (space_.enforced())
            bytes += bytes / 8;
        else
            outbox_ = {}, inbox_ = {};
        Buffer<std::byte> outbox(space_, bytes);
        Buffer<std::byte> inbox(space_, bytes);
        if (!space_.overdrawn()) prepare_for(outbox);
        outbox_ = std::move(outbox);
        inbox_ = std::move(inbox);
    }
    std::byte* outbox() const { return outbox_.data(); }
    std::byte* inbox() const { return inbox_.data(); }

    // Starts an exchange, of what the passes so far leave in `from`. Its arguments stay alive, and
    // no pass touches those bytes, until receive(). Passes after that see what has arrived.
    void send(const std::byte* from, Cuts sent, std::byte* to, Cuts received) {
        if (std::max(sent.back(), received.back()) > inbox_.size())
            fail(ErrorKind::runtime_failure, "an exchange is larger than the room reserved for it");
        ranks_.count_messages(sent);
        start(from, sent, to, received);
    }
    virtual void receive() { ranks_.network().finish(); }

    // These two are Network's, and follow the passes so far.
    virtual void reserve_for_collectives(std::size_t /*bytes*/) {}
    void reduce(std::span<Word> words, Reduction reduction) {
        ranks_.count_collective();
        reduce_in_place(words, reduction);
    }
    void gather(std::span<std::byte> all) {
        ranks_.count_collective();
        gather_in_place(all);
    }

protected:
    virtual void prepare_for(const Buffer<std::byte>& /*next_outbox*/) {}

    virtual void start(const std::byte* from, Cuts sent, std::byte* to, Cuts received) {
        ranks_.network().start(from, sent, to, received);
        const int self = ranks_.rank();
        std::copy(from + sent[self], from + sent[self + 1], to + received[self]);
    }
    virtual void reduce_in_place(std::span<Word> words, Reduction reduction) {
        ranks_.network().reduce(words, reduction);
    }
    virtual void gather_in_place(std::span<std::byte> all) { ranks_.gather_in_place(all); }

private:
    MemorySpace& space_;
    Ranks& ranks_;
    Buffer<std::byte> outbox_;
    Buffer<std::byte> inbox_;
};

}  // namespace poisson_gravity::detail
