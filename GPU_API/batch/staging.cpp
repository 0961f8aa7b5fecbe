#include "GPU_API/batch/staging.hpp"

#include <algorithm>

#include "GPU_API/batch/chunk_buffers.hpp"
#include "detail/chunks.hpp"
#include "detail/host_memory.hpp"

namespace poisson_gravity::gpu {
namespace {

// With 16 threads, slots of half the size cost 5 to 15%, and more slots gain nothing.
constexpr std::size_t slot_count = 4;
constexpr std::size_t most_slot_bytes = 12 << 20;

constexpr auto alignment = std::size_t(detail::cache_line);

std::size_t aligned(std::size_t bytes) { return detail::divide_up(bytes, alignment) * alignment; }

bool is_pageable(const void* address) {
    cudaPointerAttributes memory{};
    check(cudaPointerGetAttributes(&memory, address), "tell where an array is");
    return memory.type == cudaMemoryTypeUnregistered;
}

enum class Use { read, written, updated };

// Calls visit(number, array, bytes of a patch, use) for those that the batch has.
template <class Real, class Visit>
void for_each_array(Batch<Real>& batch, PatchGeometry geometry, const Visit& visit) {
    int number = 0;
    const auto next = [&](auto*& array, std::size_t values, Use use) {
        if (array != nullptr) visit(number, array, values * sizeof(*array), use);
        ++number;
    };
    next(batch.density, geometry.density_size(), Use::read);
    next(batch.coarse_potential, geometry.coarse_size(), Use::read);
    next(batch.potential, geometry.output_size(), batch.density ? Use::written : Use::read);
    next(batch.fluid, geometry.fluid_size(), Use::updated);
    next(batch.iterations, 1, Use::written);
    next(batch.status, 1, Use::written);
}

}  // namespace

template <class Real>
Staging<Real>::Staging(const BatchConfig& config, std::size_t chunk_patches,
                       detail::CopyOnHost copy)
    : geometry_(config.geometry), device_(config.execution.device), copy_(std::move(copy)) {
    const std::size_t patch_bytes = ChunkBuffers<Real>::bytes_per_patch(config);
    fewest_patches_ = std::clamp<std::size_t>(most_slot_bytes / patch_bytes, 1, chunk_patches);
    slot_bytes_ = fewest_patches_ * patch_bytes;
    const std::size_t spacing = aligned(slot_bytes_) + arrays * alignment;
    memory_ = Array<std::byte>(slot_count * spacing, Placement::pinned, device_);
    for (std::size_t slot = 0; slot < slot_count; ++slot) {
        slots_.push_back({memory_.data() + slot * spacing});
        slots_.back().results.reserve(arrays);
    }
}

template <class Real>
std::size_t Staging<Real>::prepare_for(Batch<Real> batch) {
    std::size_t patch_bytes = 0;
    for_each_array(batch, geometry_, [&](int number, const void* array, std::size_t bytes, Use) {
        pageable_[number] = is_pageable(array);
        if (pageable_[number]) patch_bytes += bytes;
    });
    pageable_bytes_ = batch.patches * patch_bytes;
    return patch_bytes == 0 ? 0 : slot_bytes_ / patch_bytes;
}

template <class Real>
void Staging<Real>::run(std::size_t turns, const ChunkAt& chunk_at, const Send& send) {
    // A run that failed may have left chunks on their way.
    for (const Slot& slot : slots_) slot.done.synchronize();
    const auto lead_team = [&](detail::CopyQueue& queue) { lead(queue, turns, chunk_at, send); };
    copy_(pageable_bytes_, std::cref(lead_team));
}

template <class Real>
void Staging<Real>::lead(detail::CopyQueue& queue, std::size_t turns, const ChunkAt& chunk_at,
                         const Send& send) {
    const DeviceScope scope(device_);  // after a fork, the leader is a new thread
    std::size_t to_fill = 0;
    std::size_t to_send = 0;
    std::size_t to_empty = 0;
    const auto is_copied = [&](std::size_t turn) { return queue.is_done(slot_of(turn).copied); };
    for (Slot& slot : slots_) slot.copied = 0;
    while (to_empty < turns) {
        if (to_fill < std::min(turns, to_empty + slots_.size()) && is_copied(to_fill)) {
            fill(queue, slot_of(to_fill), chunk_at(to_fill));
            ++to_fill;
        } else if (to_send < to_fill && is_copied(to_send)) {
            const Slot& slot = slot_of(to_send);
            slot.done.record(send(to_send++, slot.chunk));
        } else if (to_empty < to_send && slot_of(to_empty).done.has_passed()) {
            empty(queue, slot_of(to_empty++));
        } else {
            queue.help();
        }
    }
}

template <class Real>
void Staging<Real>::fill(detail::CopyQueue& queue, Slot& slot, const Batch<Real>& chunk) const {
    slot.chunk = chunk;
    slot.results.clear();
    std::byte* room = slot.memory;
    const auto place = [&]<class T>(int number, T*& array, std::size_t patch_bytes, Use use) {
        if (!pageable_[number]) return;
        const std::size_t bytes = chunk.patches * patch_bytes;
        if (use != Use::written) queue.post({room, array, bytes});
        if constexpr (!std::is_const_v<T>)
            if (use != Use::read) slot.results.push_back({array, room, bytes});
        array = reinterpret_cast<T*>(room);
        room += aligned(bytes);
    };
    for_each_array(slot.chunk, geometry_, place);
    slot.copied = queue.mark();
}

template <class Real>
void Staging<Real>::empty(detail::CopyQueue& queue, Slot& slot) {
    for (const detail::HostCopy& result : slot.results) queue.post(result);
    slot.copied = queue.mark();
}

template class Staging<float>;
template class Staging<double>;

}  // namespace poisson_gravity::gpu
