// What a method exchanges with the other ranks between its passes. On a plan that is not
// distributed, none of it does anything.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "detail/chunks.hpp"
#include "detail/ranks/message_buffers.hpp"
#include "detail/ranks/partition.hpp"

namespace poisson_gravity::detail {

// One field's share of an exchange. It is left out if the field is absent.
template <class Value>
struct Transfer {
    const CopyList& sent;
    const CopyList& received;
    BlockField<Value> from;
    BlockField<Value> to;

    std::size_t cell_bytes() const { return from.components * sizeof(Value); }

    Transfer only_if(bool wanted) const {
        return wanted ? *this : Transfer{sent, received, {}, {}};
    }
};

// From the owners of blocks to the ranks that have them as ghosts.
template <class Value>
Transfer<Value> pull(const CopyPlan& plan, BlockField<Value> own, BlockField<Value> ghosts) {
    return {plan.owned, plan.ghosts, own, ghosts};
}

// The way back.
template <class Value>
Transfer<Value> push(const CopyPlan& plan, BlockField<Value> ghosts, BlockField<Value> own) {
    return {plan.ghosts, plan.owned, ghosts, own};
}

// Within one field, which holds both kinds of block.
template <class Value>
Transfer<Value> pull(const CopyPlan& plan, BlockField<Value> field) {
    return pull(plan, field, field);
}
template <class Value>
Transfer<Value> push(const CopyPlan& plan, BlockField<Value> field) {
    return push(plan, field, field);
}
template <class Value>
Transfer<Value> pull(const CopyPlan& plan, Value* packed) {
    return pull(plan, blocks_in(packed));
}
template <class Value>
Transfer<Value> push(const CopyPlan& plan, Value* packed) {
    return push(plan, blocks_in(packed));
}

// An exchange that has been started. Its transfers travel in one message to each neighbour.
template <class First, class Second>
struct [[nodiscard]] HaloRequest {
    Transfer<First> first;
    Transfer<Second> second;

    bool empty() const { return !first.from && !second.from; }
};

class HaloExchange {
public:
    HaloExchange(Sharing sharing, int added_levels)
        : partition(added_levels),
          sharing_(std::move(sharing)),
          sent_(alone() ? 0 : ranks().size() + 1),
          received_(sent_) {
        reserve_for_collectives(2 * sizeof(Word));
    }

    bool alone() const { return sharing_.ranks == nullptr; }
    Ranks& ranks() const { return *sharing_.ranks; }
    const SharedLevel& operator[](int level) const { return partition[level]; }

    // The partition of the mesh that has these own blocks from level `first` on.
    Partition divide(MemorySpace& space, int first, LevelCorners levels, GridSlabs slabs) const {
        std::vector<std::vector<Corner>> own;
        for (int level = 0; level < first; ++level) {
            const auto corners = partition.corners[level].begin();
            own.emplace_back(corners, corners + std::ptrdiff_t(partition.shares[level].own));
        }
        own.insert(own.end(), levels.begin(), levels.end());
        return sharing_.divide(space, own, slabs);
    }

    // Passes between start() and finish() run while the messages travel. They may not touch the
    // cells that arrive. One exchange is under way at a time.
    template <class Engine, class First, class Second>
    HaloRequest<First, Second> start(Engine& engine, const Transfer<First>& first,
                                     const Transfer<Second>& second) {
        const HaloRequest<First, Second> request{first, second};
        if (alone() || request.empty()) return request;
        const auto cut = [&](std::vector<std::size_t>& cuts, const CopyList& a, const CopyList& b) {
            for (std::size_t rank = 0; rank < cuts.size(); ++rank)
                cuts[rank] = bytes_before(a, first, rank) + bytes_before(b, second, rank);
        };
        cut(sent_, first.sent, second.sent);
        cut(received_, first.received, second.received);
        copy<true>(engine, first, second, 0);
        copy<true>(engine, second, first, 1);
        MessageBuffers& messages = *engine.messages();
        messages.send(messages.outbox(), sent_, messages.inbox(), received_);
        return request;
    }

