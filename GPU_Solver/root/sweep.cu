// Transforms lines of any length in shared memory. Their padding is never read or written.
#include <utility>

#include "GPU_Solver/block/shapes.cuh"
#include "GPU_Solver/root/real_sweep.cuh"

namespace poisson_gravity::gpu {
namespace {

// A butterfly of 16 needs 64 registers in single precision, and twice that in double. One kernel
// for all kinds would spill more of them, and take 3 to 7% longer on an H100.
template <class Real, int Axis, Way Ways>
__global__ __launch_bounds__(most_sweep_threads,
                             2 / tuning::words<Real>) void sweep(const Sweep<Real> work) {
    const Stages<Real, Axis, Ways> stages(work);
    wait_for_previous_kernel();
    if constexpr (Axis == 0 && Ways == Way::there) RowPair<Real, false>(work).load_cells();
    if constexpr (Axis == 0 && Ways == Way::back) RowPair<Real, false>(work).load_modes();
    stages.run();
    let_next_kernel_start();  // any sooner costs a root of 64^3 5%
    if constexpr (Axis == 0 && Ways == Way::there) RowPair<Real, false>(work).store_modes();
    if constexpr (Axis == 0 && Ways == Way::back) RowPair<Real, false>(work).store_cells();
}

// It serves all kinds, so that each stage is compiled once.
template <class Real>
__global__ __launch_bounds__(most_sweep_threads,
                             2 / tuning::words<Real>) void real_sweep(const Sweep<Real> work) {
    wait_for_previous_kernel();
    RealSweep<Real>(work).run();
}

template <class Real, std::size_t... Kind>
SweepKernels kernels_of(std::index_sequence<Kind...>) {
    return {address_of(sweep<Real, sweep_kinds[Kind].axis, sweep_kinds[Kind].way>)...};
}

}  // namespace

template <class Real>
SweepKernels sweep_kernels(bool is_real) {
    SweepKernels real{};
    real.fill(address_of(real_sweep<Real>));
    return is_real ? real : kernels_of<Real>(std::make_index_sequence<sweep_kinds.size()>());
}

template SweepKernels sweep_kernels<float>(bool);
template SweepKernels sweep_kernels<double>(bool);

}  // namespace poisson_gravity::gpu
