#pragma once

#include <string>

#include "GPU_API/runtime/launching.hpp"
#include "GPU_Solver/launch.hpp"
#include "poisson_gravity/array.hpp"

namespace poisson_gravity::gpu {

// The fastest kernel for a configuration that fits the current device, with its tables.
template <class Real>
class BatchKernel {
public:
    explicit BatchKernel(const BatchConfig& config);

    std::string name() const;
    std::size_t table_bytes() const { return tables_.size() * sizeof(Real); }
    LineTables<Real> tables() const { return work_.tables; }

    // The scratch that a batch of this size needs; zero for the on-chip kernels.
    std::size_t scratch_values(std::size_t patches) const;

    // The batch is in device memory, and arrays that the operation does not use are null.
    void enqueue(const Batch<Real>& batch, Real* scratch, cudaStream_t stream,
                 const detail::FailureWatch& watch = {}) const;

private:
    void choose(const BatchConfig& config);
    void upload_tables(const BatchConfig& config);

    Kernel kernel_ = Kernel::global;
    Launch launch_{};
    std::size_t resident_blocks_ = 0;
    Array<Real> tables_;
    Work<Real> work_{};
};

}  // namespace poisson_gravity::gpu
