// Loops and branches that a device runs alone, as CUDA graphs.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "GPU_API/runtime/cuda_call.hpp"
#include "GPU_Solver/level/launch.hpp"

namespace poisson_gravity::gpu {

// They need CUDA 12.4, in the build and in the driver. The environment variable
// POISSON_GRAVITY_HOST_LOOP turns them off, for the tools that cannot follow them.
bool devices_loop();

// To a stream that is being captured, adds a loop that goes on while a flag in device memory is not
// 0. `body` enqueues one round in `body_stream`, which sets the condition anew. It needs
// devices_loop().
void capture_loop(cudaStream_t stream, const std::int32_t* running, cudaStream_t body_stream,
                  const std::function<void(const LoopCondition&)>& body);

// The same for a body that runs once, if `version` is then still what it is now.
void capture_if_current(cudaStream_t stream, GraphVersion* version, cudaStream_t body_stream,
                        const std::function<void()>& body);

class Graph {
public:
    // Of what `work` enqueues in the stream.
    Graph(cudaStream_t stream, const std::function<void()>& work);

    void launch(cudaStream_t stream) const;

private:
    struct Destroy {
        void operator()(cudaGraphExec_t graph) const { cudaGraphExecDestroy(graph); }
    };
    std::unique_ptr<CUgraphExec_st, Destroy> graph_;
};

}  // namespace poisson_gravity::gpu
