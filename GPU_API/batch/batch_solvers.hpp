// The GPU's two batch solvers. The plan's device is current while they are made.
#pragma once

#include <memory>

#include "GPU_API/runtime/device_limits.hpp"
#include "detail/batch_solver.hpp"
#include "detail/require.hpp"

namespace poisson_gravity::gpu {

// For arrays in device memory.
template <class Real>
std::unique_ptr<detail::BatchSolver<Real>> make_resident_solver(const BatchConfig& config);

// For arrays in host memory.
template <class Real>
std::unique_ptr<detail::BatchSolver<Real>> make_pipeline(const BatchConfig& config,
                                                         const detail::CopyOnHost& copy);

// The most patches, up to `wanted`, whose bytes_for(patches) fit in the device's memory.
template <class BytesFor>
std::size_t patches_that_fit(std::size_t wanted, const Execution& execution, BytesFor bytes_for) {
    const std::size_t budget = memory_budget(execution);
    if (bytes_for(1) > budget)
        detail::fail(ErrorKind::out_of_memory, "one patch needs ", bytes_for(1),
                     " bytes of GPU memory, and ", budget, " may be used");
    std::size_t patches = wanted;
    while (bytes_for(patches) > budget) patches -= (patches + 7) / 8;
    return patches;
}

}  // namespace poisson_gravity::gpu
