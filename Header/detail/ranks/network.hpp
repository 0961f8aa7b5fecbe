// How the ranks of a plan reach one another. The library for MPI implements it, so that the core
// needs none.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "detail/atomics.hpp"
#include "detail/ranks/nccl_calls.hpp"

namespace poisson_gravity::detail {

// Cuts a run of bytes into a message for each rank: where each starts, and where the last one ends.
using Cuts = std::span<const std::size_t>;

enum class Reduction { sum, largest };

// All ranks make the same calls in the same order. Their own failures end the job.
class Network {
public:
    virtual ~Network() = default;

    virtual int rank() const = 0;
    virtual int size() const = 0;
    virtual bool takes_device_memory() const = 0;  // in start()
    // For ranks that are threads. Unlike NCCL, it takes those that share a GPU.
    virtual const NcclCalls* stand_in_for_nccl() const { return nullptr; }

    // The collectives take host memory, in place.
    virtual void gather(std::byte* all, Cuts cuts) = 0;  // each rank has filled its own part
    virtual void reduce(std::span<Word> words, Reduction reduction) = 0;
    virtual void transpose(std::span<Word> one_for_each_rank) = 0;

    // One exchange at a time. It leaves out empty messages, and that of a rank to itself, so a rank
    // that has no other need not call start() and finish().
    virtual void start(const std::byte* from, Cuts sent, std::byte* to, Cuts received) = 0;
    virtual void finish() = 0;

    // For a rank that cannot go on while others wait for its messages.
    [[noreturn]] virtual void end_job(const std::string& message) = 0;
};

}  // namespace poisson_gravity::detail
