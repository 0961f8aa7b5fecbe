#include <cuda_runtime.h>

#include <array>
#include <stdexcept>
#include <vector>

#include "support/ranks/stream_work.hpp"

namespace poisson_gravity::test {
namespace {

using detail::Word;

void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

__global__ void combine_words(Word* to, const Word* from, std::size_t count, int terms,
                              bool is_sum) {
    const std::size_t at = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (at < count) to[at] = combined(from + at, count, terms, is_sum);
}

__device__ Word nanoseconds() {
    Word now = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void spin(Word duration) {
    for (const Word start = nanoseconds(); nanoseconds() - start < duration;) continue;
}

class WorkOnGpu final : public StreamWork {
public:
    WorkOnGpu() {
        for (cudaEvent_t& event : events_)
            check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    }
    ~WorkOnGpu() override {
        for (const cudaEvent_t event : events_) cudaEventDestroy(event);
        for (void* memory : scratches_) cudaFree(memory);
    }

    Mark mark(Stream stream) override {
        const cudaEvent_t event = events_[marks_++ % events_.size()];
        check(cudaEventRecord(event, cudaStream_t(stream)));
        return event;
    }
    void wait_for(Mark mark, Stream stream) override {
        check(cudaStreamWaitEvent(cudaStream_t(stream), cudaEvent_t(mark)));
    }
    void copy(void* to, const void* from, std::size_t bytes, Stream stream) override {
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, cudaStream_t(stream)));
    }
    void clear(void* to, std::size_t bytes, Stream stream) override {
        check(cudaMemsetAsync(to, 0, bytes, cudaStream_t(stream)));
    }
    void combine(Word* to, const Word* from, std::size_t count, int terms, bool is_sum,
                 Stream stream) override {
        constexpr int threads = 256;
        combine_words<<<count / threads + 1, threads, 0, cudaStream_t(stream)>>>(to, from, count,
                                                                                 terms, is_sum);
        check(cudaGetLastError());
    }
    void delay(double seconds, Stream stream) override {
        spin<<<1, 1, 0, cudaStream_t(stream)>>>(Word(seconds * 1e9));
        check(cudaGetLastError());
    }

    // Earlier ones may still be in use.
    std::byte* scratch(std::size_t bytes) override {
        if (bytes > scratch_bytes_)
            check(cudaMalloc(&scratches_.emplace_back(), scratch_bytes_ = bytes));
        return static_cast<std::byte*>(scratches_.back());
    }

private:
    std::array<cudaEvent_t, 64> events_{};
    std::size_t marks_ = 0;
    std::vector<void*> scratches_;
    std::size_t scratch_bytes_ = 0;
};

}  // namespace

std::unique_ptr<StreamWork> work_on_gpu() { return std::make_unique<WorkOnGpu>(); }

}  // namespace poisson_gravity::test
