#include "GPU_API/absent/no_cuda.hpp"
#include "detail/batch_solver.hpp"
#include "detail/device_calls.hpp"
#include "detail/host_memory.hpp"
#include "poisson_gravity/array.hpp"
#include "poisson_gravity/device.hpp"

namespace poisson_gravity {

using gpu::no_cuda;

int device_count() { no_cuda(); }
DeviceInfo describe_device(int) { no_cuda(); }
void use_device(int) { no_cuda(); }
Bandwidth measure_bandwidth(int, std::size_t) { no_cuda(); }
double measure_two_way_copy(int, std::size_t, std::size_t, std::size_t) { no_cuda(); }

namespace detail {

void* allocate(std::size_t count, std::size_t value_bytes, Placement placement, int) {
    const std::size_t bytes = array_bytes(count, value_bytes);
    if (bytes != 0 && placement != Placement::pageable) no_cuda();
    return allocate_on_host(bytes);
}

void Release::operator()(void* memory) const noexcept {
    if (placement == Placement::pageable) ReleaseOnHost{}(memory);
}

void require_on_device(std::span<const ArraySpan>, const Execution&) { no_cuda(); }
void release_on_device(int, void (*release)(void*), void* what) noexcept { release(what); }

void fill_with_nan(void*, std::size_t, int) { no_cuda(); }
void copy_bytes(void*, const void*, std::size_t, int) { no_cuda(); }

template <class Real>
std::unique_ptr<BatchSolver<Real>> make_gpu_batch_solver(const BatchConfig&, const CopyOnHost&) {
    no_cuda();
}
template std::unique_ptr<BatchSolver<float>> make_gpu_batch_solver(const BatchConfig&,
                                                                   const CopyOnHost&);
template std::unique_ptr<BatchSolver<double>> make_gpu_batch_solver(const BatchConfig&,
                                                                    const CopyOnHost&);

}  // namespace detail
}  // namespace poisson_gravity
