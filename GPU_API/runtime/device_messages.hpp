#pragma once

#include "GPU_API/runtime/stream.hpp"
#include "detail/ranks/message_buffers.hpp"
#include "poisson_gravity/array.hpp"

namespace poisson_gravity::gpu {

// Carries messages between GPUs, while the passes in `stream` go on. If the network takes no device
// memory, they pass through pinned memory. Its calls need the device to be current.
class DeviceMessages final : public detail::MessageBuffers {
public:
    DeviceMessages(detail::MemorySpace& space, detail::Ranks& ranks, int device,
                   cudaStream_t stream)
        : MessageBuffers(space, ranks), device_(device), passes_(stream) {}

    void send(const std::byte* from, detail::Cuts sent, std::byte* to,
              detail::Cuts received) override;
    void receive() override;

private:
    void prepare_for(const detail::Buffer<std::byte>& next_outbox) override;
    // All but this rank's own message.
    void copy_others(std::byte* to, const std::byte* from, detail::Cuts cuts) const;

    int device_;
    cudaStream_t passes_;
    const std::byte* from_ = nullptr;  // from here on, of the current exchange
    std::byte* to_ = nullptr;
    detail::Cuts sent_;
    detail::Cuts received_;
    Array<std::byte> leaving_;  // pinned
    Array<std::byte> arriving_;
    Event packed_;
    Event arrived_;
    Stream copies_;
};

}  // namespace poisson_gravity::gpu
