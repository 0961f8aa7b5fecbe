// A rank's own part of a field, with copies of the other ranks' boxes that it reads.
#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <vector>

#include "problems/share.hpp"

namespace poisson_gravity::app {

// A computation runs twice. The first run shows which boxes it reads, and fetch() brings them.
template <class T>
class GhostedField {
public:
    // `own` outlives this.
    GhostedField(const Share& share, std::span<const T> own, const FieldLayout& layout)
        : share_(share), layout_(layout), starts_(share.boxes().size()), wanted_(starts_.size()) {
        for (const MeshBox& box : share.boxes())
            if (share.owns(box) && !own.empty()) starts_[box.number] = &own[layout.start(box)];
    }

    // It gives 0 for another rank's box that has yet to be fetched. Threads may call it at once.
    double at(const MeshBox& box, std::size_t index) const {
        if (const T* values = starts_[box.number]) return values[index];
        wanted_[box.number].store(true, std::memory_order_relaxed);
        return 0;
    }

    // Every rank calls it.
    void fetch() {
        const Communicator& ranks = share_.ranks();
        const std::span<const MeshBox> boxes = share_.boxes();
        Parcels<std::size_t> requests(ranks.size());
        for (const MeshBox& box : boxes)
            if (wanted_[box.number].exchange(false)) requests[box.owner].push_back(box.number);
        const Parcels<std::size_t> asked = ranks.exchange(requests);

        Parcels<T> answers(ranks.size());
        for (int other = 0; other < ranks.size(); ++other)
            for (const std::size_t number : asked[other])
                answers[other].insert(answers[other].end(), starts_[number],
                                      starts_[number] + layout_.size(boxes[number]));
        const Parcels<T>& copies = copies_.emplace_back(ranks.exchange(std::move(answers)));
        for (int other = 0; other < ranks.size(); ++other) {
            const T* next = copies[other].data();
            for (const std::size_t number : requests[other]) {
                starts_[number] = next;
                next += layout_.size(boxes[number]);
            }
        }
    }

private:
    const Share& share_;
    FieldLayout layout_;
    std::vector<const T*> starts_;  // by box
    mutable std::vector<std::atomic<bool>> wanted_;
    std::vector<Parcels<T>> copies_;
};

}  // namespace poisson_gravity::app
