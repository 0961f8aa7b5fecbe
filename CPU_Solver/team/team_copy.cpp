#include "CPU_Solver/team/team_copy.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <exception>
#include <thread>

#include "CPU_Solver/team/team.hpp"
#include "detail/chunks.hpp"
#include "detail/host_memory.hpp"

namespace poisson_gravity::cpu {
namespace {

// With 16 threads, pieces of 8 KB cost up to 5%, and those of 64 KB 8%.
constexpr std::size_t piece_bytes = 16 << 10;
constexpr std::size_t least_shared_bytes = 256 << 10;  // one thread copies less while a team wakes
constexpr std::chrono::microseconds time_until_sleep{500};

// A GPU is slow to read what lies modified in a core's own caches. In a long run, later copies push
// it into the shared one before the GPU comes for it, which is 10% faster than going past them all.
constexpr std::size_t long_run_bytes = 128 << 20;

using CopyBytes = void (*)(std::byte* to, const std::byte* from, std::size_t bytes);

void copy_through_caches(std::byte* to, const std::byte* from, std::size_t bytes) {
    std::memcpy(to, from, bytes);
}

void copy_past_caches(std::byte* to, const std::byte* from, std::size_t bytes) {
    std::size_t done = 0;
#ifdef __SSE2__
    constexpr std::size_t step = sizeof(__m128i);
    done = std::min<std::size_t>(bytes, -std::uintptr_t(to) % step);
    std::memcpy(to, from, done);
#pragma GCC unroll 4
    for (; done + step <= bytes; done += step)
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
    _mm_sfence();
#endif
    std::memcpy(to + done, from + done, bytes - done);
}

// A copy in pieces, which any thread may take. It can start again once it is done.
class SharedCopy {
public:
    void start(const detail::HostCopy& copy) {
        copy_ = copy;
        pieces_ = std::ptrdiff_t(detail::divide_up(copy.bytes, piece_bytes));
        unfinished_ = pieces_;
        untaken_ = pieces_;
    }

    // Returns whether there was any left.
    bool copy_pieces(std::ptrdiff_t most, CopyBytes copy_bytes) {
        if (untaken_ <= 0) return false;
        std::ptrdiff_t copied = 0;
        for (std::ptrdiff_t left = 0; copied < most && (left = untaken_--) > 0; ++copied) {
            const std::size_t first = (pieces_ - left) * piece_bytes;
            copy_bytes(static_cast<std::byte*>(copy_.to) + first,
                       static_cast<const std::byte*>(copy_.from) + first,
                       std::min(piece_bytes, copy_.bytes - first));
        }
        if (copied > 0) unfinished_ -= copied;
        return copied > 0;
    }

    bool is_done() const { return unfinished_ == 0; }

private:
    detail::HostCopy copy_{};  // these two are read only by a thread that has taken a piece
    std::ptrdiff_t pieces_ = 0;
    std::atomic<std::ptrdiff_t> unfinished_ = 0;
    // All threads write it for each piece, so it has a cache line to itself.
    alignas(static_cast<std::size_t>(detail::cache_line)) std::atomic<std::ptrdiff_t> untaken_ = 0;
};

// No thread waits for another at a barrier, so one that is late or slow holds up only its piece.
class TeamQueue final : public detail::CopyQueue {
public:
    explicit TeamQueue(std::size_t bytes)
        : copy_bytes_(bytes < long_run_bytes ? copy_past_caches : copy_through_caches) {}

    void post(const detail::HostCopy& copy) override {
        if (posted_ >= copies_.size()) finish(posted_ - copies_.size() + 1);
        at(posted_).start(copy);
        ++posted_;
        announce();
    }

    Mark mark() const override { return posted_; }

    bool is_done(Mark mark) override {
        while (oldest_ < mark && at(oldest_).is_done()) ++oldest_;
        return oldest_ >= mark;
    }

    void help() override {
        if (!copy_oldest(1)) std::this_thread::yield();
    }

    void close() {
        finish(mark());
        is_open_ = false;
        announce();
    }

    // For all threads but the leader. Returns once the queue is closed.
    void serve() {
        for (int heard = news_; is_open_; heard = news_)
            if (!copy_oldest(PTRDIFF_MAX)) await_news(heard);
    }

private:
    SharedCopy& at(Mark number) { return copies_[number % copies_.size()]; }

    bool copy_oldest(std::ptrdiff_t most_pieces) {
        for (Mark number = oldest_; number < posted_; ++number)
            if (at(number).copy_pieces(most_pieces, copy_bytes_)) return true;
        return false;
    }

    void finish(Mark mark) {
        while (!is_done(mark)) help();
    }

    void announce() {
        ++news_;
        news_.notify_all();
    }

    // Waking a thread takes as long as a small chunk does.
    void await_news(int heard) const {
        using Clock = std::chrono::steady_clock;
        const auto bedtime = Clock::now() + time_until_sleep;
        while (news_ == heard && Clock::now() < bedtime) std::this_thread::yield();
        news_.wait(heard);
    }

    std::array<SharedCopy, 64> copies_;
    CopyBytes copy_bytes_;
    std::atomic<Mark> oldest_ = 0;  // that may not be done
    std::atomic<Mark> posted_ = 0;
    std::atomic<int> news_ = 0;  // changes with each post, and when the queue closes
    std::atomic<bool> is_open_ = true;
};

using Lead = std::function<void(detail::CopyQueue&)>;

void copy_in_team(int threads, std::size_t bytes, const Lead& lead) {
    TeamQueue queue(bytes);
    std::exception_ptr failure;
    const auto lead_and_close = [&] {
        try {
            lead(queue);
        } catch (...) {
            failure = std::current_exception();
        }
        queue.close();
    };
    if (threads == 1) {
        lead_and_close();  // OpenMP would allocate a team of one
    } else {
#pragma omp parallel num_threads(threads)
        omp_get_thread_num() == 0 ? lead_and_close() : queue.serve();
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace

detail::CopyOnHost team_copy(const Execution& execution) {
    // A team that starts allocates, and a solve may not.
    if (execution.memory == Memory::host) with_team(thread_count(execution), [] {});
    return [most_threads = thread_count(execution)](std::size_t bytes, const Lead& lead) {
        const int threads = bytes >= least_shared_bytes ? most_threads : 1;
        with_team(threads, [&] { copy_in_team(threads, bytes, lead); });
    };
}

}  // namespace poisson_gravity::cpu
