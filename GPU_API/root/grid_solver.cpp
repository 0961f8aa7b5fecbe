// Solves a uniform grid whose arrays are on the device.
#include "detail/grid_solver.hpp"

#include "GPU_API/level/engine.hpp"
#include "GPU_API/root/convolution.hpp"
#include "GPU_API/runtime/device_space.hpp"

namespace poisson_gravity::gpu {
namespace {

template <class Real, class Work>
class GpuGridSolver final : public detail::GridSolver<Real> {
public:
    GpuGridSolver(const detail::GridLayout& layout, const Execution& execution)
        : axes_(layout.axes), execution_(execution), space_(execution), fft_(space_, layout.green) {
        if (space_.overdrawn())
            detail::fail(ErrorKind::out_of_memory, "the grid needs ",
                         detail::megabytes(space_.used()), " MB of GPU memory, and ",
                         space_.limit() >> 20, " MB may be used");
    }

    void solve(const detail::GridFields<Real>& fields) override {
        const DeviceScope scope(execution_.device);
        if (execution_.stream != nullptr) {
            callers_work_.record(static_cast<cudaStream_t>(execution_.stream));
            callers_work_.hold(stream_.get());
        }
        detail::solve_grid<tuning::warp_size>(Engine(stream_.get()), axes_, fields, fft_,
                                              [&] { fft_.convolve(stream_.get()); });
        stream_.synchronize();
    }

private:
    detail::GridAxes axes_;
    Execution execution_;
    DeviceSpace space_;
    Convolution<Work> fft_;
    Event callers_work_;
    Stream stream_;
};

}  // namespace
}  // namespace poisson_gravity::gpu

namespace poisson_gravity::detail {

template <class Real>
std::unique_ptr<GridSolver<Real>> make_gpu_grid_solver(const GridLayout& layout,
                                                       const Execution& execution) {
    const gpu::DeviceScope scope(execution.device);
    if (layout.in_double)
        return std::make_unique<gpu::GpuGridSolver<Real, double>>(layout, execution);
    return std::make_unique<gpu::GpuGridSolver<Real, Real>>(layout, execution);
}

template std::unique_ptr<GridSolver<float>> make_gpu_grid_solver(const GridLayout&,
                                                                 const Execution&);
template std::unique_ptr<GridSolver<double>> make_gpu_grid_solver(const GridLayout&,
                                                                  const Execution&);

}  // namespace poisson_gravity::detail
