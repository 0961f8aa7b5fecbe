// NCCL's calls for ranks that are threads. As in NCCL, a send is complete only once it has been
// received, and no host waits for a GPU. It ends the program if an operation does not meet its
// like, of the same size and in the same order, or lies outside a group that it needs.
#pragma once

#include "detail/ranks/nccl_link.hpp"

namespace poisson_gravity::test {

enum class StandIn { on_host, on_gpu, on_gpu_with_delays };

const detail::NcclCalls& nccl_stand_in(StandIn kind);
detail::NcclCalls::UniqueId stand_in_id();

// For operations that are complete when their call returns.
class NoMark final : public detail::StreamMark {
    void set(detail::NcclCalls::Stream) override {}
    bool has_passed() const noexcept override { return true; }
};

}  // namespace poisson_gravity::test
