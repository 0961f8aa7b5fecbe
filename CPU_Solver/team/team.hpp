// OpenMP's threads belong to the host's process. Every parallel region of the library lies within
// with_team().
#pragma once

#include <omp.h>

#include <functional>

#include "poisson_gravity/options.hpp"

namespace poisson_gravity::cpu {

inline int thread_count(const Execution& execution) {
    return execution.threads.value_or(omp_get_max_threads());
}

void run_with_team(int threads, const std::function<void()>& work);

// Calls work(), whose parallel regions take this many threads, and gives them all
// detail::DefaultArithmetic meanwhile. It works in a forked child too.
template <class Work>
void with_team(int threads, const Work& work) {
    run_with_team(threads, std::cref(work));  // a reference allocates nothing
}

}  // namespace poisson_gravity::cpu
