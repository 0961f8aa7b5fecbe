#include "GPU_API/runtime/device_messages.hpp"

namespace poisson_gravity::gpu {

void DeviceMessages::prepare_for(const detail::Buffer<std::byte>& next_outbox) {
    // The gaps between messages travel too.
    clear_and_wait(next_outbox.data(), next_outbox.size(), passes_);
    if (ranks().take_device_memory()) return;
    Array<std::byte> leaving(next_outbox.size(), Placement::pinned, device_);
    arriving_ = Array<std::byte>(next_outbox.size(), Placement::pinned, device_);
    leaving_ = std::move(leaving);
}

void DeviceMessages::send(const std::byte* from, detail::Cuts sent, std::byte* to,
                          detail::Cuts received) {
    require_reserved(sent, received);
    from_ = from;
    sent_ = sent;
    to_ = to;
    received_ = received;
    packed_.record(passes_);
    packed_.hold(copies_.get());
    if (!ranks().take_device_memory()) copy_others(leaving_.data(), from, sent);
    const int self = ranks().rank();
    copy_async(to + received[self], from + sent[self], sent[self + 1] - sent[self], passes_);
}

// The host waits only here, so the passes that were enqueued meanwhile run beside the exchange.
void DeviceMessages::receive() {
    const int self = ranks().rank();
    const auto with_others = [self](detail::Cuts cuts) {
        return cuts.back() > cuts[self + 1] - cuts[self];
    };
    if (!with_others(sent_) && !with_others(received_)) return;
    copies_.synchronize();
    if (ranks().take_device_memory()) {
        ranks().start(from_, sent_, to_, received_);
        return ranks().finish();
    }
    ranks().start(leaving_.data(), sent_, arriving_.data(), received_);
    ranks().finish();
    copy_others(to_, arriving_.data(), received_);
    arrived_.record(copies_.get());
    arrived_.hold(passes_);
}

void DeviceMessages::copy_others(std::byte* to, const std::byte* from, detail::Cuts cuts) const {
    const std::size_t after = cuts[ranks().rank() + 1];
    copy_async(to, from, cuts[ranks().rank()], copies_.get());
    copy_async(to + after, from + after, cuts.back() - after, copies_.get());
}

}  // namespace poisson_gravity::gpu