    template <class Engine, class Value>
    HaloRequest<Value, Value> start(Engine& engine, const Transfer<Value>& transfer) {
        return start(engine, transfer, transfer.only_if(false));
    }

    template <class Engine, class First, class Second>
    void finish(Engine& engine, const HaloRequest<First, Second>& request) {
        if (alone() || request.empty()) return;
        engine.messages()->receive();
        copy<false>(engine, request.first, request.second, 0);
        copy<false>(engine, request.second, request.first, 1);
    }

    template <class Engine, class... Transfers>
    void exchange(Engine& engine, const Transfers&... transfers) {
        finish(engine, start(engine, transfers...));
    }

    // reduce() and gather() pass through the host, and take at most this many bytes.
    void reserve_for_collectives(std::size_t bytes) {
        if (!alone()) on_host_.resize(std::max(on_host_.size(), divide_up(bytes, sizeof(Word))));
    }

    // Of their bits, eight bytes at a time. That orders doubles without a sign, and its sum keeps
    // any value that only one rank has.
    template <class Engine, class Value>
    void reduce(Engine& engine, Value* values, std::size_t count, Reduction reduction) {
        if (alone()) return;
        const std::span words(on_host_.data(), count * sizeof(Value) / sizeof(Word));
        engine.read(bytes_of(words.data()), bytes_of(values), words.size_bytes());
        ranks().reduce(words, reduction);
        engine.write(bytes_of(values), bytes_of(words.data()), words.size_bytes());
    }

    // Leaves each rank's `own` in `all`, which it may be part of.
    template <class Engine, class Value>
    void gather(Engine& engine, const Value* own, Value* all, std::size_t count = 1) {
        const std::span values(reinterpret_cast<Value*>(on_host_.data()), ranks().size() * count);
        engine.read(&values[ranks().rank() * count], own, count);
        ranks().gather_in_place(values);
        engine.write(all, values.data(), values.size());
    }

    template <class Work>
    void count_as_cycle(const Work& work) const {
        alone() ? work() : ranks().count(&Communication::cycle, work);
    }

    Partition partition;

private:
    static std::byte* bytes_of(void* values) { return static_cast<std::byte*>(values); }

    template <class Of>
    static std::size_t bytes_before(const CopyList& list, const Of& transfer, std::size_t rank) {
        return transfer.from ? list.cells_before[rank] * transfer.cell_bytes() : 0;
    }

    // `position` is 1 if the other transfer comes first in each message.
    template <bool ToMessage, class Engine, class Value, class Other>
    static void copy(Engine& engine, const Transfer<Value>& transfer, const Other& other,
                     int position) {
        if (!transfer.from) return;
        const auto list_of = [](const auto& of) -> const CopyList& {
            return ToMessage ? of.sent : of.received;
        };
        const CopyList& list = list_of(transfer);
        const CopyList& counted = other.from ? list_of(other) : list;
        const MessageBuffers& messages = *engine.messages();
        engine.run(
            CopyHalo<Value, Engine::lanes, ToMessage>{
                ToMessage ? transfer.from : transfer.to,
                {list.copies.data(), ToMessage ? messages.outbox() : messages.inbox(),
                 counted.cells_before_for_passes.data() + position, other.cell_bytes()}},
            list.copies.size());
    }

    Sharing sharing_;
    std::vector<std::size_t> sent_;  // the cuts of the current exchange
    std::vector<std::size_t> received_;
    std::vector<Word> on_host_;
};

// A rank's slab of a convolution's grid.
template <class Fft>
auto slab_of(const Fft& fft) {
    const FftGrid& grid = fft.grid();
    return blocks_in(fft.values(),
                     {1, std::ptrdiff_t(grid.row_size()), std::ptrdiff_t(grid.plane_size())});
}

}  // namespace poisson_gravity::detail
