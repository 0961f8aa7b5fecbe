// Ranks that are threads of the test, so that sanitizers see them and one GPU serves them all.
#pragma once

#include <functional>
#include <memory>

#include "detail/ranks/network.hpp"

namespace poisson_gravity::test {

// Makes a new connection among the ranks. All call it in the same order.
using Connect = std::function<std::unique_ptr<detail::Network>()>;

// Calls work(rank, connect) in a thread for each rank. A message that does not have the size that
// its receiver expects fails the test. With `device_memory`, messages lie on GPU 0.
void on_ranks(int ranks, const std::function<void(int, const Connect&)>& work,
              bool device_memory = false);

}  // namespace poisson_gravity::test
