// The one timing loop: a warm-up, then enough runs for a steady median.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "poisson_gravity/batch.hpp"
#include "problems/communicator.hpp"

namespace poisson_gravity::app {

class Stopwatch {
public:
    double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

// What one run took, in seconds.
struct Run {
    double wall = 0;
    double slowest = 0;  // the largest `wall` among the ranks
    double submit = 0;   // until submit() returned
    Timings events;
    std::vector<double> levels;  // of a hierarchy
};
using Runs = std::vector<Run>;

template <class Plan, class Arrays>
Run timed_solve(Plan& plan, const Arrays& arrays) {
    Run run;
    const Stopwatch watch;
    plan.submit(arrays);
    run.submit = watch.seconds();
    run.events = plan.wait();
    run.wall = watch.seconds();
    if constexpr (requires { plan.level_seconds(); }) run.levels = plan.level_seconds();
    return run;
}

// The runs after the warm-up: `repeat` if given, or else 3 to 21, the more the quicker they are.
// `prepare` comes before each and is not timed. The ranks start each run together.
Runs time_runs(std::optional<int> repeat, const std::function<void()>& prepare,
               const std::function<Run()>& work, const Communicator& ranks = Communicator());

struct Timing {
    double median = 0;  // seconds
    double spread = 0;  // half the distance between the quartiles, as a share of the median
    int runs = 0;
};

Timing summarise(std::vector<double> seconds);
Timing summarise(const Runs& runs, const std::function<double(const Run&)>& seconds);

inline double kernel_seconds(const Run& run) { return run.events.kernel; }

inline double ns_per_patch(double seconds, std::size_t patches) {
    return 1e9 * seconds / static_cast<double>(patches);
}

}  // namespace poisson_gravity::app
