// Copies within host memory, which the CPU's threads do for the GPU backend.
#pragma once

#include <cstddef>
#include <functional>

namespace poisson_gravity::detail {

struct HostCopy {
    void* to;
    const void* from;
    std::size_t bytes;
};

// One thread, the leader, makes all these calls. The others copy meanwhile, oldest first.
class CopyQueue {
public:
    using Mark = std::size_t;  // stands for all that was posted before it

    // Of the copies that are not done, none may write what another reads or writes.
    virtual void post(const HostCopy& copy) = 0;
    virtual Mark mark() const = 0;
    virtual bool is_done(Mark mark) = 0;
    // Copies one small piece, if any is left. Nothing else is sure to get the copies done.
    virtual void help() = 0;

protected:
    ~CopyQueue() = default;
};

// Calls lead(), which will post about this many bytes, and returns when they are copied. What
// lead() throws comes through.
using CopyOnHost =
    std::function<void(std::size_t bytes, const std::function<void(CopyQueue&)>& lead)>;

}  // namespace poisson_gravity::detail
