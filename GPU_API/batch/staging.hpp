// Takes a batch's pageable arrays through pinned memory. CUDA would do that too, but with one
// thread and one copy at a time.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "GPU_API/runtime/stream.hpp"
#include "detail/batch_solver.hpp"
#include "poisson_gravity/array.hpp"

namespace poisson_gravity::gpu {

// Chunks take its slots in turn. The host's threads fill those that are free and empty those whose
// results have come, while their leader sends off the full ones.
template <class Real>
class Staging {
public:
    using ChunkAt = std::function<Batch<Real>(std::size_t turn)>;
    // Enqueues all work on a chunk, and returns the stream in which it ends.
    using Send = std::function<cudaStream_t(std::size_t turn, const Batch<Real>&)>;

    Staging(const BatchConfig& config, std::size_t chunk_patches, detail::CopyOnHost copy);

    // What a slot holds if all arrays are pageable.
    std::size_t fewest_patches() const { return fewest_patches_; }
    // Finds the pageable arrays. Returns how many patches of them a slot holds, or 0 if there is
    // none.
    std::size_t prepare_for(Batch<Real> batch);
    // Returns when the results are in the pageable arrays.
    void run(std::size_t turns, const ChunkAt& chunk_at, const Send& send);

private:
    static constexpr std::size_t arrays = 6;

    struct Slot {
        std::byte* memory;
        Batch<Real> chunk{};  // as it travels
        std::vector<detail::HostCopy> results{};
        detail::CopyQueue::Mark copied = 0;  // when it is full, and later when it is empty
        Event done{};
    };

    Slot& slot_of(std::size_t turn) { return slots_[turn % slots_.size()]; }
    void lead(detail::CopyQueue& queue, std::size_t turns, const ChunkAt& chunk_at,
              const Send& send);
    void fill(detail::CopyQueue& queue, Slot& slot, const Batch<Real>& chunk) const;
    static void empty(detail::CopyQueue& queue, Slot& slot);

    PatchGeometry geometry_;
    int device_;
    detail::CopyOnHost copy_;
    std::size_t fewest_patches_;
    std::size_t slot_bytes_;
    Array<std::byte> memory_;
    std::vector<Slot> slots_;
    std::array<bool, arrays> pageable_{};
    std::size_t pageable_bytes_ = 0;
};

}  // namespace poisson_gravity::gpu
