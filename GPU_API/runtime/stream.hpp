// Streams and events that release themselves. Both belong to the device current at their creation.
#pragma once

#include <memory>

#include "GPU_API/runtime/cuda_call.hpp"
#include "detail/device_calls.hpp"

namespace poisson_gravity::gpu {

inline void synchronize(cudaStream_t stream) {
    ++detail::waits_for_gpu;
    check(cudaStreamSynchronize(stream), "finish the submitted work");
}

inline void clear_and_wait(void* memory, std::size_t bytes, cudaStream_t stream, int byte = 0) {
    check(cudaMemsetAsync(memory, byte, bytes, stream), "clear an array");
    synchronize(stream);
}

// Declare it after the buffers that its work uses: it waits for that work before it goes.
class Stream {
public:
    // The blocks of an urgent stream's kernels pass those of a large kernel that is running.
    enum Priority { usual = 0, urgent = -1 };

    Stream() : Stream(usual) {}
    explicit Stream(Priority priority) {
        cudaStream_t stream = nullptr;
        check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority),
              "create a stream");
        stream_.reset(stream);
    }

    cudaStream_t get() const { return stream_.get(); }
    void synchronize() const { gpu::synchronize(get()); }

private:
    struct Finish {
        void operator()(cudaStream_t stream) const {
            cudaStreamSynchronize(stream);
            cudaStreamDestroy(stream);
        }
    };
    std::unique_ptr<CUstream_st, Finish> stream_;
};

class Event {
public:
    enum Use { ordering, timing };

    explicit Event(Use use = ordering) {
        cudaEvent_t event = nullptr;
        check(cudaEventCreateWithFlags(&event,
                                       use == timing ? cudaEventDefault : cudaEventDisableTiming),
              "create an event");
        event_.reset(event);
    }

    void record(cudaStream_t stream) const {
        check(cudaEventRecord(get(), stream), "record an event");
    }
    void synchronize() const {
        ++detail::waits_for_gpu;
        check(cudaEventSynchronize(get()), "finish the submitted work");
    }
    void synchronize_quietly() const noexcept { cudaEventSynchronize(get()); }  // for destructors
    bool has_passed() const {
        const cudaError_t status = cudaEventQuery(get());
        if (status != cudaErrorNotReady) check(status, "finish the submitted work");
        return status == cudaSuccess;
    }

    // What enters `stream` from now on waits for the latest record, if there has been one.
    void hold(cudaStream_t stream) const {
        check(cudaStreamWaitEvent(stream, get(), 0), "order two streams");
    }

    double seconds_since(const Event& earlier) const {
        float milliseconds = 0;
        check(cudaEventElapsedTime(&milliseconds, earlier.get(), get()), "time the work");
        return milliseconds * 1e-3;
    }

private:
    cudaEvent_t get() const { return event_.get(); }

    struct Destroy {
        void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
    };
    std::unique_ptr<CUevent_st, Destroy> event_;
};

// Does nothing if either array is absent.
template <class T>
void copy_async(T* to, const T* from, std::size_t count, cudaStream_t stream) {
    if (to == nullptr || from == nullptr || count == 0) return;
    check(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream), "copy an array");
}

}  // namespace poisson_gravity::gpu
