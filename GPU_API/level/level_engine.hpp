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
#include "GPU_API/runtime/device_post.hpp"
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
          streams_(config.execution, max_levels + 1) {
        stream_ = streams_.solves();
        if (streams_.from_host()) buffers_.emplace(space, frame, config);
        if (sharing.ranks)
            post_ = std::make_unique<DevicePost>(space, *sharing.ranks, execution_.device, stream_);
    }

    detail::Post* post() const { return post_.get(); }
    detail::FailureLog* failure_log() { return failures_.get(); }

    void regrid(const auto& work) {
        const DeviceScope scope(execution_.device);
        refuse_capture(execution_.stream, "making or regridding a plan");
        streams_.wait();
        work();
        synchronize(stream());
    }

    void fit(const detail::Mesh& mesh) {
        mesh_ = &mesh;
        guard_.outdate_graphs();
        if (buffers_) buffers_->fit(mesh.patches());
    }

    void submit(const detail::Traffic<Real>& callers, const auto& make_room, const auto& work) {
        const DeviceScope scope(execution_.device);
        if (post_) refuse_capture(execution_.stream, "a distributed solve");
        if (!buffers_ && is_capturing(execution_.stream)) ReplayGuard::require_support();
        const RelaxedCapture relaxed;
        const HierarchyFields<Real> fields =
            buffers_ ? buffers_->on_device(callers.fields) : callers.fields;
        if (buffers_ && post_) buffers_->make_room_for_gaps(callers.fields);
        make_room(fields);
        callers_ = &callers;
        received_.reset();
        const auto solve = [&] {
            work(detail::Traffic<Real>{fields, callers.patch_size, callers.levels,
                                       callers.reads_coarser_density});
        };
        streams_.submit([&] {
            if (captured())
                return guard_.capture(stream(), [&](cudaStream_t body) { in_stream(body, solve); });
            solve();
            // Last, since a download into pageable memory blocks until it is done.
            if (buffers_) download();
        });
    }

    void receive(const detail::LevelShape& level) {
        if (!buffers_ || received_[level.number]) return;
        streams_.upload([&](cudaStream_t stream) {
            if (received_.none()) buffers_->upload_shared(callers_->fields, stream);
            buffers_->upload(*callers_, level, stream);
        });
        received_.set(level.number);
    }

    void compute(const auto& work) { streams_.compute(work); }

    void deliver(const detail::LevelShape& level) const {
        if (buffers_) delivered_[level.number].record(stream());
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
        const detail::Mesh& mesh = *mesh_;
        const auto [first, last] = callers_->levels;
        solved_.record(stream());
        for (int level = first; level <= last; ++level)
            streams_.download(delivered_[level], [&](cudaStream_t stream) {
                buffers_->download(*callers_, mesh[level].shape, stream);
            });
        streams_.download(solved_, [&](cudaStream_t stream) {
            buffers_->download_shared(callers_->fields, mesh[callers_->levels.first].shape,
                                      mesh[callers_->levels.last].shape, stream);
        });
    }

    Execution execution_;
    const detail::MemorySpace& space_;
    const detail::Mesh* mesh_ = nullptr;
    const detail::Traffic<Real>* callers_ = nullptr;  // during a submission
    std::optional<FieldBuffers<Real>> buffers_;
    std::bitset<max_levels> received_;
    std::array<Event, max_levels> delivered_;
    Event solved_;
    PinnedValue<detail::FailureLog> failures_{execution_.device};
    ReplayGuard guard_{execution_.device};
    std::unique_ptr<DevicePost> post_;
    HierarchyStreams streams_;
};

template <class Real, class Method, class Engine>
using Solver = detail::MethodSolver<Real, Method, Engine, DeviceSpace>;

}  // namespace poisson_gravity::gpu
