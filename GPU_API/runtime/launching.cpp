#include "GPU_API/runtime/launching.hpp"

namespace poisson_gravity::gpu {
namespace {

// Calls use(config) with the configuration of a launch in clusters.
template <class Use>
void with_clusters(const Launch& launch, std::size_t blocks, cudaStream_t stream, Use use) {
    cudaLaunchAttribute size{};
    size.id = cudaLaunchAttributeClusterDimension;
    size.val.clusterDim = {unsigned(launch.cluster_blocks), 1, 1};
    use(cudaLaunchConfig_t{dim3(unsigned(blocks)), dim3(launch.threads), launch.shared_bytes,
                           stream, &size, 1});
}

bool holds_a_cluster(const Launch& launch, const cudaFuncAttributes& kernel) {
    // Code for an older GPU also runs on a newer one, but its kernels for clusters are empty.
    if (CUDART_VERSION < 12010 || kernel.ptxVersion < 90 ||
        device_attribute(cudaDevAttrClusterLaunch) == 0)
        return false;
    int clusters = 0;
    with_clusters(launch, launch.cluster_blocks, nullptr, [&](const cudaLaunchConfig_t& config) {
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

std::size_t resident_blocks(const Launch& launch) {
    int per_multiprocessor = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, launch.function,
                                                        launch.threads, launch.shared_bytes),
          "tell a kernel's occupancy");
    return std::size_t(per_multiprocessor) * device_attribute(cudaDevAttrMultiProcessorCount);
}

void enqueue(const Launch& launch, std::size_t blocks, void* argument, cudaStream_t stream) {
    if (launch.cluster_blocks > 1)
        return with_clusters(launch, blocks, stream, [&](const cudaLaunchConfig_t& config) {
            check(cudaLaunchKernelExC(&config, launch.function, &argument), "launch a kernel");
        });
    check(cudaLaunchKernel(launch.function, dim3(unsigned(blocks)), dim3(launch.threads), &argument,
                           launch.shared_bytes, stream),
          "launch a kernel");
}

}  // namespace poisson_gravity::gpu
