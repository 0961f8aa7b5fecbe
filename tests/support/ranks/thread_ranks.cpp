#include "support/ranks/thread_ranks.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "detail/ranks/nccl_link.hpp"
#include "poisson_gravity/array.hpp"
#include "support/ranks/mailboxes.hpp"
#include "support/ranks/nccl_stand_in.hpp"

namespace poisson_gravity::test {
namespace {

using detail::Cuts;
using detail::Word;
using Bytes = std::vector<std::byte>;

// What the ranks of one connection share.
class Hub {
public:
    enum Collective { gathering, summing, finding_largest, transposing };
    struct Call {
        Collective kind;
        std::span<std::byte> bytes;
    };

    explicit Hub(int ranks) : letters(ranks), calls_(ranks) {}

    // The last rank to arrive calls work() with the calls of all.
    void meet(int rank, Call call, const std::function<void(std::span<const Call>)>& work) {
        ++traffic.collectives;
        std::unique_lock lock(mutex_);
        calls_[rank] = call;
        if (++arrived_ < calls_.size()) {
            const std::size_t meeting = meetings_;
            return wait_or_abort(ended_, lock, rank, [&] { return meetings_ != meeting; });
        }
        const auto differs = [&](const Call& other) {
            return other.kind != call.kind || other.bytes.size() != call.bytes.size();
        };
        if (std::ranges::any_of(calls_, differs)) {
            std::cerr << "the ranks are in different collectives\n";
            std::abort();
        }
        work(calls_);
        arrived_ = 0;
        ++meetings_;
        ended_.notify_all();
    }

    Mailboxes<Bytes> letters;
    const detail::NcclCalls::UniqueId nccl_id = stand_in_id();

private:
    std::mutex mutex_;
    std::condition_variable ended_;
    std::vector<Call> calls_;
    std::size_t arrived_ = 0;
    std::size_t meetings_ = 0;
};

std::span<Word> words_of(const Hub::Call& call) {
    return {reinterpret_cast<Word*>(call.bytes.data()), call.bytes.size() / sizeof(Word)};
}

template <class Byte>
std::span<Byte> part(Byte* bytes, Cuts cuts, int rank) {
    return {bytes + cuts[rank], bytes + cuts[rank + 1]};
}

class ThreadNetwork : public detail::Network {
public:
    ThreadNetwork(Hub& hub, int rank, int size, Carrier carrier)
        : hub_(hub), rank_(rank), size_(size), carrier_(carrier) {}

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    bool takes_device_memory() const override { return carrier_ == Carrier::device_memory; }

    const detail::NcclCalls* stand_in_for_nccl() const override {
        if (carrier_ == Carrier::nccl) return &nccl_stand_in(StandIn::on_gpu);
        return carrier_ == Carrier::delayed_nccl ? &nccl_stand_in(StandIn::on_gpu_with_delays)
                                                 : nullptr;
    }

    void gather(std::byte* all, Cuts cuts) override {
        traffic.bytes += cuts[rank_ + 1] - cuts[rank_];
        traffic.received += cuts.back();
        hub_.meet(rank_, {Hub::gathering, {all, cuts.back()}}, [&](auto calls) {
            for (int other = 0; other < size_; ++other)
                if (other != rank_)
                    std::ranges::copy(part(calls[other].bytes.data(), cuts, other),
                                      all + cuts[other]);
            hand_out(calls);
        });
    }

    void reduce(std::span<Word> words, detail::Reduction reduction) override {
        const bool is_sum = reduction == detail::Reduction::sum;
        traffic.bytes += words.size_bytes();
        hub_.meet(rank_,
                  {is_sum ? Hub::summing : Hub::finding_largest, std::as_writable_bytes(words)},
                  [&](auto calls) {
                      for (int other = 0; other < size_; ++other)
                          if (other != rank_)
                              std::ranges::transform(
                                  words, words_of(calls[other]), words.begin(),
                                  [&](Word a, Word b) { return is_sum ? a + b : std::max(a, b); });
                      hand_out(calls);
                  });
    }

    void transpose(std::span<Word> words) override {
        traffic.bytes += words.size_bytes();
        hub_.meet(rank_, {Hub::transposing, std::as_writable_bytes(words)}, [&](auto calls) {
            for (int a = 0; a < size_; ++a)
                for (int b = 0; b < a; ++b) std::swap(words_of(calls[a])[b], words_of(calls[b])[a]);
        });
    }

