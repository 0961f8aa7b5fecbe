// Lets a caller capture a submission into a graph.
#pragma once

#include "GPU_API/runtime/stream.hpp"
#include "detail/require.hpp"

namespace poisson_gravity::gpu {

// Of an Execution's stream, which may be null.
inline bool is_capturing(void* stream) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    if (stream != nullptr)
        check(cudaStreamIsCapturing(static_cast<cudaStream_t>(stream), &status), "query a stream");
    return status != cudaStreamCaptureStatusNone;
}

inline void refuse_capture(void* stream, const char* what) {
    detail::require(!is_capturing(stream), what, " cannot be captured into a CUDA graph");
}

// While it lives, this thread may allocate although a stream is being captured.
class RelaxedCapture {
public:
    RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&other_); }
    RelaxedCapture(const RelaxedCapture&) = delete;
    RelaxedCapture& operator=(const RelaxedCapture&) = delete;
    ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&other_); }

private:
    cudaStreamCaptureMode other_ = cudaStreamCaptureModeRelaxed;
};

// The end of a plan's work. A captured event can be neither waited for nor mixed with others, so
// once there may be replays, the caller's stream is waited for as well.
class Completion {
public:
    explicit Completion(void* callers_stream) : callers_(callers_stream) {}

    // Begins a submission, and returns whether it is captured.
    bool begin() {
        captured_ = is_capturing(callers_);
        replayable_ |= captured_;
        return captured_;
    }

    void succeed(const Completion& former) { replayable_ = former.replayable_; }

    const Event& event() const { return captured_ ? in_graph_ : done_; }

    // Returns false during a capture, when there is nothing to wait for.
    bool wait() const {
        if (is_capturing(callers_)) return false;
        done_.synchronize();
        if (replayable_) synchronize(static_cast<cudaStream_t>(callers_));
        return true;
    }

    void wait_quietly() const noexcept { done_.synchronize_quietly(); }

private:
    void* callers_;
    bool captured_ = false;
    bool replayable_ = false;
    Event done_;
    Event in_graph_;
};

}  // namespace poisson_gravity::gpu
