#include "support/thread_ranks.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "poisson_gravity/array.hpp"

namespace poisson_gravity::test {
namespace {

using detail::Cuts;
using detail::Word;
using Letter = std::vector<std::byte>;

class Mailboxes {
public:
    using Route = std::array<int, 3>;  // the connection, the sender, the receiver

    void put(Route route, Letter letter) {
        const std::lock_guard lock(mutex_);
        letters_[route].push_back(std::move(letter));
        arrived_.notify_all();
    }

    Letter take(Route route) {
        std::unique_lock lock(mutex_);
        std::deque<Letter>& waiting = letters_[route];
        if (!arrived_.wait_for(lock, std::chrono::minutes(5), [&] { return !waiting.empty(); })) {
            std::cerr << "rank " << route[2] << " hangs, waiting for rank " << route[1] << '\n';
            std::abort();
        }
        Letter letter = std::move(waiting.front());
        waiting.pop_front();
        return letter;
    }

    bool are_empty() const {
        return std::ranges::all_of(letters_, [](const auto& box) { return box.second.empty(); });
    }

private:
    std::mutex mutex_;
    std::condition_variable arrived_;
    std::map<Route, std::deque<Letter>> letters_;
};

class ThreadNetwork final : public detail::Network {
public:
    ThreadNetwork(Mailboxes& boxes, int connection, int rank, int size, bool device_memory)
        : boxes_(boxes),
          connection_(connection),
          rank_(rank),
          size_(size),
          device_memory_(device_memory) {}

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    bool takes_device_memory() const override { return device_memory_; }

    void gather(std::byte* all, Cuts cuts) override {
        for (int other = 0; other < size_; ++other) put(other, part(all, cuts, rank_));
        for (int other = 0; other < size_; ++other) take(other, part(all, cuts, other));
    }

    void reduce(std::span<Word> words, detail::Reduction reduction) override {
        for (int other = 0; other < size_; ++other) put(other, std::as_bytes(words));
        std::ranges::fill(words, 0);
        std::vector<Word> theirs(words.size());
        for (int other = 0; other < size_; ++other) {
            take(other, std::as_writable_bytes(std::span(theirs)));
            std::ranges::transform(words, theirs, words.begin(), [&](Word a, Word b) {
                return reduction == detail::Reduction::sum ? a + b : std::max(a, b);
            });
        }
    }

    void transpose(std::span<Word> words) override {
        const auto word = [&](int other) {
            return std::as_writable_bytes(words.subspan(other, 1));
        };
        for (int other = 0; other < size_; ++other) put(other, word(other));
        for (int other = 0; other < size_; ++other) take(other, word(other));
    }

    // Nothing moves before finish(), so a pass that touches a message meanwhile spoils the result.
    void start(const std::byte* from, Cuts sent, std::byte* to, Cuts received) override {
        EXPECT_FALSE(finish_) << "two exchanges at once";
        finish_ = [=, this] {
            for (int other = 0; other < size_; ++other)
                if (other != rank_ && !part(from, sent, other).empty())
                    put(other, part(from, sent, other), device_memory_);
            for (int other = 0; other < size_; ++other)
                if (other != rank_ && !part(to, received, other).empty())
                    take(other, part(to, received, other), device_memory_);
        };
    }
    void finish() override { std::exchange(finish_, nullptr)(); }

    [[noreturn]] void end_job(const std::string& message) override {
        std::cerr << message << '\n';
        std::abort();
    }

private:
    template <class Byte>
    static std::span<Byte> part(Byte* bytes, Cuts cuts, int rank) {
        return {bytes + cuts[rank], bytes + cuts[rank + 1]};
    }

    static void copy(std::span<const std::byte> from, std::byte* to, bool with_device) {
        if (with_device) return copy_with_device(to, from.data(), from.size(), 0);
        std::ranges::copy(from, to);
    }

    void put(int receiver, std::span<const std::byte> bytes, bool on_device = false) {
        Letter letter(bytes.size());
        copy(bytes, letter.data(), on_device);
        boxes_.put({connection_, rank_, receiver}, std::move(letter));
    }

    void take(int sender, std::span<std::byte> bytes, bool on_device = false) {
        const Letter letter = boxes_.take({connection_, sender, rank_});
        ASSERT_EQ(letter.size(), bytes.size()) << "from rank " << sender << " to " << rank_;
        copy(letter, bytes.data(), on_device);
    }

    Mailboxes& boxes_;
    int connection_;
    int rank_;
    int size_;
    bool device_memory_;
    std::function<void()> finish_;
};

}  // namespace

void on_ranks(int ranks, const std::function<void(int, const Connect&)>& work, bool device_memory) {
    Mailboxes boxes;
    std::vector<std::thread> threads;
    threads.reserve(ranks);
    for (int rank = 0; rank < ranks; ++rank)
        threads.emplace_back([&, rank] {
            int connections = 0;
            const Connect connect = [&] {
                return std::make_unique<ThreadNetwork>(boxes, connections++, rank, ranks,
                                                       device_memory);
            };
            EXPECT_NO_THROW(work(rank, connect)) << "on rank " << rank;
        });
    for (std::thread& thread : threads) thread.join();
    EXPECT_TRUE(boxes.are_empty()) << "a message was never received";
}

}  // namespace poisson_gravity::test
