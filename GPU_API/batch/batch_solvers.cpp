#include "GPU_API/batch/batch_solvers.hpp"

#include "GPU_API/runtime/cuda_call.hpp"

namespace poisson_gravity::detail {

template <class Real>
std::unique_ptr<BatchSolver<Real>> make_gpu_batch_solver(const BatchConfig& config,
                                                         const CopyOnHost& copy) {
    const gpu::DeviceScope scope(config.execution.device);
    return config.execution.memory == Memory::device ? gpu::make_resident_solver<Real>(config)
                                                     : gpu::make_pipeline<Real>(config, copy);
}

template std::unique_ptr<BatchSolver<float>> make_gpu_batch_solver(const BatchConfig&,
                                                                   const CopyOnHost&);
template std::unique_ptr<BatchSolver<double>> make_gpu_batch_solver(const BatchConfig&,
                                                                    const CopyOnHost&);

}  // namespace poisson_gravity::detail
