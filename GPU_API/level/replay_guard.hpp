// A captured solve holds the addresses of a mesh's buffers, which a regrid may free. So the graph
// runs it only while the mesh is still the one that it was captured on.
#pragma once

#include <functional>
#include <utility>

#include "GPU_API/runtime/capture.hpp"
#include "GPU_API/runtime/device_loop.hpp"
#include "GPU_API/runtime/pinned_value.hpp"

namespace poisson_gravity::gpu {

class ReplayGuard {
public:
    explicit ReplayGuard(int device) : version_(device) {}

    // No work may be in flight.
    void outdate_graphs() { ++version_.get()->current; }

    // It comes before anything has joined the caller's capture, which can then go on.
    static void require_support() {
        if (!devices_loop())
            detail::fail(ErrorKind::unavailable,
                         "capturing a hierarchy's solve needs CUDA 12.4, and "
                         "POISSON_GRAVITY_HOST_LOOP unset");
    }

    // work(body_stream) enqueues the solve.
    void capture(cudaStream_t stream, const std::function<void(cudaStream_t)>& work) {
        capture_if_current(stream, version_.get(), body_stream_.get(),
                           [&] { work(body_stream_.get()); });
    }

    // Once the replays have finished.
    void require_none_outdated() {
        detail::require(std::exchange(version_.get()->skipped, 0) == 0,
                        "a graph that was captured before a regrid has been replayed, and solved "
                        "nothing; capture it again");
    }

private:
    PinnedValue<GraphVersion> version_;
    Stream body_stream_;
};

}  // namespace poisson_gravity::gpu
