#include "GPU_API/runtime/launching.hpp"

#include <algorithm>
#include <array>

namespace poisson_gravity::gpu {
namespace {

// Calls use(config) with the configuration of a launch.
template <class Use>
void with_config(const Launch& launch, std::size_t blocks, cudaStream_t stream, Use use) {
    std::array<cudaLaunchAttribute, 2> attributes{};
    unsigned count = 0;
    if (launch.cluster_blocks > 1) {
        attributes[count].id = cudaLaunchAttributeClusterDimension;
        attributes[count++].val.clusterDim = {unsigned(launch.cluster_blocks), 1, 1};
    }
    if (launch.starts_early) {
        attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attributes[count++].val.programmaticStreamSerializationAllowed = 1;
    }
    use(cudaLaunchConfig_t{dim3(unsigned(blocks)), dim3(launch.threads), launch.shared_bytes,
                           stream, attributes.data(), count});
}

bool holds_a_cluster(const Launch& launch, const cudaFuncAttributes& kernel) {
    // Code for an older GPU also runs on a newer one, but its kernels for clusters are empty.
    if (CUDART_VERSION < 12010 || kernel.ptxVersion < 90 ||
        device_attribute(cudaDevAttrClusterLaunch) == 0)
        return false;
    int clusters = 0;
    with_config(launch, launch.cluster_blocks, nullptr, [&](const cudaLaunchConfig_t& config) {
        // Part of a GPU may have too few multiprocessors, which is no error of the caller's.
        if (cudaOccupancyMaxActiveClusters(&clusters, launch.function, &config) != cudaSuccess)
            cudaGetLastError();
    });
    return clusters > 0;
}

}  // namespace

bool prepare(const Launch& launch) {
    cudaFuncAttributes kernel{};
    check(cudaFuncGetAttributes(&kernel, launch.function), "load a kernel");
    const std::size_t shared_limit = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    if (launch.threads > kernel.maxThreadsPerBlock ||
        launch.shared_bytes + kernel.sharedSizeBytes > shared_limit)
        return false;
    if (launch.shared_bytes > std::size_t(kernel.maxDynamicSharedSizeBytes))
        check(cudaFuncSetAttribute(launch.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   int(launch.shared_bytes)),
              "give a kernel its shared memory");
    return launch.cluster_blocks == 1 || holds_a_cluster(launch, kernel);
}

// It takes a kernel that was compiled for Hopper or later, and graphs take it from CUDA 12.4 on.
bool can_start_early(const void* kernel) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
    int driver = 0;
    check(cudaDriverGetVersion(&driver), "tell the driver's version");
    return attributes.ptxVersion >= 90 && std::min(driver, CUDART_VERSION) >= 12040;
}

std::size_t resident_blocks(const Launch& launch) {
    int per_multiprocessor = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, launch.function,
                                                        launch.threads, launch.shared_bytes),
          "tell a kernel's occupancy");
    return std::size_t(per_multiprocessor) * device_attribute(cudaDevAttrMultiProcessorCount);
}

void enqueue(const Launch& launch, std::size_t blocks, void* argument, cudaStream_t stream) {
    with_config(launch, blocks, stream, [&](const cudaLaunchConfig_t& config) {
        check(cudaLaunchKernelExC(&config, launch.function, &argument), "launch a kernel");
    });
}

}  // namespace poisson_gravity::gpu
