#include "GPU_API/batch/batch_kernel.hpp"

#include <vector>

#include "detail/numerics/defaults.hpp"
#include "detail/numerics/kick.hpp"
#include "detail/numerics/line_solver.hpp"
#include "detail/require.hpp"

namespace poisson_gravity::gpu {
namespace {

const char* name_of(Kernel kernel) {
    return kernel == Kernel::shared      ? "shared"
           : kernel == Kernel::registers ? "registers"
                                         : "global";
}

}  // namespace

template <class Real>
BatchKernel<Real>::BatchKernel(const BatchConfig& config) {
    work_.geometry = config.geometry;
    work_.settings = detail::solver_settings<Real>(config.solver, config.geometry);
    if (config.operation == Operation::kick) {
        launch_ = kick_launch<Real>();
        prepare(launch_);
        return;
    }
    choose(config);
    upload_tables(config);
    resident_blocks_ = resident_blocks(launch_);
}

template <class Real>
void BatchKernel<Real>::choose(const BatchConfig& config) {
    const Kernel wanted = config.solver.kernel;
    for (const KernelRow<Real>& row : kernel_table<Real>) {
        if (row.scheme != config.solver.scheme) continue;
        if (wanted != Kernel::automatic && wanted != row.kernel) continue;
        if (const auto launch = row.launch_for(config.geometry); launch && prepare(*launch)) {
            kernel_ = row.kernel;
            launch_ = *launch;
            return;
        }
    }
    detail::fail(ErrorKind::invalid_argument, "this scheme has no ", name_of(wanted),
                 " kernel that holds a cube of ", config.geometry.solve_side(),
                 " cells a side in this precision on this GPU; the global kernel holds any");
}

template <class Real>
void BatchKernel<Real>::upload_tables(const BatchConfig& config) {
    if (config.solver.scheme == Scheme::sor) return;
    const detail::LineCoefficients<Real> coefficients(config.solver.scheme, config.geometry);
    std::vector<Real> tables = coefficients.factors;
    const std::size_t basis_start = tables.size();
    tables.insert(tables.end(), coefficients.basis.begin(), coefficients.basis.end());

    const int device = config.execution.device;
    tables_ = Array<Real>(tables.size(), Placement::device, device);
    copy_with_device(tables_.data(), tables.data(), tables.size(), device);
    work_.tables = {.basis = tables_.data() + basis_start, .factors = tables_.data()};
}

template <class Real>
std::string BatchKernel<Real>::name() const {
    return name_of(kernel_);
}

template <class Real>
std::size_t BatchKernel<Real>::scratch_values(std::size_t patches) const {
    return launch_.all_scratch_values(patches, resident_blocks_);
}

template <class Real>
void BatchKernel<Real>::enqueue(const Batch<Real>& batch, Real* scratch, cudaStream_t stream,
                                const detail::FailureWatch& watch) const {
    Work<Real> work = work_;
    work.batch = batch;
    work.source_scale = detail::source_scale<Real>(batch.poisson_coefficient, batch.cell_size);
    work.kick_scale = detail::kick_scale<Real>(batch.time_step, batch.cell_size);
    work.scratch = scratch;
    work.watch = watch;
    gpu::enqueue(launch_, launch_.blocks(batch.patches, resident_blocks_), &work, stream);
}

template class BatchKernel<float>;
template class BatchKernel<double>;

}  // namespace poisson_gravity::gpu
