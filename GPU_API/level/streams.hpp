// The streams of a hierarchy's plan, and the order among them and with the caller's.
#pragma once

#include <optional>

#include "GPU_API/runtime/capture.hpp"
#include "GPU_API/runtime/phase_clock.hpp"

namespace poisson_gravity::gpu {

// Declare it after the buffers that its work uses. Its calls need the plan's device to be current.
class HierarchyStreams {
public:
    // A submission has at most this many spans of each phase.
    HierarchyStreams(const Execution& execution, std::size_t spans)
        : execution_(execution),
          clock_(execution.profile ? 3 * spans : 0),
          done_(execution.stream) {}

    bool from_host() const { return execution_.memory == Memory::host; }
    int count() const { return from_host() ? 3 : 1; }
    bool captured() const { return captured_; }  // the latest submission
    cudaStream_t solves() const { return solves_.get(); }

    // `enqueue` makes the calls below. With host arrays it begins with an upload and ends with a
    // download.
    template <class Enqueue>
    void submit(const Enqueue& enqueue) {
        if (from_host()) refuse_capture(execution_.stream, "a solve of host arrays");
        captured_ = done_.begin();
        const Stream& first = from_host() ? uploads_ : solves_;
        const Stream& last = from_host() ? downloads_ : solves_;
        auto* const callers_stream = static_cast<cudaStream_t>(execution_.stream);
        if (callers_stream != nullptr) {
            callers_work_.record(callers_stream);
            callers_work_.hold(first.get());
        }
        if (!captured_) done_.event().hold(first.get());
        clock_.restart(!captured_);
        enqueue();
        done_.event().record(last.get());
        if (callers_stream != nullptr) done_.event().hold(callers_stream);
    }

    // Whatever is computed from now on waits for these copies.
    template <class Copy>
    void upload(const Copy& copy) {
        clock_.span(Phase::upload, uploads_.get(), [&] { copy(uploads_.get()); });
        uploaded_.record(uploads_.get());
        uploaded_.hold(solves_.get());
    }

    template <class Enqueue>
    void compute(const Enqueue& enqueue) {
        clock_.span(Phase::kernel, solves_.get(), enqueue);
    }

    template <class Copy>
    void download(const Event& solved, const Copy& copy) {
        solved.hold(downloads_.get());
        clock_.span(Phase::download, downloads_.get(), [&] { copy(downloads_.get()); });
    }

    // Graphs of the former streams may still be replayed.
    void succeed(const HierarchyStreams& former) { done_.succeed(former.done_); }

    // Empty during a capture.
    std::optional<Timings> wait() {
        return done_.wait() ? std::optional(clock_.timings()) : std::nullopt;
    }

private:
    Execution execution_;
    PhaseClock clock_;
    Completion done_;
    bool captured_ = false;
    Event callers_work_;
    Event uploaded_;
    Stream uploads_;
    Stream solves_;
    Stream downloads_;
};

}  // namespace poisson_gravity::gpu
