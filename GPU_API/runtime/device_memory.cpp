// The functions behind Array.
#include "GPU_API/runtime/capture.hpp"
#include "GPU_API/runtime/driver.hpp"
#include "detail/device_calls.hpp"
#include "detail/host_memory.hpp"
#include "poisson_gravity/array.hpp"

namespace poisson_gravity::detail {

void* allocate(std::size_t count, std::size_t value_bytes, Placement placement, int device) {
    const std::size_t bytes = array_bytes(count, value_bytes);
    if (bytes == 0 || placement == Placement::pageable) return allocate_on_host(bytes);
    const gpu::DeviceScope scope(device);
    const gpu::RelaxedCapture relaxed;
    const bool pinned = placement == Placement::pinned;
    void* memory = nullptr;
    const cudaError_t status =
        pinned ? cudaHostAlloc(&memory, bytes, cudaHostAllocPortable) : cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        fail(ErrorKind::out_of_memory, "cannot allocate ", megabytes(bytes), " MB of ",
             pinned ? "pinned host" : "GPU", " memory");
    }
    gpu::check(status, "allocate memory");
    return memory;
}

void Release::operator()(void* memory) const noexcept {
    if (placement == Placement::pageable) return ReleaseOnHost{}(memory);
    // A failure here repeats an earlier one, which has been reported.
    int device = 0;
    gpu::driver().pointer_attribute(&device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                    CUdeviceptr(memory));
    if (placement == Placement::pinned)
        release_on_device(
            device, [](void* pinned) { cudaFreeHost(pinned); }, memory);
    else
        release_on_device(
            device, [](void* on_device) { cudaFree(on_device); }, memory);
}

void fill_with_nan(void* on_device, std::size_t bytes, int device) {
    if (bytes == 0) return;
    const gpu::DeviceScope scope(device);
    const gpu::RelaxedCapture relaxed;
    gpu::clear_and_wait(on_device, bytes, gpu::Stream().get(), -1);
}

void copy_bytes(void* to, const void* from, std::size_t bytes, int device) {
    if (bytes == 0) return;
    const gpu::DeviceScope scope(device);
    // A plain cudaMemcpy may return before pageable or device data has arrived.
    gpu::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread),
               "copy an array");
    gpu::check(cudaStreamSynchronize(cudaStreamPerThread), "copy an array");
}

}  // namespace poisson_gravity::detail
