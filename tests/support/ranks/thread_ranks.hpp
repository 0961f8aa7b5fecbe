// Ranks that are threads of the test, so that sanitizers see them and one GPU serves them all.
#pragma once

#include <functional>
#include <memory>

#include "detail/ranks/network.hpp"

namespace poisson_gravity::test {

// Makes a new connection among the ranks. All call it in the same order.
using Connect = std::function<std::unique_ptr<detail::Network>()>;

// Of the messages of a plan on the GPU. Those of a CPU lie in host memory.
enum class Carrier {
    delayed_nccl,   // the stand-in, which holds up its streams at random
    nccl,           // the stand-in
    nccl_on_host,   // for a CPU too: the network makes NCCL's calls, to a stand-in without streams
    host_memory,    // the network
    device_memory,  // the network, from and to GPU 0
};

// Calls work(rank, connect) in a thread for each rank. The test fails if a message does not have
// the size that its receiver expects, or if the ranks' collectives differ.
void on_ranks(int ranks, const std::function<void(int, const Connect&)>& work,
              Carrier carrier = Carrier::delayed_nccl);

// What the calling thread has sent so far, counted outside the library.
struct Traffic {
    std::size_t collectives = 0;
    std::size_t exchanges = 0;
    std::size_t bytes = 0;     // to other ranks; of a collective, what it gives
    std::size_t received = 0;  // bytes, in exchanges and gatherings

    Traffic operator-(const Traffic& before) const {
        return {collectives - before.collectives, exchanges - before.exchanges,
                bytes - before.bytes, received - before.received};
    }
};
inline thread_local Traffic traffic;

template <class Work>
Traffic traffic_of(const Work& work) {
    const Traffic before = traffic;
    work();
    return traffic - before;
}

}  // namespace poisson_gravity::test
