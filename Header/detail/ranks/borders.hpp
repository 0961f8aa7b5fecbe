// What a method exchanges with the other ranks between its passes. On a plan that is not
// distributed, none of it does anything.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "detail/chunks.hpp"
#include "detail/ranks/partition.hpp"
#include "detail/ranks/post.hpp"

namespace poisson_gravity::detail {

// One field's share of an exchange.
template <class From, class To = From>
struct Parcel {
    const PartList& sent;
    const PartList& received;
    PartField<From> from;
    PartField<To> to;
    int components;  // 0 if it is left out

    std::size_t cell_bytes() const { return components * sizeof(From); }
};

// From the owners to those who borrow.
template <class From, class To>
Parcel<From, To> pull(const Pattern& pattern, PartField<From> own, PartField<To> borrowed,
                      int components = 1) {
    return {pattern.lent, pattern.borrowed, own, borrowed, components};
}

// The way back.
template <class From, class To>
Parcel<From, To> push(const Pattern& pattern, PartField<From> borrowed, PartField<To> own,
                      int components = 1) {
    return {pattern.borrowed, pattern.lent, borrowed, own, components};
}

// These two are for a plan's own fields, which have a slot for each borrowed patch.
template <class Value>
Parcel<Value> pull(const Pattern& pattern, Value* field, bool wanted = true) {
    return pull<Value, Value>(pattern, {field}, {field}, wanted ? 1 : 0);
}

template <class Value>
Parcel<Value> push(const Pattern& pattern, Value* field, bool wanted = true) {
    return push<Value, Value>(pattern, {field}, {field}, wanted ? 1 : 0);
}

class Borders {
public:
    Borders(Sharing sharing, int added_levels)
        : partition(added_levels),
          sharing_(std::move(sharing)),
          sent_(alone() ? 0 : ranks().size() + 1),
          received_(sent_) {
        reserve_for_collectives(2 * sizeof(Word));
    }

    bool alone() const { return sharing_.ranks == nullptr; }
    Ranks& ranks() const { return *sharing_.ranks; }
    const SharedLevel& operator[](int level) const { return partition[level]; }

    // The partition of the mesh that has these own patches from level `first` on.
    Partition divide(MemorySpace& space, int first, LevelCorners levels, GridSlabs slabs) const {
        std::vector<std::vector<Corner>> own;
        for (int level = 0; level < first; ++level) {
            const auto corners = partition.corners[level].begin();
            own.emplace_back(corners, corners + std::ptrdiff_t(partition.shares[level].own));
        }
        own.insert(own.end(), levels.begin(), levels.end());
        return sharing_.divide(space, own, slabs);
    }

    // One message to each neighbour. The passes of meanwhile() run while they travel.
    template <class Engine, class Work, class First, class Second>
    void overlap(Engine& engine, const Work& meanwhile, const First& first, const Second& second) {
        if (alone() || first.components + second.components == 0) return meanwhile();
        Post& post = *engine.post();
        const auto cut = [&](std::vector<std::size_t>& cuts, const PartList& a, const PartList& b) {
            for (std::size_t rank = 0; rank < cuts.size(); ++rank)
                cuts[rank] = bytes_before(a, first, rank) + bytes_before(b, second, rank);
        };
        cut(sent_, first.sent, second.sent);
        cut(received_, first.received, second.received);
        pack(engine, first, second, 0);
        pack(engine, second, first, 1);
        post.send(post.outbox(), sent_, post.inbox(), received_);
        meanwhile();
        post.receive();
        unpack(engine, first, second, 0);
        unpack(engine, second, first, 1);
    }

    template <class Engine, class Work, class Only>
    void overlap(Engine& engine, const Work& meanwhile, const Only& parcel) {
        Only nothing = parcel;
        nothing.components = 0;
        overlap(engine, meanwhile, parcel, nothing);
    }

    template <class Engine, class... Parcels>
    void exchange(Engine& engine, const Parcels&... parcels) {
        const auto nothing = [] {};
        overlap(engine, nothing, parcels...);
    }

    // The two below pass through the host, and take at most this many bytes.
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
    static std::size_t bytes_before(const PartList& list, const Of& parcel, std::size_t rank) {
        return parcel.components == 0 ? 0 : list.cells_before[rank] * parcel.cell_bytes();
    }

    // `position` is 1 if the other parcel comes first in each message.
    template <class Value, class Other>
    static Mail<Value> mail(const PartList& list, int components, std::byte* messages,
                            const PartList& others, const Other& other, int position) {
        const PartList& counted = other.components > 0 ? others : list;
        return {list.parts.data(), components, messages,
                counted.cells_before_for_passes.data() + position, other.cell_bytes()};
    }

    template <class Engine, class From, class To, class Other>
    static void pack(Engine& engine, const Parcel<From, To>& parcel, const Other& other,
                     int position) {
        using Value = std::remove_const_t<From>;
        if (parcel.components == 0) return;
        const PartField<From>& from = parcel.from;
        engine.run(
            PackParts<Value, Engine::lanes>{
                {from.values, from.first_slot, from.strides, from.tiling},
                mail<Value>(parcel.sent, parcel.components, engine.post()->outbox(), other.sent,
                            other, position)},
            parcel.sent.parts.size());
    }

    template <class Engine, class From, class To, class Other>
    static void unpack(Engine& engine, const Parcel<From, To>& parcel, const Other& other,
                       int position) {
        using Value = std::remove_const_t<From>;
        if (parcel.components == 0) return;
        engine.run(
            UnpackParts<Value, To, Engine::lanes>{
                mail<Value>(parcel.received, parcel.components, engine.post()->inbox(),
                            other.received, other, position),
                parcel.to},
            parcel.received.parts.size());
    }

    Sharing sharing_;
    std::vector<std::size_t> sent_;  // these two cut the current exchange
    std::vector<std::size_t> received_;
    std::vector<Word> on_host_;
};

// A rank's slab of a convolution's grid.
template <class Fft>
auto slab_of(const Fft& fft) {
    const FftGrid& grid = fft.grid();
    using Value = std::remove_pointer_t<decltype(fft.values())>;
    return PartField<Value>{
        fft.values(), 0, {1, std::ptrdiff_t(grid.row_size()), std::ptrdiff_t(grid.plane_size())}};
}

}  // namespace poisson_gravity::detail
