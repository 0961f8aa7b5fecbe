// What the GPU's engines share: their streams, and the transfers of host arrays. A level is
// uploaded when a method first needs it, and downloaded once it is delivered, so a method that goes
// from level to level overlaps both with its kernels.
#pragma once

#include <bitset>
#include <optional>

#include "GPU_API/level/engine.hpp"
#include "GPU_API/level/field_buffers.hpp"
#include "GPU_API/level/replay_guard.hpp"
#include "GPU_API/level/streams.hpp"
#include "GPU_API/root/convolution.hpp"
#include "GPU_API/runtime/device_messages.hpp"
#include "GPU_API/runtime/device_space.hpp"
#include "detail/methods/method_solver.hpp"

namespace poisson_gravity::gpu {

template <class Real>
class LevelEngine : public Engine {
public:
    LevelEngine(detail::MemorySpace& space, const detail::MeshFrame& frame,
                const detail::Sharing& sharing, const HierarchyConfig& config)
        : Engine(nullptr),
          execution_(config.execution),
          space_(space),
          streams_(config.execution, max_levels + 3) {
        stream_ = streams_.solves();
        if (streams_.from_host()) buffers_.emplace(space, frame, config);
        if (!sharing.ranks) return;
        messages_ = device_messages(space, *sharing.ranks, execution_.device, stream_);
        branch_.emplace(Stream::urgent);
    }

    detail::MessageBuffers* messages() const { return messages_.get(); }
    detail::FailureLog* failure_log() { return failures_.get(); }

    void branch_off(const auto& work) {
        junction_.record(stream());
        junction_.hold(branch_->get());
        in_stream(branch_->get(), work);
    }
    void rejoin(const auto& work) {
        in_stream(branch_->get(), work);
        junction_.record(branch_->get());
        junction_.hold(stream());
    }

    void regrid(const auto& work) {
        const DeviceScope scope(execution_.device);
        refuse_capture(
            execution_.stream,
            "making or regridding a plan, or moving the potential in its margins to a new mesh,");
        streams_.wait();
        work();
        synchronize();
    }

    void fit(const detail::BoxCover& cover) {
        guard_.outdate_graphs();
        if (buffers_) buffers_->fit(cover);
    }

    void succeed(LevelEngine& former) {
        streams_.succeed(former.streams_);
        std::swap(guard_, former.guard_);
        guard_.outdate_graphs();
    }

    void submit(const detail::Submission<Real>& callers, const auto& prepare, const auto& work) {
        const DeviceScope scope(execution_.device);
        if (messages_) refuse_capture(execution_.stream, "a distributed solve");
        if (callers.fields.boxes != nullptr)
            refuse_capture(execution_.stream, "a solve with a view for each box");
        if (!buffers_ && is_capturing(execution_.stream)) ReplayGuard::require_support();
        const RelaxedCapture relaxed;
        detail::Submission<Real> job = callers;
        if (buffers_) job.fields = buffers_->on_device(callers);
        if (buffers_ && messages_) buffers_->reserve_staging(callers);
        prepare(job);
        callers_ = &callers;
        received_.reset();
        streams_.submit([&] {
            if (captured())
                return guard_.capture(
                    stream(), [&](cudaStream_t body) { in_stream(body, [&] { work(job); }); });
            work(job);
            // Last, since a download into pageable memory blocks until it is done.
            if (buffers_) download();
        });
    }

    void receive(int level) {
        if (!buffers_ || received_[level]) return;
        streams_.upload([&](cudaStream_t stream) {
            if (received_.none()) buffers_->upload_shared(callers_->fields, stream);
            buffers_->upload(*callers_, level, stream);
        });
        received_.set(level);
    }

    void compute(const auto& work) { streams_.compute(work); }

    void deliver(int level) const {
        if (buffers_) delivered_[level].record(stream());
    }

    template <class Value>
    void convolve(Convolution<Value>& convolution) const {
        convolution.convolve(stream());
    }

    PlanInfo info() const {
        return {.kernel = {}, .streams = streams_.count(), .device_bytes = space_.used()};
    }

protected:
    // Calls collect() once the work has finished, which during a capture it cannot.
    std::optional<Timings> wait(const auto& collect) {
        const DeviceScope scope(execution_.device);
        const std::optional<Timings> timings = streams_.wait();
        if (!timings) return timings;
        collect();
        guard_.require_none_outdated();
        return timings;
    }

    // A derived engine calls it before its own buffers go.
    void wait_quietly() const noexcept { cudaStreamSynchronize(streams_.solves()); }

    bool captured() const { return streams_.captured(); }
    const Execution& execution() const { return execution_; }

private:
    void download() {
        solved_.record(stream());
        for (int level = callers_->box_levels.first; level <= callers_->box_levels.last; ++level)
            streams_.download(delivered_[level], [&](cudaStream_t stream) {
                buffers_->download(*callers_, level, stream);
            });
        streams_.download(
            solved_, [&](cudaStream_t stream) { buffers_->download_shared(*callers_, stream); });
    }

    Execution execution_;
    const detail::MemorySpace& space_;
    const detail::Submission<Real>* callers_ = nullptr;  // during a submission
    std::optional<FieldBuffers<Real>> buffers_;
    std::bitset<max_levels> received_;
    std::array<Event, max_levels> delivered_;
    Event solved_;
    PinnedValue<detail::FailureLog> failures_{execution_.device};
    ReplayGuard guard_{execution_.device};
    std::unique_ptr<detail::MessageBuffers> messages_;
    Event junction_;
    std::optional<Stream> branch_;
    HierarchyStreams streams_;
};

template <class Real, class Method, class Engine>
using Solver = detail::MethodSolver<Real, Method, Engine, DeviceSpace>;

}  // namespace poisson_gravity::gpu
