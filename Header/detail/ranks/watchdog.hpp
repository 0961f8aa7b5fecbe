// A thread that ends the process when messages have failed. The plan's own thread may then be
// waiting for a GPU that never finishes, perhaps in a call of the user's.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace poisson_gravity::detail {

class Watchdog {
public:
    // `find_failure` is called ten times a second.
    explicit Watchdog(std::function<std::optional<std::string>()> find_failure)
        : thread_([this, find_failure = std::move(find_failure)](const std::stop_token& stop) {
              std::unique_lock lock(mutex_);
              const auto is_stopped = [&] { return stop.stop_requested(); };
              while (!woken_.wait_for(lock, stop, std::chrono::milliseconds(100), is_stopped))
                  if (const std::optional<std::string> failure = find_failure()) end(*failure);
          }) {}

    // Calls change() between two of those calls.
    template <class Change>
    void between_checks(const Change& change) {
        const std::lock_guard lock(mutex_);
        change();
    }

private:
    // MPI may take no call from this thread. A launcher ends the job when one rank has failed, and
    // otherwise the watchdogs of the others do.
    [[noreturn]] static void end(const std::string& message) {
        std::fprintf(stderr, "PoissonGravity: %s\n", message.c_str());
        std::_Exit(3);  // as the program ends when the machine fails it
    }

    std::mutex mutex_;
    std::condition_variable_any woken_;
    std::jthread thread_;
};

}  // namespace poisson_gravity::detail
