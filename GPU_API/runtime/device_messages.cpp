#include "GPU_API/runtime/device_messages.hpp"

#include "GPU_API/runtime/nccl.hpp"
#include "poisson_gravity/array.hpp"

namespace poisson_gravity::gpu {
namespace {

using detail::Cuts;
using detail::Word;

class DeviceMessages : public detail::MessageBuffers {
protected:
    DeviceMessages(detail::MemorySpace& space, detail::Ranks& ranks, const cudaStream_t& stream)
        : MessageBuffers(space, ranks), stream_(stream) {}

    // The gaps between messages travel too.
    void prepare_for(const detail::Buffer<std::byte>& next_outbox) override {
        clear_and_wait(next_outbox.data(), next_outbox.size(), stream_);
    }

    const cudaStream_t& stream_;
};

class NcclMessages final : public DeviceMessages {
public:
    NcclMessages(detail::MemorySpace& space, detail::Ranks& ranks, const cudaStream_t& stream,
                 detail::NcclLink& link)
        : DeviceMessages(space, ranks, stream), link_(link) {}

    void receive() override {}

private:
    void start(const std::byte* from, Cuts sent, std::byte* to, Cuts received) override {
        link_.exchange(from, sent, to, received, stream_);
    }
    void reduce_in_place(std::span<Word> words, detail::Reduction reduction) override {
        link_.reduce(words, reduction, stream_);
    }
    void gather_in_place(std::span<std::byte> all) override { link_.gather(all, stream_); }

    detail::NcclLink& link_;
};

// The host waits for the GPU at each call. Collectives pass through pinned memory, and so do
// messages if the network takes no device memory.
class NetworkMessages final : public DeviceMessages {
public:
    NetworkMessages(detail::MemorySpace& space, detail::Ranks& ranks, const cudaStream_t& stream,
                    int device)
        : DeviceMessages(space, ranks, stream),
          device_(device),
          is_staged_(!ranks.network().takes_device_memory()) {}

    void reserve_for_collectives(std::size_t bytes) override {
        if (bytes > collected_.size()) collected_ = pinned(bytes);
    }

    // The host waits only here, so the passes that were enqueued meanwhile run beside the exchange.
    void receive() override {
        const int self = ranks().rank();
        const auto with_others = [self](Cuts cuts) {
            return cuts.back() > cuts[self + 1] - cuts[self];
        };
        if (!with_others(sent_) && !with_others(received_)) return;
        synchronize(stream_);
        ranks().network().start(is_staged_ ? leaving_.data() : from_, sent_,
                                is_staged_ ? arriving_.data() : to_, received_);
        ranks().network().finish();
        if (is_staged_) copy_others(to_, arriving_.data(), received_);
    }

private:
    Array<std::byte> pinned(std::size_t bytes) const {
        return Array<std::byte>(bytes, Placement::pinned, device_);
    }

    void prepare_for(const detail::Buffer<std::byte>& next_outbox) override {
        DeviceMessages::prepare_for(next_outbox);
        if (!is_staged_) return;
        Array<std::byte> leaving = pinned(next_outbox.size());
        arriving_ = pinned(next_outbox.size());
        leaving_ = std::move(leaving);
    }

    void start(const std::byte* from, Cuts sent, std::byte* to, Cuts received) override {
        from_ = from;
        sent_ = sent;
        to_ = to;
        received_ = received;
        if (is_staged_) copy_others(leaving_.data(), from, sent);
        const int self = ranks().rank();
        copy_async(to + received[self], from + sent[self], sent[self + 1] - sent[self], stream_);
    }

    void reduce_in_place(std::span<Word> words, detail::Reduction reduction) override {
        on_host(std::as_writable_bytes(words), [&](std::span<std::byte> copy) {
            MessageBuffers::reduce_in_place({reinterpret_cast<Word*>(copy.data()), words.size()},
                                            reduction);
        });
    }

    void gather_in_place(std::span<std::byte> all) override {
        on_host(all, [&](std::span<std::byte> copy) { MessageBuffers::gather_in_place(copy); });
    }

    void on_host(std::span<std::byte> bytes, const auto& work) {
        copy_async(collected_.data(), bytes.data(), bytes.size(), stream_);
        synchronize(stream_);
        work(collected_.span().first(bytes.size()));
        copy_async(bytes.data(), collected_.data(), bytes.size(), stream_);
    }

    // All but this rank's own message.
    void copy_others(std::byte* to, const std::byte* from, Cuts cuts) const {
        const std::size_t after = cuts[ranks().rank() + 1];
        copy_async(to, from, cuts[ranks().rank()], stream_);
        copy_async(to + after, from + after, cuts.back() - after, stream_);
    }

    int device_;
    bool is_staged_;
    Array<std::byte> leaving_;
    Array<std::byte> arriving_;
    Array<std::byte> collected_;
    const std::byte* from_ = nullptr;  // from here on, of the current exchange
    std::byte* to_ = nullptr;
    Cuts sent_;
    Cuts received_;
};

}  // namespace

std::unique_ptr<detail::MessageBuffers> device_messages(detail::MemorySpace& space,
                                                        detail::Ranks& ranks, int device,
                                                        const cudaStream_t& stream) {
    if (detail::NcclLink* link = nccl_of(ranks, device))
        return std::make_unique<NcclMessages>(space, ranks, stream, *link);
    return std::make_unique<NetworkMessages>(space, ranks, stream, device);
}

}  // namespace poisson_gravity::gpu
