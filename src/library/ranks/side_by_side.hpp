// Runs a few independent jobs, such as one for each level, on the host's threads.
#pragma once

#include "detail/ranks/ranks.hpp"

namespace poisson_gravity::detail {

// Calls work(number) for each from `first` to before `end`, starting with the last. It then throws
// the error of the first that failed.
template <class Work>
void side_by_side(int threads, int first, int end, const Work& work) {
    std::vector<std::exception_ptr> failures(std::max(end - first, 0));
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int number = end - 1; number >= first; --number)
        Ranks::unless_failed(failures[number - first], [&] { work(number); });
    for (const std::exception_ptr& failure : failures)
        if (failure) std::rethrow_exception(failure);
}

}  // namespace poisson_gravity::detail