    // Nothing moves before finish(), so a pass that touches a message meanwhile spoils the result.
    void start(const std::byte* from, Cuts sent, std::byte* to, Cuts received) override {
        EXPECT_FALSE(finish_) << "two exchanges at once";
        finish_ = [=, this] { carry(from, sent, to, received); };
    }
    void finish() override { std::exchange(finish_, nullptr)(); }

    [[noreturn]] void end_job(const std::string& message) override {
        std::cerr << message << '\n';
        std::abort();
    }

private:
    virtual void carry(const std::byte* from, Cuts sent, std::byte* to, Cuts received) {
        ++traffic.exchanges;
        traffic.received += received.back();
        for (int other = 0; other < size_; ++other) {
            const std::span message = part(from, sent, other);
            if (other == rank_ || message.empty()) continue;
            Bytes letter(message.size());
            copy(message, letter.data());
            traffic.bytes += letter.size();
            hub_.letters.put(rank_, other, std::move(letter));
        }
        for (int other = 0; other < size_; ++other) {
            const std::span message = part(to, received, other);
            if (other == rank_ || message.empty()) continue;
            const Bytes letter = hub_.letters.take(other, rank_);
            ASSERT_EQ(letter.size(), message.size()) << "from rank " << other << " to " << rank_;
            copy(letter, message.data());
        }
    }

    void copy(std::span<const std::byte> from, std::byte* to) const {
        if (takes_device_memory()) return copy_with_device(to, from.data(), from.size(), 0);
        std::ranges::copy(from, to);
    }

    void hand_out(std::span<const Hub::Call> calls) const {
        for (int other = 0; other < size_; ++other)
            if (other != rank_) std::ranges::copy(calls[rank_].bytes, calls[other].bytes.begin());
    }

    Hub& hub_;
    int rank_;
    int size_;
    Carrier carrier_;
    std::function<void()> finish_;
};

// It makes the calls that a GPU would, wherever NCCL has one.
class NetworkOnNccl final : public ThreadNetwork {
public:
    NetworkOnNccl(Hub& hub, int rank, int size)
        : ThreadNetwork(hub, rank, size, Carrier::host_memory),
          link_(nccl_stand_in(StandIn::on_host), rank, size, std::chrono::minutes(5),
                std::make_unique<NoMark>()) {
        link_.connect(hub.nccl_id);
    }

    void gather(std::byte* all, Cuts cuts) override {
        bool is_even = true;
        for (int other = 0; other <= size(); ++other) is_even &= cuts[other] == other * cuts[1];
        is_even ? link_.gather({all, cuts.back()}, nullptr) : ThreadNetwork::gather(all, cuts);
    }
    void reduce(std::span<Word> words, detail::Reduction reduction) override {
        link_.reduce(words, reduction, nullptr);
    }

private:
    void carry(const std::byte* from, Cuts sent, std::byte* to, Cuts received) override {
        link_.exchange(from, sent, to, received, nullptr);
    }

    detail::NcclLink link_;
};

}  // namespace

void on_ranks(int ranks, const std::function<void(int, const Connect&)>& work, Carrier carrier) {
    std::mutex mutex;
    std::deque<Hub> hubs;
    std::vector<std::thread> threads;
    threads.reserve(ranks);
    for (int rank = 0; rank < ranks; ++rank)
        threads.emplace_back([&, rank] {
            std::size_t connections = 0;
            const Connect connect = [&]() -> std::unique_ptr<detail::Network> {
                const std::lock_guard lock(mutex);
                Hub& hub = connections < hubs.size() ? hubs[connections] : hubs.emplace_back(ranks);
                ++connections;
                if (carrier == Carrier::nccl_on_host)
                    return std::make_unique<NetworkOnNccl>(hub, rank, ranks);
                return std::make_unique<ThreadNetwork>(hub, rank, ranks, carrier);
            };
            EXPECT_NO_THROW(work(rank, connect)) << "on rank " << rank;
        });
    for (std::thread& thread : threads) thread.join();
    for (const Hub& hub : hubs)
        EXPECT_TRUE(hub.letters.are_empty()) << "a message was never received";
}

}  // namespace poisson_gravity::test
