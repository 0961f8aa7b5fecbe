// Letters between threads. One that does not come within minutes ends the program, so that a
// deadlock fails a test.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <map>
#include <mutex>
#include <vector>

namespace poisson_gravity::test {

template <class Done>
void wait_or_abort(std::condition_variable& changed, std::unique_lock<std::mutex>& lock, int rank,
                   const Done& done) {
    if (changed.wait_for(lock, std::chrono::minutes(5), done)) return;
    std::cerr << "rank " << rank << " hangs, waiting for another\n";
    std::abort();
}

template <class Letter>
class Mailboxes {
public:
    explicit Mailboxes(int ranks) : boxes_(ranks) {}

    void put(int sender, int receiver, Letter letter) {
        Box& box = boxes_[receiver];
        const std::lock_guard lock(box.mutex);
        box.letters[sender].push_back(std::move(letter));
        box.filled.notify_one();
    }

    Letter take(int sender, int receiver) {
        Box& box = boxes_[receiver];
        std::unique_lock lock(box.mutex);
        std::deque<Letter>& waiting = box.letters[sender];
        wait_or_abort(box.filled, lock, receiver, [&] { return !waiting.empty(); });
        Letter letter = std::move(waiting.front());
        waiting.pop_front();
        return letter;
    }

    bool are_empty() const {
        for (const Box& box : boxes_)
            for (const auto& [sender, letters] : box.letters)
                if (!letters.empty()) return false;
        return true;
    }

private:
    struct Box {
        std::mutex mutex;
        std::condition_variable filled;
        std::map<int, std::deque<Letter>> letters;
    };
    std::vector<Box> boxes_;
};

}  // namespace poisson_gravity::test
