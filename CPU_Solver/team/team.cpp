#include "CPU_Solver/team/team.hpp"

#include <pthread.h>

#include <future>
#include <optional>
#include <system_error>
#include <utility>

#include "detail/arithmetic.hpp"
#include "detail/require.hpp"

namespace poisson_gravity::cpu {
namespace {

// GNU OpenMP keeps a team for each thread that has led one. After a fork it would wait for ever
// for that team, which is not in the child.
thread_local bool lost_its_team = false;
[[maybe_unused]] const int noting_lost_teams =
    pthread_atfork(nullptr, nullptr, [] { lost_its_team = true; });

// It has no destructor, for which each thread would allocate, and abort if it could not.
thread_local std::optional<std::fenv_t> hosts_arithmetic;

// Parallel regions of one size have the same threads, so this holds for those in between.
class TeamArithmetic {
public:
    explicit TeamArithmetic(int threads) : threads_(threads) {
#pragma omp parallel num_threads(threads_)
        hosts_arithmetic = detail::use_default_arithmetic();
    }
    TeamArithmetic(const TeamArithmetic&) = delete;
    TeamArithmetic& operator=(const TeamArithmetic&) = delete;
    ~TeamArithmetic() {
#pragma omp parallel num_threads(threads_)
        if (const auto hosts = std::exchange(hosts_arithmetic, {})) std::fesetenv(&*hosts);
    }

private:
    int threads_;
};

void lead(int threads, const std::function<void()>& work) {
    const TeamArithmetic of_team(threads);
    // LLVM's OpenMP undoes the leader's change at the end of a region, and hands its settings on.
    const detail::DefaultArithmetic of_leader;
    work();
}

void lead_from_new_thread(int threads, const std::function<void()>& work) {
    std::future<void> done;
    try {
        done = std::async(std::launch::async, [&] { lead(threads, work); });
    } catch (const std::system_error& error) {
        detail::fail(ErrorKind::out_of_memory, "cannot start a thread: ", error.what());
    }
    done.get();
}

}  // namespace

void run_with_team(int threads, const std::function<void()>& work) {
    // A nested region takes its arithmetic from the thread that opens it.
    if (threads == 1 || omp_get_level() > 0) {
        const detail::DefaultArithmetic arithmetic;
        return work();
    }
    lost_its_team ? lead_from_new_thread(threads, work) : lead(threads, work);
}

}  // namespace poisson_gravity::cpu
