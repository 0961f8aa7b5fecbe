// Enqueues a method's passes.
#pragma once

#include <utility>

#include "GPU_API/runtime/launching.hpp"
#include "GPU_API/runtime/stream.hpp"
#include "GPU_Solver/block/tuning.hpp"
#include "GPU_Solver/level/launch.hpp"
#include "detail/chunks.hpp"

namespace poisson_gravity::gpu {

class Engine {
public:
    static constexpr int lanes = tuning::warp_size;

    explicit Engine(cudaStream_t stream) : stream_(stream) {}

    cudaStream_t stream() const { return stream_; }

    template <class Pass>
    void run(const Pass& pass, std::size_t items) const {
        start(pass_launch<Pass>(), pass, items, Pass::parts);
    }

    template <class Pass>
    void fold(const Pass& pass, std::size_t items) const {
        start(fold_launch<Pass>(), pass, items, tuning::warp_size);
    }

    template <class Pass>
    void run_teams(const Pass& pass, std::size_t items) const {
        start(team_launch<Pass>(), pass, items, Pass::threads);
    }

    template <class T>
    void clear(T* array, std::size_t count, int byte = 0) const {
        if (count == 0) return;
        check(cudaMemsetAsync(array, byte, count * sizeof(T), stream_), "clear an array");
    }

    // `from` stays alive until the stream has been waited for.
    template <class T>
    void write(T* to, const T* from, std::size_t count) const {
        copy_async(to, from, count, stream_);
    }

    template <class T>
    void read(T* to, const T* from, std::size_t count) const {
        copy_async(to, from, count, stream_);
        synchronize();
    }

    void synchronize() const { gpu::synchronize(stream_); }

protected:
    template <class Pass>
    void start(Launch launch, const Pass& pass, std::size_t items, int threads_of_item) const {
        if (items == 0) return;
        PassWork<Pass> work{pass, items};
        launch.starts_early = starts_early_;
        enqueue(launch, detail::divide_up(items * threads_of_item, launch.threads), &work, stream_);
    }

    // The body of a graph's loop or branch is a graph of its own, and has its own stream.
    void in_stream(cudaStream_t stream, const auto& work) {
        auto* const outer = std::exchange(stream_, stream);
        try {
            work();
        } catch (...) {
            stream_ = outer;
            throw;
        }
        stream_ = outer;
    }

    cudaStream_t stream_;
    bool starts_early_ = false;
};

}  // namespace poisson_gravity::gpu
