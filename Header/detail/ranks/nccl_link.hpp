// A communicator of NCCL among the ranks of a plan. Its operations are enqueued in a stream, and
// the host waits for none of them.
#pragma once

#include <atomic>
#include <chrono>
#include <utility>

#include "detail/ranks/nccl_calls.hpp"
#include "detail/ranks/network.hpp"
#include "detail/ranks/watchdog.hpp"
#include "detail/require.hpp"

namespace poisson_gravity::detail {

// Marks the end of the latest operation. Another thread asks whether that has passed.
class StreamMark {
public:
    virtual ~StreamMark() = default;
    virtual void set(NcclCalls::Stream stream) = 0;
    virtual bool has_passed() const noexcept = 0;
};

class NcclLink {
public:
    using Seconds = std::chrono::duration<double>;

    // It ends the process if NCCL reports an error of its own accord, or if nothing that is under
    // way has finished within `patience`.
    NcclLink(const NcclCalls& calls, int rank, int ranks, Seconds patience,
             std::unique_ptr<StreamMark> mark)
        : calls_(calls),
          rank_(rank),
          ranks_(ranks),
          patience_(patience),
          mark_(std::move(mark)),
          watchdog_([this] { return find_failure(); }) {}
    NcclLink(const NcclLink&) = delete;
    NcclLink& operator=(const NcclLink&) = delete;

    ~NcclLink() {
        NcclCalls::Communicator ending = nullptr;
        watchdog_.between_checks([&] { std::swap(ending, communicator_); });
        const Call call(*this);
        if (ending != nullptr) calls_.destroy(ending);
    }

    // With all ranks.
    void connect(const NcclCalls::UniqueId& id) {
        const Call call(*this);
        NcclCalls::Communicator made = nullptr;
        check(calls_.init_rank(&made, ranks_, id, rank_), "connect the ranks");
        watchdog_.between_checks([&] { communicator_ = made; });
    }

    // As Network::start(), but with the rank's message to itself.
    void exchange(const std::byte* from, Cuts sent, std::byte* to, Cuts received,
                  NcclCalls::Stream stream) {
        if (sent.back() == 0 && received.back() == 0) return;
        constexpr const char* what = "exchange messages";
        const Call call(*this);
        check(calls_.group_start(), what);
        for (int peer = 0; peer < ranks_; ++peer) {
            if (const std::size_t bytes = sent[peer + 1] - sent[peer]; bytes > 0)
                check(calls_.send(from + sent[peer], bytes, NcclCalls::uint8, peer, communicator_,
                                  stream),
                      what);
            if (const std::size_t bytes = received[peer + 1] - received[peer]; bytes > 0)
                check(calls_.receive(to + received[peer], bytes, NcclCalls::uint8, peer,
                                     communicator_, stream),
                      what);
        }
        check(calls_.group_end(), what);
        mark_->set(stream);
    }

    // These two work in place.
    void reduce(std::span<Word> words, Reduction reduction, NcclCalls::Stream stream) {
        const Call call(*this);
        check(calls_.all_reduce(words.data(), words.data(), words.size(), NcclCalls::uint64,
                                reduction == Reduction::sum ? NcclCalls::sum : NcclCalls::max,
                                communicator_, stream),
              "reduce values");
        mark_->set(stream);
    }

    void gather(std::span<std::byte> all, NcclCalls::Stream stream) {
        const std::size_t each = all.size() / ranks_;
        const Call call(*this);
        check(calls_.all_gather(all.data() + rank_ * each, all.data(), each, NcclCalls::uint8,
                                communicator_, stream),
              "gather values");
        mark_->set(stream);
    }

private:
    using Clock = std::chrono::steady_clock;

    // The count is odd during one. NCCL connects two ranks at their first message, and waits then.
    struct Call {
        explicit Call(NcclLink& link) : count(link.steps_) { ++count; }
        Call(const Call&) = delete;
        Call& operator=(const Call&) = delete;
        ~Call() { ++count; }

        std::atomic<Word>& count;
    };

    void check(NcclCalls::Result result, const char* what) const {
        if (result != NcclCalls::success)
            fail(ErrorKind::runtime_failure, "NCCL failed to ", what, ": ",
                 calls_.get_error_string(result));
    }

    std::optional<std::string> find_failure() {
        NcclCalls::Result error = NcclCalls::success;
        if (communicator_ != nullptr) calls_.get_async_error(communicator_, &error);
        if (error != NcclCalls::success)
            return text_of("rank ", rank_, ": NCCL failed: ", calls_.get_error_string(error));
        const Word steps = steps_;
        const bool is_idle = steps % 2 == 0 && mark_->has_passed();
        if (std::exchange(steps_seen_, steps) != steps || is_idle) moved_ = Clock::now();
        if (Clock::now() - moved_ <= patience_) return std::nullopt;
        return text_of("rank ", rank_, ": NCCL has waited ", patience_.count(),
                       " seconds for another rank, which may be lost; POISSON_GRAVITY_TIMEOUT sets "
                       "that limit");
    }

    const NcclCalls& calls_;
    int rank_;
    int ranks_;
    Seconds patience_;
    std::unique_ptr<StreamMark> mark_;
    NcclCalls::Communicator communicator_ = nullptr;
    std::atomic<Word> steps_ = 0;
    Word steps_seen_ = 0;  // these two are the watchdog's
    Clock::time_point moved_ = Clock::now();
    Watchdog watchdog_;
};

}  // namespace poisson_gravity::detail
