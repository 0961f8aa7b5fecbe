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
        const Launch launch = pass_launch<Pass>();
        PassWork<Pass> work{pass, items};
        start(launch, detail::divide_up(items * Pass::parts, launch.threads), &work);
    }

    template <class Pass>
    void fold(const Pass& pass, std::size_t items) const {
        const Launch launch = fold_launch<Pass>();
        PassWork<Pass> work{pass, items};
        start(launch, detail::divide_up(items * tuning::warp_size, launch.threads), &work);
    }

    template <class Pass>
    void run_teams(Pass pass, std::size_t items) const {
        start(team_launch<Pass>(), items, &pass);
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
    void start(Launch launch, std::size_t blocks, void* argument) const {
        launch.starts_early = starts_early_;
        if (blocks > 0) enqueue(launch, blocks, argument, stream_);
    }

    // The body of a graph's loop or branch is a graph of its own, and has its own stream.
    // One that has only kernels may let them start early.
    void in_stream(cudaStream_t stream, const auto& work, bool starts_early = false) {
        const Engine outer = *this;
        stream_ = stream;
        starts_early_ = starts_early;
        try {
            work();
        } catch (...) {
            *this = outer;
            throw;
        }
        *this = outer;
    }

    cudaStream_t stream_;
    bool starts_early_ = false;  // see Launch
};

}  // namespace poisson_gravity::gpu
