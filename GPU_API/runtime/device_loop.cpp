#include "GPU_API/runtime/device_loop.hpp"

#include <algorithm>
#include <cstdlib>

#include "GPU_API/runtime/launching.hpp"

namespace poisson_gravity::gpu {
namespace {

constexpr const char* recording = "record the cycles";
constexpr int first_version_with_loops = 12040;

// Once a capture has begun.
cudaGraph_t finish_capture(cudaStream_t stream, const std::function<void()>& work) {
    cudaGraph_t graph = nullptr;
    try {
        work();
    } catch (...) {
        cudaStreamEndCapture(stream, &graph);
        throw;
    }
    check(cudaStreamEndCapture(stream, &graph), recording);
    return graph;
}

#if CUDART_VERSION >= 12040
// Appends a node to what a stream has captured.
void append(cudaStream_t stream, cudaGraphNodeParams& parameters) {
    cudaStreamCaptureStatus status{};
    cudaGraph_t graph = nullptr;
    const cudaGraphNode_t* latest = nullptr;
    std::size_t count = 0;
    cudaGraphNode_t node = nullptr;
    constexpr auto replace = cudaStreamSetCaptureDependencies;
#if CUDART_VERSION >= 13000
    check(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &latest, nullptr, &count),
          recording);
    check(cudaGraphAddNode(&node, graph, latest, nullptr, count, &parameters), recording);
    check(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1, replace), recording);
#else
    check(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &latest, &count), recording);
    check(cudaGraphAddNode(&node, graph, latest, count, &parameters), recording);
    check(cudaStreamUpdateCaptureDependencies(stream, &node, 1, replace), recording);
#endif
}

// Appends a node of this type, after the kernel that sets its condition, and begins to capture its
// body.
template <class Condition>
void begin_conditional(cudaStream_t stream, cudaGraphConditionalNodeType type, const Launch& setter,
                       Condition& condition, cudaStream_t body_stream) {
    cudaStreamCaptureStatus status{};
    cudaGraph_t graph = nullptr;
    check(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph), recording);
    check(cudaGraphConditionalHandleCreate(&condition.handle, graph), recording);
    enqueue(setter, 1, &condition, stream);

    cudaGraphNodeParams node{};
    node.type = cudaGraphNodeTypeConditional;
    node.conditional.handle = condition.handle;
    node.conditional.type = type;
    node.conditional.size = 1;
    append(stream, node);
    check(cudaStreamBeginCaptureToGraph(body_stream, node.conditional.phGraph_out[0], nullptr,
                                        nullptr, 0, cudaStreamCaptureModeRelaxed),
          recording);
}
#endif

}  // namespace

bool devices_loop() {
    if (std::getenv("POISSON_GRAVITY_HOST_LOOP") != nullptr) return false;
    int driver = 0;
    check(cudaDriverGetVersion(&driver), "tell the driver's version");
    return std::min(driver, CUDART_VERSION) >= first_version_with_loops;
}

void capture_loop([[maybe_unused]] cudaStream_t stream,
                  [[maybe_unused]] const std::int32_t* running,
                  [[maybe_unused]] cudaStream_t body_stream,
                  [[maybe_unused]] const std::function<void(const LoopCondition&)>& body) {
#if CUDART_VERSION >= 12040
    LoopCondition condition{0, running};
    begin_conditional(stream, cudaGraphCondTypeWhile, loop_condition_launch(), condition,
                      body_stream);
    finish_capture(body_stream, [&] { body(condition); });
#endif
}

void capture_if_current([[maybe_unused]] cudaStream_t stream,
                        [[maybe_unused]] GraphVersion* version,
                        [[maybe_unused]] cudaStream_t body_stream,
                        [[maybe_unused]] const std::function<void()>& body) {
#if CUDART_VERSION >= 12040
    VersionCondition condition{0, version, version->current};
    begin_conditional(stream, cudaGraphCondTypeIf, version_condition_launch(), condition,
                      body_stream);
    finish_capture(body_stream, body);
#endif
}

Graph::Graph(cudaStream_t stream, const std::function<void()>& work) {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), recording);
    const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph(
        finish_capture(stream, work), cudaGraphDestroy);
    cudaGraphExec_t ready = nullptr;
    check(cudaGraphInstantiate(&ready, graph.get()), recording);
    graph_.reset(ready);
}

void Graph::launch(cudaStream_t stream) const {
    check(cudaGraphLaunch(graph_.get(), stream), "launch the cycles");
}

}  // namespace poisson_gravity::gpu
