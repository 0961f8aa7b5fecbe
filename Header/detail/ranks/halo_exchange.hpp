// What a method exchanges with the other ranks between its passes. On a plan that is not
// distributed, none of it does anything.
#pragma once

#include <algorithm>
#include <vector>

#include "detail/ranks/message_buffers.hpp"
#include "detail/ranks/partition.hpp"

namespace poisson_gravity::detail {

// One field's share of an exchange. It is left out if the field or the plan is absent.
template <class Value>
struct Transfer {
    const CopyList& sent;
    const CopyList& received;
    BlockField<Value> from;
    BlockField<Value> to;

    bool is_used() const { return from && !sent.cells_before.empty(); }
    std::size_t cell_bytes() const { return from.components * sizeof(Value); }

    std::size_t bytes_before(const CopyList& list, std::size_t rank) const {
        return is_used() ? list.cells_before[rank] * cell_bytes() : 0;
    }

    HaloPart part(const CopyList& list, const BlockField<Value>& field) const {
        if (!is_used()) return {};
        if constexpr (std::is_same_v<Value, float>)
            return {list.table, cell_bytes(), field, {}};
        else
            return {list.table, cell_bytes(), {}, field};
    }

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

class HaloExchange {
public:
    HaloExchange(Sharing sharing, int added_levels)
        : partition(added_levels),
          sharing_(std::move(sharing)),
          sent_(alone() ? 0 : ranks().size() + 1),
          received_(sent_) {}

    bool alone() const { return sharing_.ranks == nullptr; }
    Ranks& ranks() const { return *sharing_.ranks; }
    const Sharing& sharing() const { return sharing_; }
    const SharedLevel& operator[](int level) const { return partition[level]; }

    // Whether this rank has all of a level's blocks, in array order if it lies below the root.
    bool has_whole(int level) const { return alone() || level <= sharing_.gathered; }

    // The transfers travel in one message to each neighbour.
    template <class Engine, class... Values>
    void exchange(Engine& engine, const Transfer<Values>&... transfers) {
        if (!(transfers.is_used() || ...)) return;
        send(engine, transfers...);
        receive(engine, transfers...);
    }

    // The passes of work() run meanwhile. They neither change the cells that leave, nor touch those
    // that arrive, and make no exchange of their own.
    template <class Engine, class Work, class... Values>
    void exchange_during(Engine& engine, const Work& work, const Transfer<Values>&... transfers) {
        if (!(transfers.is_used() || ...)) return work();
        engine.branch_off([&] { send(engine, transfers...); });
        work();
        engine.rejoin([&] { receive(engine, transfers...); });
    }

    // reduce() and gather() take at most this many bytes.
    void reserve_for_collectives(std::size_t bytes) {
        collective_bytes_ = std::max(collective_bytes_, bytes);
    }
    std::size_t collective_bytes() const { return collective_bytes_; }

    // Of their bits, eight bytes at a time. That orders doubles without a sign, and its sum keeps
    // any value that only one rank has.
    template <class Engine, class Value>
    void reduce(Engine& engine, Value* values, std::size_t count, Reduction reduction) {
        if (alone()) return;
        engine.messages()->reduce(
            {reinterpret_cast<Word*>(values), count * sizeof(Value) / sizeof(Word)}, reduction);
    }

    // Leaves each rank's `own` in `all`, which it may be part of.
    template <class Engine, class Value>
    void gather(Engine& engine, const Value* own, Value* all, std::size_t count = 1) {
        if (Value* place = all + ranks().rank() * count; place != own)
            engine.write(place, own, count);
        engine.messages()->gather(std::as_writable_bytes(std::span(all, ranks().size() * count)));
    }

    template <class Work>
    void count_as_cycle(const Work& work) const {
        alone() ? work() : ranks().count(&Communication::cycle, work);
    }

    Partition partition;

private:
    template <class Engine, class... Values>
    void send(Engine& engine, const Transfer<Values>&... transfers) {
        for (std::size_t rank = 0; rank < sent_.size(); ++rank) {
            sent_[rank] = (transfers.bytes_before(transfers.sent, rank) + ...);
            received_[rank] = (transfers.bytes_before(transfers.received, rank) + ...);
        }
        MessageBuffers& messages = *engine.messages();
        const CopyHalos<Engine::lanes, true> pack{
            {transfers.part(transfers.sent, transfers.from)...}, messages.outbox()};
        engine.run(pack, pack.items());
        messages.send(messages.outbox(), sent_, messages.inbox(), received_);
    }

    template <class Engine, class... Values>
    void receive(Engine& engine, const Transfer<Values>&... transfers) {
        engine.messages()->receive();
        const CopyHalos<Engine::lanes, false> unpack{
            {transfers.part(transfers.received, transfers.to)...}, engine.messages()->inbox()};
        engine.run(unpack, unpack.items());
    }

    Sharing sharing_;
    std::vector<std::size_t> sent_;  // the cuts of the current exchange
    std::vector<std::size_t> received_;
    std::size_t collective_bytes_ = 2 * sizeof(Word);
};

// A rank's slab of a convolution's grid.
template <class Fft>
auto slab_of(const Fft& fft) {
    const FftGrid& grid = fft.grid();
    return blocks_in(fft.values(),
                     {1, std::ptrdiff_t(grid.row_size()), std::ptrdiff_t(grid.plane_size())});
}

}  // namespace poisson_gravity::detail
